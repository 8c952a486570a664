import type { Digest } from "../lib/digest.ts";
import type { Cluster } from "../model/cluster.ts";
import type { RunId } from "../model/forge.ts";
import { INPUT_RULES } from "../model/inputs.ts";
import type { ClusterRecord, Convergence, Parked, PartlyApplied } from "../model/ledger.ts";
import { reservationKey } from "../model/reservation.ts";
import { failedOnStateLock, failedToPlan, type ClusterResult } from "../model/result.ts";
import { endWait } from "./waiting.ts";

/* The transitions of a cluster's record. docs/architecture.md has the diagram. */

/** Once a cluster has converged, older journal entries only serve approvals that are still open. */
export const KEPT_JOURNAL_ENTRIES = 500;
const KEPT_ERROR_LENGTH = 300;

export function newClusterRecord(name: string): ClusterRecord {
  return {
    name,
    inputRules: INPUT_RULES,
    threads: [],
    pins: {},
    identity: {},
    encryptedAssets: {},
    seq: 0,
    journal: [],
  };
}

/** Sets the commit after which a new cluster's unapplied commits begin. A cluster that has one keeps it. */
export function startAt(record: ClusterRecord, since: string | undefined): ClusterRecord {
  return { ...record, since: record.since ?? since };
}

/**
 * The cluster matches its spec. If it was torn down or abandoned, a later cluster of its name gets new assets.
 * Its threads and its issue stay until `catchUp` or `clearDrift`, because the CLI cannot comment on them or close them.
 */
export function converge(record: ClusterRecord, cluster: Cluster, converged: Convergence): ClusterRecord {
  const isStage = (name: string) => cluster.stages.some((stage) => stage.name === name);
  const ofCurrentStages = <T>(all: Record<string, T> = {}) =>
    Object.fromEntries(Object.entries(all).filter(([name]) => isStage(name)));
  const matching = {
    ...endWait(record, converged.at),
    converged,
    inputRules: INPUT_RULES,
    unfinished: undefined,
    partlyApplied: undefined,
    parked: undefined,
    drifted: undefined,
    phase: undefined,
    journal: record.journal.slice(-KEPT_JOURNAL_ENTRIES),
    identity: ofCurrentStages(record.identity),
    states: ofCurrentStages(record.states),
    pins: ofCurrentStages(record.pins),
    kubernetes: record.kubernetes && ofCurrentStages(record.kubernetes),
    gone: record.gone?.filter(isStage),
  };
  if (cluster.state === "present") return { ...matching, retired: undefined };
  return { ...matching, retired: true, firstApplyAt: undefined, firstAppliedAs: undefined, encryptedAssets: {} };
}

/** It converged on the default branch's `tip`, so no commit, thread or issue waits for it any more. */
export function catchUp(record: ClusterRecord, tip: string): ClusterRecord {
  return { ...record, since: tip, threads: [], issue: undefined, waited: undefined, unmerged: undefined };
}

/**
 * A partial apply has succeeded, so the cluster is due for the rest. With `tip`, its commits were approved, and from now
 * on the cluster issue answers for them.
 */
export function markPartlyApplied(
  record: ClusterRecord,
  { at, pulls, authors }: PartlyApplied,
  tip?: string,
): ClusterRecord {
  const earlier = record.partlyApplied;
  const partlyApplied = {
    at,
    pulls: [...new Set([...(earlier?.pulls ?? []), ...pulls])],
    authors: [...new Set([...(earlier?.authors ?? []), ...authors])],
  };
  const due = { ...markDue(endWait(record, at)), partlyApplied, drifted: undefined, phase: undefined };
  return tip === undefined
    ? due
    : reportTo(
        { ...catchUp(due, tip), waited: due.waited },
        record.issue === undefined ? [] : [record.issue],
        record.issue,
      );
}

/** `/plan --replace` has put a request on the cluster issue, so a command there makes the cluster due. */
export function awaitRequest(record: ClusterRecord, issue: number, resumeCount: number): ClusterRecord {
  const { converged, unfinished, waiting } = record;
  const isIdle = converged && !unfinished && !waiting && record.reservation?.state !== "due";
  const target = reservationKey(record.reservation);
  const parked: Parked | undefined =
    record.parked ??
    (isIdle ? { why: "blocked", inputs: converged.inputs, resumeCounts: {}, requested: true, target } : undefined);
  return {
    ...addThreads(record, [issue]),
    issue,
    parked: parked && { ...parked, resumeCounts: { [issue]: resumeCount, ...parked.resumeCounts } },
  };
}

