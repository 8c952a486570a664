import { unlessThrown } from "../lib/unless-thrown.ts";
import type { ClusterRecord, LedgerSnapshot } from "../model/ledger.ts";
import { hasNoEdits } from "../model/plan-record.ts";
import type { TeardownCause } from "../model/preview.ts";
import { reservationKey, type Reservation, type ReservationEnd } from "../model/reservation.ts";
import { catchUp, startAt } from "./cluster.ts";
import { beginTeardown } from "./preview.ts";
import { endWait } from "./waiting.ts";

/* The transitions of a cluster that an open pull request reserves. */

/** Also moves the pull request's own reservation to a new target. What its earlier one left is its own again. */
export function reserve(record: ClusterRecord, reservation: Reservation, since = reservation.base): ClusterRecord {
  const { unmerged } = record;
  const others = unmerged?.pulls.filter((pull) => pull !== reservation.pull) ?? [];
  const started = record.reservation?.started === true || unmerged?.pulls.includes(reservation.pull) === true;
  return askToUpdatePulls({
    ...startAt(record, since),
    reservation: { ...reservation, started: started || undefined },
    unmerged: unmerged && others.length > 0 ? { ...unmerged, pulls: others } : undefined,
  });
}

/** A running apply keeps its target, so under a lock this only notes the end, which `unlock` completes. */
export function endReservation(record: ClusterRecord, end: ReservationEnd): ClusterRecord {
  const { reservation, unmerged, waiting } = record;
  if (!reservation) return record;
  if (record.preview)
    return end.why === "merged" || end.why === "closed" ? endPreview(record, end.why, end.at) : record;
  if (record.lock) return { ...record, reservation: { ...reservation, ending: reservation.ending ?? end } };
  const { pull, started } = reservation;
  const isMerged = end.why === "merged";
  const left = started && {
    pulls: [...new Set([...(unmerged?.pulls ?? []), pull])],
    authors: [...new Set([...(unmerged?.authors ?? []), ...(end.by === undefined ? reservation.authors : [end.by])])],
    at: end.at,
    mergeCommit: end.mergeCommit,
  };
  const { count = 0, ended = [] } = record.pullsToUpdate ?? {};
  return {
    // What a cluster issue has approved is due only for as long as the cluster waits.
    ...(waiting && !isMerged && record.issue === undefined ? endWait(record, end.at) : record),
    reservation: undefined,
    unmerged: left || unmerged,
    threads: record.threads.filter((number) => isMerged || number !== pull),
    pullsToUpdate: { count: count + 1, ended: [...ended, { ...end, pull, started }] },
  };
}

/** The holder has applied nothing there, or has applied the taking back of all its edits. */
export function hasNothingOfHolder(record: ClusterRecord): boolean {
  const { reservation, preview } = record;
  if (!reservation || preview) return false;
  return !reservation.started || (isTargetApplied(record) && hasNoEdits(reservation.edits));
}

/** Of a pull request's records, ends the reservations of those that it no longer changes. Gives all of them. */
export function dropReservations(held: ClusterRecord[], dropped: string[], at: number): ClusterRecord[] {
  const takenBack = held.filter(
    (one) => dropped.includes(one.name) && one.reservation?.started && hasNothingOfHolder(one),
  );
  return held.map((record) => {
    const { name, reservation, converged } = record;
    if (!reservation) return record;
    // A cluster that comes after one of those need not wait for it any more.
    const clusters = reservation.clusters.filter((other) => takenBack.every((one) => one.name !== other));
    if (!dropped.includes(name)) return { ...record, reservation: { ...reservation, clusters } };
    const asMerged = {
      reservation: { ...reservation, started: undefined },
      converged: converged && { ...converged, commit: reservation.base },
    };
    return endReservation(takenBack.includes(record) ? { ...record, ...asMerged } : record, { why: "dropped", at });
  });
}

/** A preview stays reserved until it is torn down. */
export function endPreview(record: ClusterRecord, cause: TeardownCause, at: number): ClusterRecord {
  const ended = beginTeardown(record, cause, at);
  return ended === record ? record : askToUpdatePulls(ended);
}

/** For a record that is no longer locked. */
export function completeEnding(record: ClusterRecord): ClusterRecord {
  const ending = record.reservation?.ending;
  return ending ? endReservation(record, ending) : record;
}

/** An apply of `target` has succeeded. A later command may have moved the reservation meanwhile. */
export function markTargetApplied(record: ClusterRecord, target: Reservation, isWhole: boolean): ClusterRecord {
  const { reservation } = record;
  if (!reservation) return record;
  const state = isWhole && reservationKey(reservation) === reservationKey(target) ? "applied" : reservation.state;
  return askToUpdatePulls({ ...record, reservation: { ...reservation, state, started: true } });
}

/** The default branch's `commit` has the very inputs that were applied before the merge, so nothing is left over. */
export function acceptAsMerged(record: ClusterRecord, commit: string): ClusterRecord {
  return { ...catchUp(record, commit), converged: record.converged && { ...record.converged, commit } };
}

export function askToUpdatePulls(record: ClusterRecord): ClusterRecord {
  return { ...record, pullsToUpdate: { ...record.pullsToUpdate, count: (record.pullsToUpdate?.count ?? 0) + 1 } };
}

export function markPullsUpdated(record: ClusterRecord): ClusterRecord {
  return { ...record, pullsToUpdate: undefined };
}

export function isTargetApplied({ reservation, unfinished, inFlight, upstream }: ClusterRecord): boolean {
  return reservation?.state === "applied" && !unfinished && !inFlight && !upstream;
}

/** The other threads whose changes a pull request's apply takes along. An issue that asks for a way back has none. */
export function threadsCarriedBy({ threads, issue, unmerged }: ClusterRecord, pull: number): number[] {
  return threads.filter((one) => one !== pull && !(unmerged && one === issue));
}

/** A damaged record stops its own cluster alone. */
export function recordsWhere(snapshot: LedgerSnapshot, test: (record: ClusterRecord) => unknown): ClusterRecord[] {
  return snapshot
    .clusterNames()
    .flatMap((name) => unlessThrown(() => snapshot.cluster(name)) ?? [])
    .filter(test);
}

/** The pull request other than `pull` that has reserved a cluster, under either of its names. */
export function findOtherHolder(
  snapshot: Pick<LedgerSnapshot, "cluster">,
  names: string[],
  pull?: number,
): number | undefined {
  const holders = names.map((name) => unlessThrown(() => snapshot.cluster(name))?.reservation?.pull);
  return holders.find((holder) => holder !== undefined && holder !== pull);
}

/** The pull request has changes for that cluster too, but no longer holds it. */
export function wasTakenFrom(reservation: Reservation | undefined, name: string, snapshot: LedgerSnapshot): boolean {
  return (
    reservation?.clusters.includes(name) === true && snapshot.cluster(name)?.reservation?.pull !== reservation.pull
  );
}
