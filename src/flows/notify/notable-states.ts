import { digestOf } from "../../lib/digest.ts";
import type { ClusterRecord } from "../../model/ledger.ts";
import type { NotifiedState } from "../../model/notice.ts";
import type { ClusterResult } from "../../model/result.ts";
import { resultLabel } from "../../report/cluster-result.ts";

/** What people must know of a cluster after a result: why it has stopped, and that it has drifted. They know `told`. */
export function findNotableStates(
  result: ClusterResult,
  record: ClusterRecord | undefined,
  told: NotifiedState[],
): NotifiedState[] {
  const { name: cluster } = result;
  const known = told.find(({ event }) => event !== "drift");
  const stop = findStop(result, record);
  const states: NotifiedState[] = [];
  // A run that only finds a cluster parked knows less than the one that parked it.
  if (known && (stop ? result.parked && stop.event === known.event : !hasMovedOn(result, record))) states.push(known);
  else if (stop) states.push({ cluster, event: stop.event, occasion: digestOf([record?.converged?.at, stop.cause]) });

  const drift: NotifiedState = { cluster, event: "drift", occasion: digestOf([record?.converged?.at]) };
  const isFound = result.driftCheck ? stop === undefined && !result.postponed : result.parked?.changed?.length;
  if (record?.drifted ?? record?.parked?.changed)
    states.push(...(isFound ? [drift] : told.filter(({ event }) => event === "drift")));
  return states;
}

function findStop(
  result: ClusterResult,
  record: ClusterRecord | undefined,
): { event: "failed" | "blocked"; cause: unknown } | undefined {
  const parked = record?.parked;
  const why = result.postponed?.why;
  if (result.driftCheck) return result.result === "failed" ? { event: "failed", cause: "drift check" } : undefined;
  if (result.result !== "failed" && result.result !== "blocked" && why !== "cancelled")
    return why === "never-started" ? { event: "blocked", cause: why } : undefined;
  // The post step of a killed run and each later run have different results for it.
  if (record?.needsUnlock) return { event: "failed", cause: record.seq };
  if (result.result === "blocked") return isRoutine(result) ? undefined : { event: "blocked", cause: parked?.inputs };
  // A retry that somebody asked for is news when it fails too. One that a schedule makes is not.
  const commands = Object.values(parked?.resumeCounts ?? {}).reduce((sum, count) => sum + count, 0);
  return { event: "failed", cause: parked && [parked.inputs, commands] };
}

/** It waits as it is meant to: for `/apply`, another cluster, a freeze, a window, a soak, or the rest's approval. */
function isRoutine(result: ClusterResult): boolean {
  return resultLabel(result) === "waiting" || result.postponed?.why === "waits";
}

/** A plan that succeeds says nothing of the apply that parked the cluster. */
function hasMovedOn(result: ClusterResult, record: ClusterRecord | undefined): boolean {
  if (isRoutine(result)) return true;
  const isStopped = record?.needsUnlock ?? (record?.parked && (!record.drifted || record.parked.why === "failed"));
  return !result.postponed && !isStopped;
}
