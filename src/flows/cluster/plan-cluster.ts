import type { Attempt } from "../../model/diagnostic.ts";
import { needsCluster } from "../../model/engine-traits.ts";
import { keyCheckOf } from "../../model/hash-key.ts";
import { hasFailed, withObjections, type PlanData } from "../../model/plan.ts";
import type { ClusterResult } from "../../model/result.ts";
import type { Checks } from "../../plan/checks.ts";
import type { ClusterRun, ClusterRunOptions } from "../../plan/cluster-run.ts";
import { createsCluster } from "../../plan/defer.ts";
import { fingerprintPlan } from "../../plan/fingerprint.ts";
import { describeFutureOutputs } from "../../plan/future-outputs.ts";
import { findUnreadyNodes } from "../../plan/nodes.ts";
import { withClusterRun } from "../../plan/open-cluster.ts";
import { planStages } from "../../plan/plan-stages.ts";
import { warnOfUnmatchedProtection } from "../../plan/protect-patterns.ts";
import { redactPlan, redactResult } from "../../plan/redact.ts";
import { warnOfGroupsTogether } from "../../plan/rolling-together.ts";
import { buildView } from "../../report/view.ts";
import { checkPlanSafety } from "../../safety/check-safety.ts";
import type { PlanRequest } from "./plan-request.ts";
import { resultOfPlan } from "./plan-result.ts";

export interface PlanOutcome {
  result: ClusterResult;
  planData: PlanData;
}

/** Gives the folder that the policy's checks are run from. */
type ChecksRoot = Checks["root"];

/** Plans one cluster in the checkout at `root`, for the action and for the CLI. */
export function planCheckout(
  options: Pick<ClusterRunOptions, "host" | "cluster" | "root" | "links">,
  request: PlanRequest,
  checksRoot: ChecksRoot,
): Promise<PlanOutcome> {
  const { pins, recorded } = request;
  return withClusterRun({ ...options, phase: "plan", pins, recorded }, (clusterRun) =>
    planCluster(clusterRun, request, checksRoot),
  );
}

/** The same in a cluster run that is open already, and has its pins. */
export async function planCluster(
  clusterRun: ClusterRun,
  request: PlanRequest,
  checksRoot: ChecksRoot,
): Promise<PlanOutcome> {
  const { cluster, secrets, stages } = clusterRun;
  const planned = await planStages(clusterRun, {
    replace: request.replace,
    replaced: request.replaced,
    checks: { commands: request.checks, root: checksRoot },
  });
  const { objections, skew, warnings } = await checkPlanSafety(clusterRun);
  const isRebuilt = stages.some(
    ({ stage, wholePlan }) => !needsCluster(stage) && wholePlan?.changes.some(createsCluster),
  );
  const unready = request.nodes && !isRebuilt && !hasFailed(planned) ? await findUnreadyNodes(clusterRun) : [];
  const checked = {
    ...withObjections(planned, objections),
    ...(skew.length > 0 && { skew }),
    warnings: [...planned.warnings, ...warnings, ...warnOfUnmatchedProtection(planned, request.protection), ...unready],
  };

  const redacted = redactPlan(checked, secrets);
  const plan = { ...fingerprintPlan(redacted, cluster, secrets), keyCheck: keyCheckOf(secrets) };
  // Only the fingerprints tell which changes are volatile, and so roll nothing.
  plan.warnings = [...warnOfGroupsTogether(plan), ...plan.warnings];
  const result = redactResult(resultOfPlan(plan, request.protection, attemptsByStage(clusterRun)), secrets);
  const outputs = describeFutureOutputs(planned, clusterRun.links?.readers ?? [], secrets);
  return { planData: { plan, view: buildView(redacted), ...(outputs && { outputs }) }, result };
}

export function attemptsByStage({ stages }: ClusterRun): Record<string, Attempt[]> {
  return Object.fromEntries(stages.map(({ stage, attempts }) => [stage.name, [...attempts]]));
}
