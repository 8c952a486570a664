import { canonical } from "../lib/digest.ts";
import type { RunId } from "../model/forge.ts";
import type { ClusterRecord } from "../model/ledger.ts";
import type { Override, OverrideEnding, OverrideStart } from "../model/override.ts";
import type { ClusterResult } from "../model/result.ts";

/* The transitions of a cluster's emergencies and break-glass applies, from their start to their review. */

/** Older ones that have their issue live in the ledger's log. */
const KEPT_OVERRIDES = 10;
const KEPT_CHANGES = 100;

/** Written under the lock, before anything runs. An emergency whose run died goes on in the entry that it has. */
export function beginOverride(record: ClusterRecord, start: OverrideStart): ClusterRecord {
  const { overrides = [] } = record;
  const earlier = overrides.find(({ id }) => id === start.id);
  const overtook = [...new Set([...(earlier?.overtook ?? []), ...start.overtook])];
  const begun = { ...earlier, ...start, overtook, runsFrom: earlier?.runsFrom ?? record.seq, told: undefined };
  const all = [...overrides.filter((one) => one !== earlier), begun];
  return { ...record, overrides: all.filter(({ told }, index) => !told || index >= all.length - KEPT_OVERRIDES) };
}

/** The lock's work has ended. With no `result`, nobody saw how. What it changed is taken from the journal. */
export function endOverrides(record: ClusterRecord, result?: ClusterResult): ClusterRecord {
  const { overrides, journal, inFlight } = record;
  if (!overrides) return record;
  const unsettled = inFlight?.changes.map((change) => ({ ...change, stage: inFlight.stage, done: false })) ?? [];
  const end = ({ runsFrom, ...override }: Override): Override => {
    if (runsFrom === undefined) return override;
    const own = [...journal.filter(({ seq, owed }) => seq > runsFrom && !owed), ...unsettled];
    const { changes = [], more = 0 } = override.ending ?? {};
    const all = [...changes, ...own.map(({ stage, address, action, done }) => ({ stage, address, action, done }))];
    // A retry that succeeded settles the attempts before it.
    const last = [...new Map(all.map((one) => [canonical([one.stage, one.address, one.action]), one])).values()];
    const kept = last.slice(0, KEPT_CHANGES);
    const ending = {
      result: resultOf(result),
      part: result?.part,
      changes: kept,
      more: more + last.length - kept.length,
    };
    return { ...override, ending, told: undefined };
  };
  return { ...record, overrides: overrides.map(end) };
}

function resultOf(ended: ClusterResult | undefined): OverrideEnding["result"] {
  return !ended || ended.result === "postponed" || ended.result === "changes" ? "interrupted" : ended.result;
}

export function startTelling(record: ClusterRecord, id: string, run: RunId): ClusterRecord {
  return changeOverride(record, id, () => ({ tellingBy: run }));
}

export function setReviewIssue(record: ClusterRecord, id: string, issue: number): ClusterRecord {
  return changeOverride(record, id, () => ({ issue }));
}

/** If its apply has gone on since `told` was read, there is more to tell. */
export function markOverrideTold(record: ClusterRecord, told: Override): ClusterRecord {
  const progressOf = ({ at, runsFrom, ending }: Override) => canonical({ at, runsFrom, ending });
  return changeOverride(record, told.id, (now) => ({
    tellingBy: undefined,
    told: progressOf(now) === progressOf(told) || undefined,
  }));
}

function changeOverride(record: ClusterRecord, id: string, change: (now: Override) => Partial<Override>) {
  return { ...record, overrides: record.overrides?.map((one) => (one.id === id ? { ...one, ...change(one) } : one)) };
}
