import type { Digest } from "../lib/digest.ts";
import type { ClusterRecord, LedgerSnapshot } from "../model/ledger.ts";
import { reservationKey } from "../model/reservation.ts";
import { latestPlan, resumeCountFor } from "../model/thread.ts";

export type ClusterState =
  "new" | "locked" | "needs-unlock" | "drifted" | "parked" | "waiting" | "partly-applied" | "unfinished" | "converged";

/** The state that a record is in. Whether a converged or parked cluster is due also depends on git: see `isDue`. */
export function stateOf(record: ClusterRecord | undefined): ClusterState {
  if (!record) return "new";
  if (record.lock) return "locked";
  if (record.needsUnlock || record.inFlight) return "needs-unlock";
  if (record.partlyApplied && !record.waiting && record.parked?.why !== "failed") return "partly-applied";
  if (record.parked) return record.drifted ? "drifted" : "parked";
  if (record.waiting) return "waiting";
  if (record.unfinished) return "unfinished";
  return record.converged ? "converged" : "new";
}

/** The cluster matches these inputs and the outputs that it reads, as far as the ledger knows. */
export function isConverged(record: ClusterRecord | undefined, inputs: Digest): boolean {
  return hasAppliedInputs(record, inputs) && !record?.upstream;
}

/** The same, whatever has become of those outputs. */
export function hasAppliedInputs(record: ClusterRecord | undefined, inputs: Digest): boolean {
  return record?.converged?.inputs === inputs && !record.unfinished && !record.inFlight;
}

export function wasEverApplied({ converged, firstApplyAt, retired }: ClusterRecord): boolean {
  return converged !== undefined || firstApplyAt !== undefined || retired === true;
}

export function readResumeCounts(cluster: string, threads: number[], snapshot: LedgerSnapshot): Record<string, number> {
  return Object.fromEntries(threads.map((number) => [number, resumeCountFor(snapshot.thread(number), cluster)]));
}

/** A command has asked a parked cluster to try again. */
export function wasAskedToResume(record: ClusterRecord, snapshot: LedgerSnapshot): boolean {
  const { name, parked, reservation, preview, issue } = record;
  // A teardown rests only once an issue asks about it.
  if (parked && preview?.teardown && issue === undefined && !parked.unreportedBy) return true;
  if (parked && parked.target !== reservationKey(reservation)) return true;
  const holder = reservation && !preview?.teardown && snapshot.thread(reservation.pull);
  // Commands there are about newer edits by now, which only `/apply` makes the target.
  if (holder && latestPlan(holder, name)?.edits.token !== reservation.edits.token) return false;
  return Object.entries(parked?.resumeCounts ?? {}).some(([number, count]) => {
    return resumeCountFor(snapshot.thread(Number(number)), name) > count;
  });
}

/** `isOnItsWay` says whether a cluster that this one comes `after` has converged, or will without anybody's help. */
export function isDue(
  record: ClusterRecord | undefined,
  inputs: Digest,
  snapshot: LedgerSnapshot,
  isOnItsWay: (cluster: string) => boolean,
): boolean {
  const target = record?.reservation?.state;
  if (target === "held") return false;
  if (record?.waiting) return true;
  if (!record?.parked) return !isConverged(record, inputs) || target === "due";
  const { parked } = record;
  return (
    parked.inputs !== inputs || wasAskedToResume(record, snapshot) || (parked.waitsFor?.every(isOnItsWay) ?? false)
  );
}
