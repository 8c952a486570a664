import { toResultChanges } from "../../apply/list-changes.ts";
import { findProtected } from "../../gate/protected.ts";
import { objectionBlockers, skewBlockers } from "../../model/approval.ts";
import type { Attempt } from "../../model/diagnostic.ts";
import { changesOf, hasFailed, hasWork, NO_STAGE, type ClusterPlan, type PlanData } from "../../model/plan.ts";
import type { Protection } from "../../model/policy.ts";
import { findingsOf } from "../../model/problem.ts";
import { clusterResult, type ClusterResult, type StageResult } from "../../model/result.ts";

export function resultOfPlan(
  plan: ClusterPlan<unknown>,
  protection: Protection,
  attempts: Record<string, Attempt[]> = {},
): ClusterResult {
  const { addresses } = findProtected(changesOf(plan), protection);
  const stages = plan.stages.map((stage): StageResult => ({
    name: stage.name,
    deferred: stage.kind === "deferred",
    changes: toResultChanges(stage.kind === "planned" ? stage.changes : [], addresses),
    attempts: attempts[stage.name] ?? [],
    diagnostics: stage.kind === "failed" ? stage.diagnostics : [],
    unconverged: [],
  }));
  const blockers = [...objectionBlockers(plan.cluster, plan.objections), ...skewBlockers(plan.cluster, plan.skew)];
  if (hasFailed(plan)) return clusterResult(plan.cluster, "failed", { stages, blockers });
  if (blockers.length > 0) return clusterResult(plan.cluster, "blocked", { stages, blockers });
  return clusterResult(plan.cluster, hasWork(plan) ? "changes" : "no-changes", { stages });
}

/** A plan's result, once the objections that only other clusters' plans could show were added to the plan. */
export function withObjectionBlockers(plan: ClusterPlan<unknown>, result: ClusterResult): ClusterResult {
  if (plan.objections.length === 0 || result.result === "failed") return result;
  return { ...result, result: "blocked", blockers: objectionBlockers(plan.cluster, plan.objections) };
}

/** A cluster that could not be planned at all is still shown in the comment, as failed. */
export function failedPlan(cluster: string, error: unknown): PlanData {
  const diagnostics = findingsOf(error).map(({ what, fix, at }) => ({ summary: what, fix, at }));
  return {
    plan: { cluster, stages: [{ kind: "failed", name: NO_STAGE, diagnostics }], objections: [], warnings: [] },
    view: {},
  };
}