export interface ParkReason {
  result: ClusterResult;
  inputs: Digest;
  resumeCounts: Parked["resumeCounts"];
  /** The run that will report it. */
  run: RunId;
  at: number;
}

/** Blocked, or failed for good. `isDue` says what makes it due again. */
export function park(record: ClusterRecord, { result, inputs, resumeCounts, run, at }: ParkReason): ClusterRecord {
  const [only, other] = result.blockers;
  const waitsFor = only?.kind === "waits-for" && !other ? only.after : undefined;
  const why = result.result === "blocked" ? "blocked" : "failed";
  const inPlan = failedToPlan(result) || undefined;
  const cause =
    why === "failed"
      ? { error: firstErrorOf(result), onStateLock: failedOnStateLock(result) || undefined }
      : { blockers: [...new Set(result.blockers.map(({ kind }) => kind))] };
  const target = reservationKey(record.reservation);
  const parked: Parked = { why, inPlan, inputs, resumeCounts, target, waitsFor, ...cause, unreportedBy: run };
  return { ...endWait(record, at), parked };
}

function firstErrorOf({ stages, findings }: ClusterResult): string | undefined {
  const text = stages.flatMap(({ diagnostics }) => diagnostics)[0]?.summary ?? findings[0]?.what;
  return text?.trim().split("\n")[0]?.slice(0, KEPT_ERROR_LENGTH);
}

/** The run that parked it has posted the outcome. */
export function markReported(record: ClusterRecord): ClusterRecord {
  return record.parked ? { ...record, parked: { ...record.parked, unreportedBy: undefined } } : record;
}

/** It is due again if it differs from git. */
export function unpark(record: ClusterRecord): ClusterRecord {
  return { ...record, parked: undefined };
}

/** It is due, whatever its inputs are. */
export function markDue(record: ClusterRecord): ClusterRecord {
  return { ...record, parked: undefined, unfinished: true };
}

/** A scheduled plan found changes made outside git, or a changed input. It waits for the approval of its cluster issue. */
export function markDrifted(
  record: ClusterRecord,
  inputs: Digest,
  resumeCounts: Parked["resumeCounts"],
  changedInput?: true,
): ClusterRecord {
  return { ...record, drifted: true, parked: { why: "blocked", inputs, resumeCounts, changedInput } };
}

/** A scheduled plan was clean, so its issue is done with. That includes an issue which `--break-glass` left open. */
export function clearDrift(record: ClusterRecord): ClusterRecord {
  const hasIdleIssue = record.issue !== undefined && !record.parked && !record.unfinished && !record.waiting;
  if (!record.drifted && !record.parked?.requested && !hasIdleIssue) return record;
  return { ...record, drifted: undefined, parked: undefined, waiting: undefined, issue: undefined, threads: [] };
}

/** Sets the threads that its pending work is reported to. With none given, the last ones can still resume it. */
export function reportTo(record: ClusterRecord, threads: number[], issue = record.issue): ClusterRecord {
  return { ...record, threads: threads.length > 0 ? threads : record.threads, issue };
}

export function addThreads(record: ClusterRecord, threads: number[]): ClusterRecord {
  return { ...record, threads: [...new Set([...record.threads, ...threads])] };
}

/** It keeps its identity, journal and assets folder. */
export function renameCluster(record: ClusterRecord, name: string): ClusterRecord {
  return { ...record, name, parked: undefined };
}

/** The spec of a retired cluster was deleted, so a later cluster of its name starts with no history. */
export function closeRetired(record: ClusterRecord): ClusterRecord {
  return { ...record, converged: undefined, observed: undefined, since: undefined, gone: undefined };
}

/** The default branch was force-pushed, and the cluster matches its new `tip` as it did the old one. */
export function followRewrite(record: ClusterRecord, tip: string): ClusterRecord {
  return { ...record, since: tip };
}

/** `--break-glass`: no plan that was made before now approves anything. */
export function voidApprovals(record: ClusterRecord): ClusterRecord {
  const { seq, reservation } = record;
  const isUndone = reservation?.state === "applied";
  return {
    ...record,
    seq: seq + 1,
    voidBefore: seq + 1,
    ...(isUndone && { reservation: { ...reservation, state: "due" } }),
  };
}
