import { unlessThrown } from "../../lib/unless-thrown.ts";
import type { Gate } from "../../model/approval.ts";
import type { LedgerSnapshot } from "../../model/ledger.ts";
import type { OutdatedPlan } from "../../report/apply-status.ts";
import { readClusters } from "../../spec/discover.ts";
import { namesOf } from "../../spec/rules.ts";
import { fetchTip, type ActionContext } from "../action-context.ts";
import { findTipChanges } from "../default-branch/pending-changes.ts";
import type { ThreadRef } from "../work.ts";

/** The blocked plans of a merged pull request that no command there can act on any more. */
export async function findOutdatedPlans(
  context: ActionContext,
  { number, kind, state, mergedAt = 0 }: ThreadRef,
  gate: Gate,
  snapshot: LedgerSnapshot,
): Promise<OutdatedPlan[]> {
  if (kind !== "pull" || state !== "merged") return [];
  const recordOf = (name: string) => unlessThrown(() => snapshot.cluster(name));
  const waitsHere = (name: string) => {
    const record = recordOf(name);
    return record?.threads.includes(number) && record.issue === undefined;
  };
  const blocksAll = gate.blockers.some((blocker) => blocker.kind !== "held");
  const blocked = gate.clusters.filter(
    ({ cluster, blockers }) => (blocksAll || blockers.length > 0) && !waitsHere(cluster),
  );
  if (blocked.length === 0) return [];

  const tip = await fetchTip(context);
  const { clusters } = await readClusters(await context.repo.tree(tip));
  const outdated: OutdatedPlan[] = [];
  for (const { cluster: planned } of blocked) {
    const cluster = clusters.find((one) => namesOf(one).includes(planned));
    const record = cluster && recordOf(cluster.name);
    if (!record || record.reservation) continue;
    const reportsHere = record.threads.includes(number);
    // The issue asks about what it applied before its merge, and then took back.
    const isOnIssue = !reportsHere && record.issue !== undefined && record.unmerged?.pulls.includes(number) === true;
    if (!reportsHere && !isOnIssue && (record.converged?.at ?? -Infinity) < mergedAt) continue;
    const { pulls, carried } = await findTipChanges(context, cluster, tip, snapshot);
    if (pulls.some(({ threadRef }) => threadRef.number === number)) continue;
    const isCarried = carried.some((threadRef) => threadRef.number === number);
    if ((isCarried || isOnIssue) && record.issue !== undefined)
      outdated.push({ cluster: planned, issue: record.issue });
    else if (!isCarried && !reportsHere) outdated.push({ cluster: planned });
  }
  return outdated;
}
