import type { Cluster } from "../../model/cluster.ts";
import { JUST_READ_MS } from "../../model/ledger.ts";
import { findFormerRecord } from "../../state/identity.ts";
import { awaitsReplacementPlan } from "../approval-request/replacements-left.ts";
import { carryOutRename } from "../cluster/under-lock.ts";
import { restoreHiddenPlans } from "../reservation/merges-behind.ts";
import { followRenames } from "../threads/follow-renames.ts";
import { processCommandsIfStale } from "../threads/process-commands.ts";
import { isDueNow, matchesTarget, postponeLocked, type DueScan } from "./due-scan.ts";
import {
  acceptHarmlessRewrite,
  recordFollowedRewrite,
  resumeForOtherThreads,
  resumeWithoutThread,
} from "./history-changes.ts";
import { findPendingChanges, threadRefsOf, type PendingChanges } from "./pending-changes.ts";
import { areThreadsQuiet } from "./quiet-threads.ts";
import { clearDeadRuns } from "./stale-locks.ts";
import { forgetOldName } from "./unused-record.ts";

/** Brings a cluster's record and its threads' commands up to date. Nothing when there is surely no work for it. */
export async function prepareCluster(scan: DueScan, cluster: Cluster): Promise<PendingChanges | undefined> {
  const { context, tip } = scan;
  const { name } = cluster;
  if (await clearDeadRuns(context, name, scan.snapshot)) scan.snapshot = await context.ledger.read();
  const former = findFormerRecord(cluster, scan.snapshot);
  if (former) {
    await clearDeadRuns(context, former.name, scan.snapshot);
    const holder = await carryOutRename(context.ledger, cluster);
    scan.snapshot = await context.ledger.read();
    if (holder) return postponeLocked(scan, name, holder);
    // It was reserved just now, under its old name.
    if (findFormerRecord(cluster, scan.snapshot)) return undefined;
  } else await forgetOldName(context, cluster, scan.snapshot);
  const record = scan.snapshot.cluster(name);
  // Another run has torn it down meanwhile.
  if (cluster.previewOf && !record?.preview) return undefined;
  const replans = !record?.reservation && awaitsReplacementPlan(record, scan.snapshot);
  if (record && matchesTarget(scan, name) && !record.parked && !record.waiting) {
    await acceptHarmlessRewrite(context, record, tip);
    if (!scan.drift && !replans) return undefined;
  }
  const isCommentedOn = scan.thread !== undefined && record?.threads.includes(scan.thread);
  const isAsked = scan.allThreads === true || isCommentedOn === true || replans;
  if (!isDueNow(scan, name) && !isAsked && !record?.parked?.waitsFor) return undefined;
  if (await staysParked(scan, name)) return undefined;
  let pending = await findPendingChanges(context, cluster, tip, scan.snapshot);
  for (const { threadRef } of cluster.renamedFrom === undefined ? [] : pending.pulls) {
    // Commands that were typed under the old name are bound to their plan first.
    await processCommandsIfStale(context, threadRef, tip);
    if (!(await followRenames(context, threadRef, await context.ledger.read(JUST_READ_MS)))) continue;
    scan.snapshot = await context.ledger.read(JUST_READ_MS);
    pending = await findPendingChanges(context, cluster, tip, scan.snapshot);
  }
  await restoreHiddenPlans(context, pending, scan.snapshot);
  await recordFollowedRewrite(context, pending, record);
  await resumeForOtherThreads(context, pending, scan.snapshot);
  if (scan.drift) await resumeWithoutThread(context, record);
  for (const threadRef of threadRefsOf(pending)) await processCommandsIfStale(context, threadRef, tip);
  return pending;
}

/** It is not due, has no command waiting, and neither has one of the clusters that it may be waiting for. */
async function staysParked(scan: DueScan, name: string, seen: string[] = []): Promise<boolean> {
  const record = scan.snapshot.cluster(name);
  if (!record || seen.includes(name) || isDueNow(scan, name)) return false;
  if (!(await areThreadsQuiet(scan.context, record, scan))) return false;
  const { waitsFor } = record.parked ?? {};
  for (const other of waitsFor ?? []) if (await staysParked(scan, other, [...seen, name])) return true;
  return waitsFor === undefined;
}
