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
import { boundReports } from "../../report/checks.ts";
import { buildView } from "../../report/view.ts";
import { checkPlanSafety } from "../../safety/check-safety.ts";
import type { PlanRequest } from "./plan-request.ts";
import { resultOfPlan } from "./plan-result.ts";

export interface PlanOutcome {
  result: ClusterResult;
  planData: PlanData;
}

/** Plans one cluster in the checkout at `root`, for the action and for the CLI. */
export function planCheckout(
  options: Pick<ClusterRunOptions, "host" | "cluster" | "root" | "links">,
  request: PlanRequest,
  checkFolders: Checks["folders"],
): Promise<PlanOutcome> {
  const { pins, recorded } = request;
  return withClusterRun({ ...options, phase: "plan", pins, recorded }, (clusterRun) =>
    planCluster(clusterRun, request, checkFolders),
  );
}

/** The same in a cluster run that is open already, and has its pins. */
export async function planCluster(
  clusterRun: ClusterRun,
  request: PlanRequest,
  checkFolders: Checks["folders"],
): Promise<PlanOutcome> {
  const { cluster, secrets, stages } = clusterRun;
  const planned = await planStages(clusterRun, {
    replace: request.replace,
    replaced: request.replaced,
    part: request.part,
    checks: { commands: request.checks, folders: checkFolders, onlyOfChanges: request.forDrift },
  });
  const { objections, skew, warnings } = await checkPlanSafety(clusterRun);
  const isRebuilt = stages.some(
    ({ stage, wholePlan }) => !needsCluster(stage) && wholePlan?.changes.some(createsCluster),
  );
  const unready = request.forDrift && !isRebuilt && !hasFailed(planned) ? await findUnreadyNodes(clusterRun) : [];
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
  // Those that read it wait until it has converged, and a partial plan does not tell what they will read then.
  const outputs = plan.part ? undefined : describeFutureOutputs(planned, clusterRun.links?.readers ?? [], secrets);
  const reports = stages.flatMap((run) => run.checkReports).map((one) => ({ ...one, text: secrets.redact(one.text) }));
  const view = { ...buildView(redacted), ...(reports.length > 0 && { checks: boundReports(reports) }) };
  return { planData: { plan, view, ...(outputs && { outputs }) }, result };
}

export function attemptsByStage({ stages }: ClusterRun): Record<string, Attempt[]> {
  return Object.fromEntries(stages.map(({ stage, attempts }) => [stage.name, [...attempts]]));
}
