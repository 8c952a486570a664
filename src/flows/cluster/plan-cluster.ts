import { checkLiveVersions } from "../../apply/blockers.ts";
import { describeUnready, listNodes } from "../../apply/ready.ts";
import { findProtected, type Protection } from "../../gate/protected.ts";
import type { Digest } from "../../lib/digest.ts";
import { changesOf, hasFailed, hasWork, type ClusterPlan } from "../../model/plan.ts";
import type { Finding } from "../../model/problem.ts";
import { clusterResult, type ClusterResult, type StageResult } from "../../model/result.ts";
import { isKubernetes } from "../../model/stage-order.ts";
import type { ClusterView } from "../../model/view.ts";
import type { ClusterRun } from "../../plan/cluster-run.ts";
import { createsCluster } from "../../plan/defer.ts";
import { fingerprintPlan, redactDiagnostics, redactPlan } from "../../plan/fingerprint.ts";
import { planStages, type PlanOptions } from "../../plan/plan-stages.ts";
import { viewOf } from "../../report/view.ts";
import { checkIdentity, withObjections } from "../../safety/identity.ts";

/** A plan that may be stored and shown: plain JSON, with no secret. */
export interface PlanData {
  plan: ClusterPlan<Digest>;
  view: ClusterView;
}

/** Plans one cluster, for the action and for the CLI. */
export async function planCluster(
  clusterRun: ClusterRun,
  options: PlanOptions & { protection: Protection; nodes?: boolean },
): Promise<{ planData: PlanData; result: ClusterResult }> {
  const fresh = redactPlan(
    await examined(clusterRun, await planStages(clusterRun, options), options.nodes),
    clusterRun.secrets,
  );
  const plan = fingerprintPlan(fresh, clusterRun.cluster, clusterRun.secrets);
  const tried = Object.fromEntries(clusterRun.stages.map(({ stage, attempts }) => [stage.name, [...attempts]]));
  const result = redactResult(resultOfPlan(plan, options.protection, tried), clusterRun);
  return { planData: { plan, view: viewOf(fresh) }, result };
}

/** Adds what no approval can make right, and what a reviewer should know. `nodes` also looks at the cluster's nodes. */
async function examined(clusterRun: ClusterRun, plan: ClusterPlan, nodes = false): Promise<ClusterPlan> {
  const mistaken = clusterRun.stages.flatMap(({ stage, wholePlan: seen }) =>
    seen ? checkIdentity(clusterRun.cluster, stage, seen, clusterRun.recorded) : [],
  );
  const rebuilt = clusterRun.stages.some(
    ({ stage, wholePlan: seen }) => !isKubernetes(stage) && seen?.changes.some(createsCluster),
  );
  const skew = await checkLiveVersions(clusterRun);
  const sick = nodes && !rebuilt && !hasFailed(plan) ? await sickNodes(clusterRun) : [];
  const objections = [...new Map(mistaken.map((finding) => [finding.what, finding])).values(), ...skew.objections];
  return { ...withObjections(plan, objections), warnings: [...plan.warnings, ...skew.warnings, ...sick] };
}

/** The key of the warning that opens a cluster issue. */
export const UNREADY_NODES = "nodes";

/** Nodes that stay registered but are no longer ready show in no plan. */
async function sickNodes(clusterRun: ClusterRun): Promise<Finding[]> {
  const [run] = clusterRun.stages;
  if (!run || !clusterRun.cluster.kubeconfig || clusterRun.cluster.state !== "present") return [];
  const nodes = await run.quietStep((attempt) => listNodes(clusterRun, attempt));
  const at = { file: clusterRun.cluster.file, key: UNREADY_NODES };
  if (!nodes.ok) {
    const why = nodes.diagnostics[0]?.summary ?? "";
    const finding = {
      what: `The nodes could not be listed: ${why}.`,
      fix: "Check the API server, and that the plan's credentials may list nodes.",
    };
    // Credentials that may not list nodes say nothing of the cluster, and would keep an issue open for ever.
    return [/forbidden/i.test(why) ? finding : { at, ...finding }];
  }
  const unready = describeUnready(nodes.value);
  return unready
    ? [
        {
          at,
          what: `Nodes that are no longer ready: ${unready}.`,
          fix: "Repair them, or comment `/plan --replace ADDRESS` to replace their machines.",
        },
      ]
    : [];
}

export function resultOfPlan(
  plan: ClusterPlan<unknown>,
  protection: Protection,
  attempts: Record<string, StageResult["attempts"]> = {},
): ClusterResult {
  const guarded = new Set(findProtected(changesOf(plan), protection).addresses);
  const stages = plan.stages.map((stage): StageResult => ({
    name: stage.name,
    deferred: stage.kind === "deferred",
    changes: (stage.kind === "planned" ? stage.changes : []).map(({ address, action }) => ({
      address,
      action,
      protected: guarded.has(address) && (action === "delete" || action === "replace"),
    })),
    attempts: attempts[stage.name] ?? [],
    diagnostics: stage.kind === "failed" ? stage.diagnostics : [],
    unconverged: [],
  }));
  const { cluster, objections } = plan;
  const blockers = objections.map((finding) => ({ kind: "objection" as const, cluster, finding }));
  const verdict = hasFailed(plan)
    ? "failed"
    : blockers.length > 0
      ? "blocked"
      : hasWork(plan)
        ? "changes"
        : "no-changes";
  return clusterResult(cluster, verdict, { stages, blockers });
}

/** A plan's result, once objections that only other clusters' plans could show were added to it. */
export function withObjectionBlockers(plan: ClusterPlan<unknown>, result: ClusterResult): ClusterResult {
  if (plan.objections.length === 0 || result.result === "failed") return result;
  const blockers = plan.objections.map((finding) => ({ kind: "objection" as const, cluster: plan.cluster, finding }));
  return { ...result, result: "blocked", blockers };
}

/** An early error may quote a value that was only later found to be secret. */
export function redactResult(result: ClusterResult, { secrets }: Pick<ClusterRun, "secrets">): ClusterResult {
  return {
    ...result,
    findings: result.findings.map((finding) => ({ ...finding, what: secrets.redact(finding.what) })),
    stages: result.stages.map((stage) => ({
      ...stage,
      diagnostics: redactDiagnostics(stage.diagnostics, secrets),
      attempts: stage.attempts.map((one) => (one.cause ? { ...one, cause: secrets.redact(one.cause) } : one)),
    })),
  };
}
