import { canonical, digestOf } from "../../lib/digest.ts";
import { JUST_READ_MS, type ClusterRecord, type LedgerSnapshot } from "../../model/ledger.ts";
import { visibleCommit } from "../../model/reservation.ts";
import { clusterResult } from "../../model/result.ts";
import type { Waiting } from "../../model/wait.ts";
import { newClusterRecord, reportTo, startAt } from "../../state/cluster.ts";
import { startWait } from "../../state/waiting.ts";
import type { ActionContext } from "../action-context.ts";
import type { PendingChanges } from "../default-branch/pending-changes.ts";
import { fetchRunState } from "../default-branch/stale-locks.ts";
import { numbersOf, type ResultWithRequest, type WorkResult } from "../work.ts";
import { buildApprovalRequest, isStale } from "./build-request.ts";

/** The result of a cluster that waits. Its request asks nobody: it only says what was true when that was found. */
export async function buildWaitResult(
  context: ActionContext,
  pending: PendingChanges,
  waiting: Waiting,
  snapshot: LedgerSnapshot,
): Promise<WorkResult> {
  const { cluster, target, rules } = pending;
  const reason = { blockers: [], unapproved: [], protection: rules };
  const { approvalRequest } = await buildApprovalRequest(context, pending, reason, snapshot);
  return {
    result: clusterResult(cluster.name, "postponed", {
      postponed: { why: "waits", ...waiting },
      commit: visibleCommit(target),
    }),
    threadRefs: [],
    approvalRequest: { ...approvalRequest, parkedDigest: digestOfParked(snapshot.cluster(cluster.name)) },
  };
}

function digestOfParked(record: ClusterRecord | undefined) {
  return digestOf([record?.parked]);
}

/**
 * Records that a cluster waits. Each thread is told once, and again only in answer to a command; its plan comment
 * follows any change of the reasons. Nothing when the result has gone out of date.
 */
export async function recordWait(
  context: ActionContext,
  { result, approvalRequest: request }: ResultWithRequest,
  { waits, until }: Waiting,
): Promise<WorkResult | undefined> {
  const { ledger, run } = context;
  const { name } = result;
  const { threadRefs, resumeCounts, since, startedAt } = request;
  const earlier = (await ledger.read(JUST_READ_MS)).cluster(name)?.waiting?.telling;
  const isLost = earlier && (await fetchRunState(context, earlier.by)) !== "running";
  return ledger.update<WorkResult | undefined>(`Postpone ${name}`, (snapshot) => {
    const before = snapshot.cluster(name) ?? newClusterRecord(name);
    const isParkedAnew = before.parked && digestOfParked(before) !== request.parkedDigest;
    if (isStale(before, request) || isParkedAnew) return { result: undefined };
    const known = before.waiting;
    const lost = isLost && known?.telling?.by.run === earlier.by.run ? earlier.threads : [];
    const untold = threadRefs.filter(
      ({ number }) => lost.includes(number) || (known?.told[number] ?? -1) < (resumeCounts[number] ?? 0),
    );
    const told = {
      ...known?.told,
      ...Object.fromEntries(untold.map(({ number }) => [number, resumeCounts[number] ?? 0])),
    };
    const telling = untold.length > 0 ? { by: run, threads: numbersOf(untold) } : known?.telling;
    const reported = reportTo(startAt(before, since), numbersOf(threadRefs));
    const record = startWait(reported, { waits, until, told, telling }, startedAt);
    const showPlanOn = canonical([known?.waits, known?.until]) === canonical([waits, until]) ? [] : threadRefs;
    const write = canonical(record) === canonical(before) ? undefined : { clusters: [record] };
    return { write, result: { result, threadRefs: untold, showPlanOn } };
  });
}
