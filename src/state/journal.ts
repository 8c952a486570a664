import type { Digest } from "../lib/digest.ts";
import { changeKey, type Change } from "../model/change.ts";
import type { ApplyReport } from "../model/engine.ts";
import type { ClusterRecord, InFlight, JournalEntry } from "../model/ledger.ts";

/** Once a cluster has converged, older entries only serve approvals that are still open. */
const KEPT_ENTRIES = 500;

/** Written before an apply starts, so that whoever finds it later knows that something may have happened. */
export function beginApply(record: ClusterRecord, inFlight: InFlight, now: number): ClusterRecord {
  const changes = inFlight.changes.map((change) =>
    change.action === "update" ? change : { ...change, attributes: [] },
  );
  return { ...record, inFlight: { ...inFlight, changes }, unfinished: true, firstApplyAt: record.firstApplyAt ?? now };
}

export type ApplyProgress = Pick<ApplyReport, "started" | "completed" | "killed"> & { ok: boolean };

/** Moves what an apply began into the journal. */
export function endApply(record: ClusterRecord, { ok, started, completed, killed }: ApplyProgress): ClusterRecord {
  if (!record.inFlight) return record;
  const { stage, sources, changes } = record.inFlight;
  const [began, finished] = [new Set(started), new Set(completed)];
  const entries = changes.flatMap((change): Omit<JournalEntry, "seq">[] => {
    const done = ok || finished.has(changeKey(change));
    const owed = !done && !began.has(changeKey(change));
    return owed && !change.cause ? [] : [{ stage, sources, ...entryOf(change, done), ...(owed ? { owed } : {}) }];
  });
  return {
    ...record,
    inFlight: undefined,
    seq: record.seq + entries.length,
    journal: [...record.journal, ...entries.map((entry, index) => ({ seq: record.seq + index + 1, ...entry }))],
    needsUnlock: killed ? { why: "killed" } : record.needsUnlock,
  };
}

/** Nobody knows how far the apply came, so all of it counts as begun and none as done. */
export function abandonApply(record: ClusterRecord): ClusterRecord {
  const started = record.inFlight?.changes.map(changeKey) ?? [];
  return endApply(record, { ok: false, started, completed: [], killed: true });
}

function entryOf({ address, action, object, remnant, attributes }: Change<Digest>, done: boolean) {
  return { address, action, object, ...(remnant === "deposed" ? { deposed: true } : {}), done, attributes };
}

export function converged(record: ClusterRecord, state: NonNullable<ClusterRecord["converged"]>): ClusterRecord {
  return {
    ...record,
    converged: state,
    unfinished: undefined,
    parked: undefined,
    threads: [],
    journal: record.journal.slice(-KEPT_ENTRIES),
  };
}

/** A plan from before this point may have been carried out, and the journal no longer tells. */
export function oldestKnownSeq({ journal, seq }: ClusterRecord): number {
  return journal[0] ? journal[0].seq - 1 : seq;
}
