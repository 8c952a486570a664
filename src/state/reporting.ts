import type { RunId } from "../model/forge.ts";
import type { ClusterRecord, UnreportedOutcome } from "../model/ledger.ts";

/* The transitions of what people have yet to be told about a cluster, and of where they are told. */

/** Written with the unlock, so that the outcome outlives a run that is lost before it has posted it. */
export function addUnreported(record: ClusterRecord, outcome: UnreportedOutcome): ClusterRecord {
  return outcome.threads.length > 0 ? { ...record, unreported: [...(record.unreported ?? []), outcome] } : record;
}

/** `run` takes over the posting of outcomes whose own run has ended. */
export function takeOverUnreported(
  record: ClusterRecord,
  isLost: (outcome: UnreportedOutcome) => boolean,
  run: RunId,
): ClusterRecord {
  return { ...record, unreported: record.unreported?.map((one) => (isLost(one) ? { ...one, by: run } : one)) };
}

export function clearUnreported(
  record: ClusterRecord,
  isPosted: (outcome: UnreportedOutcome) => boolean,
): ClusterRecord {
  const left = record.unreported?.filter((outcome) => !isPosted(outcome)) ?? [];
  return { ...record, unreported: left.length > 0 ? left : undefined };
}

/** The issue of parked clusters names it, or with `undefined` no longer does. */
export function setListedIn(record: ClusterRecord, listedIn: number | undefined): ClusterRecord {
  return { ...record, listedIn };
}

/** A plan of what was last applied to a waiting cluster would change these objects. */
export function noteChangedWhileParked(record: ClusterRecord, addresses: string[]): ClusterRecord {
  const changed = addresses.length > 0 ? addresses : undefined;
  return record.parked ? { ...record, parked: { ...record.parked, changed } } : record;
}

export function noteDriftCheck(record: ClusterRecord, at: number): ClusterRecord {
  return { ...record, driftCheckedAt: Math.max(at, record.driftCheckedAt ?? 0) };
}
