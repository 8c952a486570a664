import { findProtected } from "../../gate/protected.ts";
import type { Digest } from "../../lib/digest.ts";
import { objectionBlockers, skewBlockers, type ApprovedPlan, type Blocker } from "../../model/approval.ts";
import type { InputBasis } from "../../model/inputs.ts";
import type { ClusterRecord } from "../../model/ledger.ts";
import type { PlanPart } from "../../model/part.ts";
import type { PlanRecord } from "../../model/plan-record.ts";
import { changesOf, hasFailed, hasWork, type ClusterPlan } from "../../model/plan.ts";
import type { Protection } from "../../model/policy.ts";
import { Problem } from "../../model/problem.ts";
import { clusterResult, type ClusterResult } from "../../model/result.ts";
import type { AllowFlags } from "../../model/thread.ts";
import type { ClusterRun } from "../../plan/cluster-run.ts";
import { oldestKnownSeq } from "../../state/journal.ts";
import { planCluster } from "../cluster/plan-cluster.ts";
import { buildPlanRequest, type PlanRequestSources } from "../cluster/plan-request.ts";
import { localPlanRecord, type LocalPlan } from "./plan.ts";

export interface SavedClusterPlan extends Pick<PlanRecord, "plan" | "inputs" | "seq"> {
  /** What `inputs` was made on. Older files lack it. */
  basis?: InputBasis;
}

/** What approves an apply from the CLI: a plan file, or whoever is shown the first plan. `unattended` is `--yes`. */
export type LocalApproval =
  | { kind: "file"; id: string; plans: SavedClusterPlan[] }
  | { kind: "first-plan"; unattended: boolean; part?: PlanPart; confirm(plan: LocalPlan): Promise<boolean> };

/** The plan that a plan file approves, or the result of not applying. */
export function approveByFile(
  id: string,
  saved: SavedClusterPlan | undefined,
  inputs: Digest,
  record: ClusterRecord,
): ApprovedPlan | ClusterResult {
  const { name: cluster, journal, seq } = record;
  const blocked = (blocker: Blocker) => clusterResult(cluster, "blocked", { blockers: [blocker] });
  if (!saved) return blocked({ kind: "not-confirmed", cluster });
  if (hasFailed(saved.plan)) return blocked({ kind: "plan-failed", cluster });
  if (saved.inputs !== inputs) return blocked({ kind: "inputs-changed", cluster });
  if (saved.seq < oldestKnownSeq(record)) {
    throw new Problem({
      what: `So much was applied to ${cluster} since the plan file was made that Slipway cannot tell whether it was used.`,
      fix: "Plan again.",
    });
  }
  // A file from another machine counted in another journal.
  const firstUse = journal.find(({ sources }) => sources.includes(id));
  return { source: id, plan: saved.plan, seq: Math.min(saved.seq, firstUse ? firstUse.seq - 1 : seq) };
}

interface FirstPlanOptions extends Pick<PlanRequestSources, "inputs" | "record" | "rules"> {
  /** Names this apply in the journal. */
  source: string;
  allowed: AllowFlags;
}

/** Plans and asks. Gives the plan that was confirmed, or the result of not applying. */
export async function approveByFirstPlan(
  clusterRun: ClusterRun,
  approval: Extract<LocalApproval, { kind: "first-plan" }>,
  { source, allowed, ...sources }: FirstPlanOptions,
): Promise<ApprovedPlan | ClusterResult> {
  const { request, metadata } = buildPlanRequest({ cluster: clusterRun.cluster, part: approval.part, ...sources });
  const folders = { policy: clusterRun.root, source: clusterRun.root };
  const { result, planData } = await planCluster(clusterRun, request, () => Promise.resolve(folders));
  if (result.result === "failed") return result;
  const { plan } = planData;
  const isBlocked = findLocalBlockers(plan, sources.rules, allowed).length > 0;
  const record = localPlanRecord(planData, metadata.inputs, metadata.seq);
  // With no blocker left, a plan that was blocked by its skew has been let through.
  const verdict: ClusterResult = isBlocked
    ? { ...result, result: "blocked" }
    : plan.skew
      ? { ...result, result: "changes", blockers: [] }
      : result;
  const confirmed = await approval.confirm({ record, result: verdict });
  if (!confirmed && hasWork(plan) && !isBlocked) {
    return { ...result, result: "blocked", blockers: [{ kind: "not-confirmed", cluster: result.name }] };
  }
  // Somebody may have taken a long time to answer.
  if (!approval.unattended) for (const run of clusterRun.stages) run.invalidate();
  return { source, plan, seq: metadata.seq };
}

/** What blocks a plan even when it is confirmed. */
export function findLocalBlockers(
  plan: ClusterPlan<Digest>,
  protection: Protection,
  { allowDestroy, allowSkew }: AllowFlags,
): Blocker[] {
  const { cluster, objections } = plan;
  const protectedChanges = findProtected(changesOf(plan), protection);
  const blockers = objectionBlockers(cluster, objections);
  if (protectedChanges.addresses.length > 0 && !allowDestroy)
    blockers.push({ kind: "needs-allow-destroy", cluster, ...protectedChanges });
  return allowSkew ? blockers : [...blockers, ...skewBlockers(cluster, plan.skew)];
}
