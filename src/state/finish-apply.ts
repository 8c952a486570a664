import type { ApprovedPlan } from "../model/approval.ts";
import type { Cluster, Stage } from "../model/cluster.ts";
import type { RunId } from "../model/forge.ts";
import type { ObservedInputs } from "../model/inputs.ts";
import type { ClusterRecord, Convergence, LedgerSnapshot, PartlyApplied, UnreportedOutcome } from "../model/ledger.ts";
import type { Emergency } from "../model/override.ts";
import type { PlannedStage } from "../model/plan.ts";
import { reservationKey, type Target } from "../model/reservation.ts";
import { hasSucceeded, type ClusterResult } from "../model/result.ts";
import { findPartRequest, resumeCountFor } from "../model/thread.ts";
import { awaitRequest, catchUp, converge, markDue, markPartlyApplied, park, reportTo } from "./cluster.ts";
import { learnInputs, type NewDigests } from "./inputs.ts";
import { endOverrides } from "./overrides.ts";
import { renewPreview } from "./preview.ts";
import { addUnreported } from "./reporting.ts";
import { markTargetApplied } from "./reservation.ts";
import { recordStage } from "./stages.ts";
import { readResumeCounts } from "./status.ts";
import { settleUpstream } from "./upstream.ts";
import { endWait } from "./waiting.ts";

/** What an apply found out, beside what it journalled on its way. */
export interface ApplyFacts {
  /** The last whole plan of each stage that was applied, or found to match. */
  stages: { stage: Stage; planned: PlannedStage<unknown> }[];
  encryptedAssets?: ClusterRecord["encryptedAssets"];
  /** Set when it converged, and other specs take variables from it. */
  outputs?: ClusterRecord["outputs"];
  /** Where state that could not be saved was rescued to. */
  rescued?: string;
}

/** How work under a cluster's lock ended: in the action, in its post step or in the CLI. */
export interface ApplyEnding {
  result: ClusterResult;
  /** Missing when no engine ran. */
  facts?: ApplyFacts;
  /** The cluster's observed inputs after it, which the digest in `target` includes. */
  learnt?: { observed: ObservedInputs; digests: NewDigests };
  /** What it set out to match. */
  target?: { cluster: Cluster } & Convergence;
  /** The changes to outputs that it reads which had ended before it planned. */
  upstream?: number[];
  /** The threads that the result is reported to. */
  threads?: number[];
  /** What authorized it, for the cluster's history. */
  approvedPlans?: ApprovedPlan[];
  /**
   * Set when it is the cluster's own target: the tip, or the pull request that has reserved it. Only then is the cluster
   * parked, or caught up. `snapshot` is the ledger as the apply last saw it, so that a command which came later still
   * resumes the cluster. `keptIssue` is the cluster issue, if it stays open for a replacement that this apply did not
   * carry out. It ran under `emergencies`.
   */
  targetApply?: { run: RunId; snapshot: LedgerSnapshot; keptIssue?: number; emergencies?: Emergency[] } & Partial<
    Omit<Target, "commit">
  > &
    Pick<UnreportedOutcome, "url" | "superseded">;
}

export function finishApply(record: ClusterRecord, ending: ApplyEnding): ClusterRecord {
  const { result, facts, target, threads = [], targetApply } = ending;
  const known = ending.learnt ? learnInputs(record, ending.learnt.observed, ending.learnt.digests) : record;
  const renewed = facts && target ? renewPreview(known, { renewedAt: target.at }) : known;
  const updated = endOverrides(reportTo(facts ? recordFacts(renewed, facts, result) : known, threads), result);
  if (!target) return updated;
  const { cluster, ...convergence } = target;
  if (hasSucceeded(result)) {
    const base = targetApply?.base ?? target.commit;
    const applied = result.part
      ? markPartlyApplied(updated, toPartlyApplied(record.name, ending, target.at), targetApply && base)
      : converge({ ...settleUpstream(updated, ending.upstream), outputs: facts?.outputs }, cluster, convergence);
    if (!targetApply) return applied;
    const { run: by, url, superseded, keptIssue, snapshot, reservation } = targetApply;
    const done = reservation ? markTargetApplied(applied, reservation, !result.part) : applied;
    const toTell = [...new Set([...threads, ...record.threads])].filter((number) => number !== keptIssue);
    const outcome = { by, url, result, threads: toTell, superseded };
    if (result.part) return addUnreported(done, outcome);
    const caughtUp = catchUp(done, base);
    if (keptIssue === undefined) return addUnreported(caughtUp, { ...outcome, issue: record.issue });
    return addUnreported(
      awaitRequest(caughtUp, keptIssue, resumeCountFor(snapshot.thread(keptIssue), record.name)),
      outcome,
    );
  }
  if (!targetApply) return updated;
  // A failure that belongs to no stage, such as an outage of GitHub, is tried again by the next run.
  const stageFailed = result.stages.some(({ diagnostics, unconverged }) => diagnostics.length + unconverged.length > 0);
  const hasNewTarget = record.preview && reservationKey(record.reservation) !== reservationKey(targetApply.reservation);
  if (hasNewTarget || (result.result !== "blocked" && !stageFailed)) return markDue(endWait(updated, target.at));
  const resumeCounts = readResumeCounts(record.name, updated.threads, targetApply.snapshot);
  return park(updated, { result, inputs: target.inputs, resumeCounts, run: targetApply.run, at: target.at });
}

function toPartlyApplied(name: string, { threads = [], targetApply }: ApplyEnding, at: number): PartlyApplied {
  const served = threads.flatMap((number) => targetApply?.snapshot.thread(number) ?? []);
  return {
    at,
    pulls: served.flatMap(({ kind, number }) => (kind === "pull" ? number : [])),
    authors: served.flatMap((thread) => thread.authors.concat(findPartRequest([thread], name)?.request.by ?? [])),
  };
}

function recordFacts(record: ClusterRecord, facts: ApplyFacts, { result }: ClusterResult): ClusterRecord {
  const { stages, encryptedAssets = record.encryptedAssets, rescued } = facts;
  return {
    ...stages.reduce((known, { stage, planned }) => recordStage(known, stage, planned), record),
    encryptedAssets,
    needsUnlock: record.needsUnlock && { ...record.needsUnlock, ...(rescued ? { rescued } : {}) },
    clearEngineLocks: result === "postponed" ? record.clearEngineLocks : undefined,
  };
}
