import type { ClusterRecord, Lock } from "../model/ledger.ts";
import type { ReservationEnd } from "../model/reservation.ts";
import { addThreads, markDue, unpark } from "./cluster.ts";
import { abandonApply } from "./journal.ts";
import { endOverrides } from "./overrides.ts";
import { completeEnding, endReservation } from "./reservation.ts";

/* The transitions of a cluster's lock, and of the mark that a killed apply leaves. */

/** An apply that is still in flight can no longer be recorded by anybody, so it counts as killed. */
export function unlock(record: ClusterRecord): ClusterRecord {
  const unlocked = { ...endOverrides(record), lock: undefined };
  return completeEnding(
    record.inFlight ? unpark(addThreads(abandonApply(unlocked), threadsToNotify(record))) : unlocked,
  );
}

/** For a cluster that is not locked, or whose lock's holder is known to have ended. */
export function takeOver(record: ClusterRecord, lock: Lock): ClusterRecord {
  return { ...unlock(record), lock };
}

/** `/unlock` on `thread`, or on the dashboard. The next apply also clears the tools' own locks. */
export function forceUnlock(record: ClusterRecord, thread?: number): ClusterRecord {
  const cleared = clearNeedsUnlock(abandonApply(endOverrides(record)));
  return completeEnding({
    ...markDue(addThreads(cleared, thread === undefined ? [] : [thread])),
    lock: undefined,
    clearEngineLocks: true,
  });
}

/** `/unlock`. It ends a reservation, unless a dead run has left something: then it clears only that. */
export function unlockByCommand(
  record: ClusterRecord,
  origin: Pick<ReservationEnd, "by" | "at">,
  thread?: number,
): ClusterRecord {
  const { reservation, lock, inFlight, needsUnlock, parked } = record;
  if (!reservation) return forceUnlock(record, thread);
  const isLeftLocked = lock ?? inFlight ?? needsUnlock ?? parked?.onStateLock ?? record.preview;
  return isLeftLocked ? forceUnlock(record, reservation.pull) : endReservation(record, { why: "unlocked", ...origin });
}

/** A person has taken charge of what a killed apply left. */
export function clearNeedsUnlock(record: ClusterRecord): ClusterRecord {
  return { ...record, needsUnlock: undefined };
}

/** The tool could not save its state, which must never be retried over. */
export function markUnsavedState(record: ClusterRecord): ClusterRecord {
  return { ...record, needsUnlock: { why: "unsaved-state" } };
}

/** The threads that a cluster's pending work concerns, also when its run died before it could record them. */
export function threadsToNotify({ threads, inFlight, unfinished, journal }: ClusterRecord): number[] {
  const sources = inFlight?.sources ?? (unfinished ? journal.at(-1)?.sources : undefined) ?? [];
  return [...new Set([...threads, ...sources.filter((source) => /^\d{1,15}$/.test(source)).map(Number)])];
}
