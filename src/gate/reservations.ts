import { unlessThrown } from "../lib/unless-thrown.ts";
import type { Blocker, ClusterGate, Gate } from "../model/approval.ts";
import type { ClusterRecord } from "../model/ledger.ts";
import { GOVERNANCE, hasNoEdits, isAppliedOnMerge, type PlanRecord } from "../model/plan-record.ts";
import { reservationKey } from "../model/reservation.ts";
import { plansOf, type ThreadRecord } from "../model/thread.ts";
import { findOtherHolder, hasNothingOfHolder, isTargetApplied } from "../state/reservation.ts";
import type { ReviewContext } from "./approvals.ts";
import { rulesForPlan } from "./approvers.ts";

/* What `apply: before-merge`, and the reservations of other pull requests, add to a gate. */

export function namesIn({ plan, isTemplate, governs = [] }: PlanRecord): string[] {
  return plan.cluster === GOVERNANCE || isTemplate ? [] : [plan.cluster, ...governs];
}

export function isRuledBeforeMerge(record: PlanRecord, { thread, approverContext }: ReviewContext): boolean {
  return (
    isAppliedOnMerge(record) &&
    rulesForPlan(record, thread.authors, approverContext.governance).apply === "before-merge"
  );
}

/**
 * The plans that `/apply` carries out on an open pull request. A rename is left to the merge, since the default branch
 * still has the old name. So is a cluster that follows one which is, because it could never have its turn.
 */
export function findPlansBeforeMerge(context: ReviewContext): PlanRecord[] {
  const { thread, snapshot } = context;
  const afterMerge = new Set<string>();
  return plansOf(thread).filter((record) => {
    const { plan, after = [], edits, governs = [] } = record;
    const isRename = () => governs.length > 0 && !snapshot.clusterNames().includes(plan.cluster);
    const follows = [...after, ...Object.keys(edits.upstream ?? {})].some((other) => afterMerge.has(other));
    if (isRuledBeforeMerge(record, context) && !follows && !isRename()) return true;
    afterMerge.add(plan.cluster);
    return false;
  });
}

/** The comment shows a plan that would undo a reservation, names one that has ended, or has one that is only left to end. */
export function isBehindReservations(thread: ThreadRecord, snapshot: ReviewContext["snapshot"]): boolean {
  const holderOf = (names: string[]) => findOtherHolder(snapshot, names, thread.number);
  const isTakenBack = ({ plan, edits }: PlanRecord) => {
    const record = hasNoEdits(edits) ? unlessThrown(() => snapshot.cluster(plan.cluster)) : undefined;
    return record !== undefined && isTargetApplied(record) && hasNothingOfHolder(record);
  };
  return (
    plansOf(thread).some((record) => holderOf(namesIn(record)) !== undefined || isTakenBack(record)) ||
    (thread.revisions.at(-1)?.reserved ?? []).some(({ names, pull }) => holderOf(names) !== pull)
  );
}

/** The comment still shows an earlier revision, which says that a cluster is reserved. */
export function showsOldReservation({ revisions, shown }: ThreadRecord): boolean {
  const onShow = revisions.findLast(({ id }) => id === shown.at(-1)?.revision);
  return onShow !== revisions.at(-1) && (onShow?.reserved ?? []).length > 0;
}

/** Its present revision plans one of the clusters, or says who has reserved it. */
export function concernsAny(thread: ThreadRecord, clusters: string[]): boolean {
  const reserved = (thread.revisions.at(-1)?.reserved ?? []).flatMap(({ names }) => names);
  return [...plansOf(thread).flatMap(namesIn), ...reserved].some((name) => clusters.includes(name));
}

/** `open` is set for an open pull request. A merged one keeps its plans, whose apply waits. */
export function withReservations(gate: Gate, context: ReviewContext, open?: { fork?: boolean }): Gate {
  const { thread, snapshot } = context;
  const blockerFor = (names: string[]): Blocker | undefined => {
    const pull = findOtherHolder(snapshot, names, thread.number);
    return pull === undefined ? undefined : { kind: "reserved", cluster: names[0] ?? "", pull };
  };
  const unplanned = (thread.revisions.at(-1)?.reserved ?? []).map(({ names }) => blockerFor(names));
  const blockers = [...gate.blockers, ...unplanned.filter((one) => one !== undefined)];
  if (unplanned.includes(undefined)) blockers.push({ kind: "not-planned" });
  if (!open) return { ...gate, blockers };

  const beforeMerge = open.fork ? [] : findPlansBeforeMerge(context);
  blockers.push(...gate.clusters.flatMap(({ record }) => blockerFor(namesIn(record)) ?? []));
  const clusters = gate.clusters.map((one): ClusterGate => {
    if (!beforeMerge.includes(one.record))
      return !open.fork && isRuledBeforeMerge(one.record, context) ? { ...one, beforeMerge: "left" } : one;
    const progress = progressOf(
      one.record,
      thread.number,
      unlessThrown(() => snapshot.cluster(one.cluster)),
    );
    const own: Blocker[] = progress === "applied" ? [] : [{ kind: "not-applied", cluster: one.cluster, progress }];
    return { ...one, beforeMerge: progress, blockers: [...one.blockers, ...own] };
  });
  return { ...gate, blockers, clusters };
}

/** How far a plan's edits have come in a cluster. */
function progressOf({ edits }: PlanRecord, pull: number, record: ClusterRecord | undefined) {
  const reservation = record?.reservation;
  if (!record || reservation?.pull !== pull || reservation.ending || reservation.state === "held") return "unasked";
  if (reservation.edits.token !== edits.token) return "unasked";
  if (isTargetApplied(record)) return "applied";
  if (record.lock) return "due";
  const parked = record.parked?.target === reservationKey(reservation) ? record.parked : undefined;
  if (record.needsUnlock || parked?.why === "failed") return "failed";
  return parked ? "stopped" : record.waiting ? "postponed" : "due";
}
