import { distinctBy } from "../lib/distinct.ts";
import { objectionBlockers, skewBlockers, type ApprovedPlan, type Blocker } from "../model/approval.ts";
import { ownsState } from "../model/engine-traits.ts";
import type { ClusterRecord } from "../model/ledger.ts";
import type { PlannedStage } from "../model/plan.ts";
import { findUnshownSkew } from "../model/skew.ts";
import type { ClusterRun, StageRun } from "../plan/cluster-run.ts";
import { redactSkew } from "../plan/redact.ts";
import { recordedIdentity } from "../state/identity.ts";
import type { StateUse } from "./declared-states.ts";
import { checkIdentity } from "./identity.ts";
import { checkLiveVersions } from "./live-versions.ts";
import { checkPreviewStage, checkPreviewStagesKept } from "./preview.ts";
import { checkNodesGoFirst } from "./rollback.ts";
import { findSharedStates, stateKey } from "./shared-state.ts";
import { checkStillRead } from "./still-read.ts";
import type { SkewFindings } from "./version-skew.ts";

/*
 * What no plain approval can make right: another's state or cluster, a shared state, an output that is still read, or
 * versions that must not meet.
 */

/** For a plan that is shown. Its shared states are checked later, against the other clusters' plans. */
export async function checkPlanSafety(clusterRun: ClusterRun): Promise<SkewFindings> {
  const { cluster, stages, recorded } = clusterRun;
  const mismatches = stages.flatMap(({ stage, wholePlan }) =>
    wholePlan
      ? [
          ...checkIdentity(cluster, stage, wholePlan, recorded),
          ...checkPreviewStage(cluster, stage, wholePlan, recorded.preview?.created),
        ]
      : [],
  );
  mismatches.push(...checkPreviewStagesKept(cluster, recorded.preview?.created));
  const stillRead = stages.flatMap((run) => (run.wholePlan ? checkStillRead(run, run.wholePlan) : []));
  const { objections, skew, warnings } = await checkLiveVersions(clusterRun);
  if (skew.length > 0 && objections.length === 0) {
    for (const run of stages) objections.push(...(await checkNodesGoFirst(run)));
  }
  return { objections: [...distinctBy(mismatches, ({ what }) => what), ...stillRead, ...objections], skew, warnings };
}

/** For a stage's fresh plan, just before it is applied. `others` are the states that other clusters use. */
export async function checkStageSafety(
  { clusterRun, stage }: StageRun,
  planned: PlannedStage,
  record: ClusterRecord,
  others: StateUse[],
  approvedPlans: ApprovedPlan[],
): Promise<Blocker[]> {
  const { name: cluster, file } = clusterRun.cluster;
  const own = clusterRun.stages.flatMap((run) =>
    run.wholePlan && ownsState(run.stage)
      ? [{ cluster, file, stage: run.stage.name, state: stateKey(run.wholePlan) }]
      : [],
  );
  const versions = planned.changes.length > 0 ? await checkLiveVersions(clusterRun) : undefined;
  const objections = [
    ...checkIdentity(clusterRun.cluster, stage, planned, recordedIdentity(record)),
    ...checkPreviewStage(clusterRun.cluster, stage, planned, record.preview?.created),
    ...checkStillRead({ clusterRun, stage }, planned),
    ...(findSharedStates([...others, ...own]).get(cluster) ?? []),
    ...(versions?.objections ?? []),
  ];
  // A plan that shows a skew counts as approved only with `--allow-skew`.
  const unallowed = findUnshownSkew(
    redactSkew(versions?.skew ?? [], clusterRun.secrets),
    approvedPlans.map(({ plan }) => plan),
  );
  return [...objectionBlockers(cluster, objections), ...skewBlockers(cluster, unallowed)];
}
