import { digestOf, type Digest } from "../lib/digest.ts";
import { changeKey, type Change } from "../model/change.ts";
import type { ApplyReport } from "../model/engine.ts";
import type { ClusterRecord, InFlight, JournalEntry } from "../model/ledger.ts";
import { noteCreated } from "./preview.ts";

/* The transitions of a cluster's journal, which says what was applied under which approval. */

/** Written before an apply starts, so that whoever finds it later knows that something may have happened. */
export function beginApply(record: ClusterRecord, inFlight: InFlight, now: number): ClusterRecord {
  const changes = inFlight.changes.map((change) =>
    change.action === "update" ? change : { ...change, attributes: [] },
  );
  return {
    ...noteCreated(record, inFlight.stage, []),
    inFlight: { ...inFlight, changes },
    unfinished: true,
    firstApplyAt: record.firstApplyAt ?? now,
    ...(record.reservation && { reservation: { ...record.reservation, started: true } }),
  };
}

/** Tells the apply that is in flight from every other. */
export function applyKey({ lock, seq, inFlight }: ClusterRecord): Digest {
  return digestOf([lock, seq, inFlight]);
}

/** The write of `beginApply` reached the ledger but was never confirmed, so that apply did not start. */
export function retractApply(record: ClusterRecord): ClusterRecord {
  return { ...record, inFlight: undefined };
}

/**
 * Notes the triggered or requested replacements that a phase leaves out. The phase may apply their trigger, after
 * which no plan shows them any more.
 */
export function noteOwedReplacements(record: ClusterRecord, owed: InFlight): ClusterRecord {
  return endApply({ ...record, inFlight: owed }, { started: [], completed: [], killed: false });
}

export type ApplyProgress = Pick<ApplyReport, "started" | "completed" | "killed">;

/** Moves what the engine said it began into the journal. An engine may exit 0 and have skipped part of its plan. */
export function endApply(record: ClusterRecord, { started, completed, killed }: ApplyProgress): ClusterRecord {
  if (!record.inFlight) return record;
  const { stage, sources, changes } = record.inFlight;
  const [began, finished] = [new Set(started), new Set(completed)];
  const entries = changes.flatMap((change): Omit<JournalEntry, "seq">[] => {
    const done = finished.has(changeKey(change));
    const owed = !done && !began.has(changeKey(change));
    return owed && !change.cause ? [] : [{ stage, sources, ...entryOf(change, done), ...(owed ? { owed } : {}) }];
  });
  const touched = changes
    .map((change) => ({ ...change, done: finished.has(changeKey(change)) }))
    .filter((change) => change.done || began.has(changeKey(change)));
  return {
    ...(touched.length > 0 ? noteCreated(record, stage, touched) : record),
    inFlight: undefined,
    seq: record.seq + entries.length,
    journal: [...record.journal, ...entries.map((entry, index) => ({ seq: record.seq + index + 1, ...entry }))],
    needsUnlock: killed ? { why: "killed" } : record.needsUnlock,
  };
}

/** Nobody knows how far the apply came, so all of it counts as begun and none as done. */
export function abandonApply(record: ClusterRecord): ClusterRecord {
  const started = record.inFlight?.changes.map(changeKey) ?? [];
  return endApply(record, { started, completed: [], killed: true });
}

function entryOf({ address, action, object, remnant, attributes }: Change<Digest>, done: boolean) {
  return { address, action, object, ...(remnant === "deposed" ? { deposed: true } : {}), done, attributes };
}

/** A plan from before this point may have been carried out, and the journal no longer tells. */
export function oldestKnownSeq({ journal, seq }: ClusterRecord): number {
  return journal[0] ? journal[0].seq - 1 : seq;
}
