import type { HistoryEntry, ServedThread } from "../model/history.ts";
import type { ClusterRecord } from "../model/ledger.ts";
import { hasSucceeded, type ClusterResult } from "../model/result.ts";
import type { ApplyEnding } from "./finish-apply.ts";

/* The transition of a cluster's history, which says who approved and applied what, and when. */

/** Older ones are in the ledger's log. */
const KEPT_ENTRIES = 50;

/**
 * For a record that is still locked. `after` was its `seq` then. An attempt that changed nothing is left out if it did
 * not succeed, or if there was nothing to approve, as after a revert of what was still waiting.
 */
export function addToHistory(record: ClusterRecord, ended: ApplyEnding, after: number): ClusterRecord {
  const { result, target } = ended;
  const holder = record.lock?.holder;
  const hadNothingToApprove = result.result === "no-changes" && ended.targetApply && !ended.approvedPlans?.length;
  if (!target || !holder || (record.seq === after && (!hasSucceeded(result) || hadNothingToApprove))) return record;
  const emergencyBy = [...new Set(ended.targetApply?.emergencies?.map(({ by }) => by))];
  const entry: HistoryEntry = {
    at: target.at,
    result: resultToKeep(result),
    commit: target.commit,
    threads: servedThreads(ended),
    ...(emergencyBy.length > 0 && { emergencyBy }),
    ...(holder.kind === "person" ? { by: holder.name } : { run: { run: holder.run, attempt: holder.attempt } }),
    journal: { after, upTo: record.seq },
  };
  return { ...record, history: [...(record.history ?? []), entry].slice(-KEPT_ENTRIES) };
}

function resultToKeep(ended: ClusterResult): HistoryEntry["result"] {
  if (!hasSucceeded(ended)) return ended.result === "failed" ? "failed" : "stopped";
  return ended.part ? "partly-applied" : ended.result === "applied" ? "applied" : "no-changes";
}

function servedThreads({ threads = [], approvedPlans = [] }: ApplyEnding): ServedThread[] {
  return threads.map((number) => {
    const own = approvedPlans.filter(({ source }) => source === String(number));
    return { number, approvedBy: [...new Set(own.flatMap(({ approvedBy = [] }) => approvedBy))] };
  });
}
