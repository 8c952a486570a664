import type { Blocker } from "../../model/approval.ts";
import { isTeardown, type Cluster } from "../../model/cluster.ts";
import { reservationKey, visibleCommit } from "../../model/reservation.ts";
import { clusterResult } from "../../model/result.ts";
import { isTornDown } from "../../state/preview.ts";
import { buildApprovalRequest, needsNewPlan, threadsAskingForPlan } from "../approval-request/build-request.ts";
import { buildDriftCheck, mayHaveDrifted } from "../approval-request/drift.ts";
import { isDriftCheckDue } from "../approval-request/drift-every.ts";
import { buildWaitResult } from "../approval-request/record-wait.ts";
import { toPlanWork } from "../work.ts";
import { authorizePending } from "./authorize.ts";
import { decideStart } from "./decide-start.ts";
import { findApply, isDueNow, matchesTarget, postponeLocked, type DueScan } from "./due-scan.ts";
import { findExpectedUpstream } from "./expected-readers.ts";
import { accountForParked } from "./parked-clusters.ts";
import { findPendingChanges, type PendingChanges } from "./pending-changes.ts";

/** `pending` is what `prepareCluster` found, if anything. */
export async function routePrepared(scan: DueScan, cluster: Cluster, pending?: PendingChanges): Promise<void> {
  const current = !(await routeExpected(scan, cluster)) && pending && (await withoutApplied(scan, pending));
  if (current) await routeCluster(scan, current);
}

/** Another run may have applied some of the changes while their threads were read, or a command moved the target. */
async function withoutApplied({ context, snapshot, targets }: DueScan, pending: PendingChanges) {
  const { tip, since, target } = pending;
  const record = snapshot.cluster(pending.cluster.name);
  const isSameTarget = reservationKey(record?.reservation) === reservationKey(target.reservation);
  if (isSameTarget && (record?.since ?? since) === since) return pending;
  const { cluster } = targets.get(pending.cluster.name) ?? {};
  return cluster && findPendingChanges(context, cluster, tip, snapshot);
}

/** Adds the cluster's apply, its plan for an approval request, its drift check, or why it waits. */
async function routeCluster(scan: DueScan, pending: PendingChanges): Promise<void> {
  const { context, snapshot, routing } = scan;
  const { cluster, rules, target } = pending;
  const { reservation } = target;
  const { name } = cluster;
  const record = snapshot.cluster(name);
  if (record && isTornDown(record)) return;
  const due = isDueNow(scan, name);
  const isPlannedHere = !reservation || isTeardown(cluster);
  const replan = isPlannedHere && threadsAskingForPlan(pending, snapshot).length > 0;
  if (!due && !replan) {
    const isIdle = record && matchesTarget(scan, name) && mayHaveDrifted(record) && !pending.issue.cause;
    if (!scan.drift || (reservation && record?.parked?.target !== reservationKey(reservation))) return;
    const checksDrift =
      !reservation && (scan.byHand === true || isDriftCheckDue(record, rules, context.host.clock.now()));
    if (isIdle) routing.work.push(...(checksDrift ? [await buildDriftCheck(context, pending, snapshot)] : []));
    else if (record?.parked && record.lock) postponeLocked(scan, name, record.lock.holder);
    else await accountForParked(context, routing, pending, snapshot, { checksDrift });
    return;
  }
  if (record?.lock) return postponeLocked(scan, name, record.lock.holder);

  const authorization = await authorizePending(context, pending, snapshot);
  // A cluster that a failed plan parked still has to ask for its approval, once a new plan succeeds.
  const asksAgain = record?.parked?.why === "failed" && !record.unfinished && needsNewPlan(authorization.blockers);
  const blockers = due || asksAgain ? authorization.blockers.filter((blocker) => !endsInThisRun(scan, blocker)) : [];
  if (!replan) {
    const start = await decideStart(
      context,
      pending,
      { ...authorization, blockers },
      snapshot,
      (other) => scan.waiting.has(other) || findApply(scan, other) !== undefined,
    );
    const followsThisRound =
      blockers.length < authorization.blockers.length || blockers.some((one) => isUndecided(scan, one));
    if (start.waiting) {
      scan.waiting.add(name);
      if (followsThisRound) scan.undecided.add(name);
      else routing.results.push(await buildWaitResult(context, pending, start.waiting, snapshot));
      return;
    }
    if (blockers.length === 0) return addApply(scan, pending, authorization.blockers);
  }
  const { approvalRequest, job } = await buildApprovalRequest(
    context,
    pending,
    { ...authorization, blockers },
    snapshot,
  );
  if (replan || (needsNewPlan(blockers) && isPlannedHere))
    routing.work.push({ ...toPlanWork(name, job, rules), approvalRequest });
  else {
    const result = clusterResult(name, "blocked", {
      blockers,
      commit: visibleCommit(target),
      ...(reservation && { reservedBy: reservation.pull }),
    });
    routing.results.push({ result, threadRefs: approvalRequest.threadRefs, approvalRequest });
  }
}

/** Adds the apply of a cluster that is not due yet, but that this round will make due, if nothing else holds it up. */
async function routeExpected(scan: DueScan, cluster: Cluster): Promise<boolean> {
  const { context, snapshot, routing, tip } = scan;
  const { name } = cluster;
  const expected = findExpectedUpstream(scan.graph, name, scan.applying, snapshot);
  if (expected.length === 0 || routing.results.some(({ result }) => result.name === name)) return false;
  const record = snapshot.cluster(name);
  if (isDueNow(scan, name) || record?.lock || record?.reservation) return false;
  const pending = await findPendingChanges(context, cluster, tip, snapshot, expected);
  const authorization = await authorizePending(context, pending, snapshot);
  const { blockers } = authorization;
  if (!blockers.every((blocker) => endsInThisRun(scan, blocker))) return false;
  if ((await decideStart(context, pending, { ...authorization, blockers: [] }, snapshot)).waiting) return false;
  addApply(scan, pending, blockers);
  return true;
}

function endsInThisRun(scan: DueScan, blocker: Blocker): boolean {
  return blocker.kind === "waits-for" && blocker.after.every((other) => findApply(scan, other));
}

function isUndecided(scan: DueScan, blocker: Blocker): boolean {
  return (
    blocker.kind === "waits-for" && blocker.after.some((other) => scan.undecided.has(other) || findApply(scan, other))
  );
}

/** In the wave after the last of those that it waits for, or whose outputs are about to change under it. */
function addApply(scan: DueScan, pending: PendingChanges, blockers: Blocker[]): void {
  const { graph, applying, snapshot, routing } = scan;
  const { cluster, rules, since } = pending;
  const before = [
    ...graph.afterOf(cluster.name),
    ...blockers.flatMap((blocker) => (blocker.kind === "waits-for" ? blocker.after : [])),
    ...findExpectedUpstream(graph, cluster.name, applying, snapshot).map((one) => one.cluster),
  ];
  const wave = Math.max(-1, ...before.map((other) => findApply(scan, other)?.wave ?? -1)) + 1;
  routing.work.push({
    cluster: cluster.name,
    phase: "apply",
    environment: rules.environment,
    wave,
    since,
    ...(cluster.previewOf && { isPreview: true }),
  });
  // The readers that a pull request has not reserved wait for its merge.
  if (!pending.target.reservation) applying.set(cluster.name, pending);
}
