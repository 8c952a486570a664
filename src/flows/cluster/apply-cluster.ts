import type { ApplyState, AuthorizedApply } from "../../apply/apply-state.ts";
import type { ClusterLock } from "../../apply/cluster-lock.ts";
import { convergeCluster } from "../../apply/converge-cluster.ts";
import { assetsFolder } from "../../assets/folder.ts";
import { carryOverPins, mergePins, pinsOf } from "../../gate/coverage/pins.ts";
import type { ClusterRecord } from "../../model/ledger.ts";
import type { ClusterPlan, Pins } from "../../model/plan.ts";
import { findingsOf, Problem } from "../../model/problem.ts";
import { hasConverged, type ClusterResult } from "../../model/result.ts";
import type { ClusterRun } from "../../plan/cluster-run.ts";
import { redactResult } from "../../plan/redact.ts";
import type { ApplyEnding, ApplyFacts } from "../../state/finish-apply.ts";
import { readPreviewOutputs } from "../preview/outcome.ts";
import { readOutputsToRecord } from "./record-outputs.ts";
import { reachedStages, saveAssets, type AssetStore } from "./save-assets.ts";

export type ApplyOutcome = Pick<ApplyEnding, "result" | "facts">;

export type ApplyGuards = Pick<AuthorizedApply, "authorize" | "part" | "stateUses" | "checkFolders" | "hasPostStep">;

export function newApplyState(clusterLock: ClusterLock): ApplyState {
  return {
    clusterLock,
    unlock: clusterLock.record.clearEngineLocks ?? false,
    reached: new Map(),
    applied: false,
    startSeq: clusterLock.record.seq,
  };
}

/** The approved versions, and otherwise the ones that were last applied. */
export function pinsToApply(record: ClusterRecord, approved: ClusterPlan<unknown>[]): Record<string, Pins> {
  return mergePins(carryOverPins(record.pins), ...approved.map(pinsOf));
}

/** Applies one cluster and saves its assets. The action and the CLI differ only in who authorizes, and in the store. */
export async function applyCluster(
  clusterRun: ClusterRun,
  clusterLock: ClusterLock,
  guards: ApplyGuards,
  assetStore: AssetStore,
): Promise<ApplyOutcome> {
  // A folder that cannot be written must be found out before anything changes.
  if (!clusterRun.cluster.assets.disabled)
    assetsFolder(clusterRun.cluster, { firstApplyAt: 0, parent: assetStore.parent });
  const applyState = { ...newApplyState(clusterLock), ...guards };
  return completeApply(clusterRun, applyState, await convergeCluster(clusterRun, applyState), assetStore);
}

/** After an apply, also a failed one. Assets that could not be saved make a failure, so that the cluster stays due. */
export async function completeApply(
  clusterRun: ClusterRun,
  applyState: ApplyState,
  outcome: ClusterResult,
  assetStore: AssetStore,
): Promise<{ result: ClusterResult; facts: ApplyFacts }> {
  const { name, firstApplyAt, needsUnlock } = applyState.clusterLock.record;
  const result = { ...outcome };
  const facts: ApplyFacts = {
    stages: reachedStages(clusterRun, applyState).map(({ run, planned }) => ({ stage: run.stage, planned })),
  };
  const converged = hasConverged(outcome);
  // A teardown leaves the last assets as they are.
  const { state, assets, previewOf } = clusterRun.cluster;
  const hasAssets = !assets.disabled && (state === "present" || applyState.unsaved !== undefined);
  if (firstApplyAt !== undefined && hasAssets && (applyState.applied || converged)) {
    try {
      const { saved, unread } = await saveAssets(clusterRun, applyState, firstApplyAt, assetStore);
      facts.encryptedAssets = saved.encryptedAssets;
      result.assets = saved.result;
      const file = saved.result.files.find((path) => path.startsWith("rescued/"));
      facts.rescued = file && `${saved.result.folder}/${file}`;
      if (converged && unread.length > 0) throw new Problem(unread);
    } catch (error) {
      result.findings = [...result.findings, ...findingsOf(error)];
      if (converged) result.result = "failed";
    }
  }
  try {
    if (converged) facts.outputs = await readOutputsToRecord(clusterRun);
    if (converged && previewOf && state === "present")
      result.preview = { outputs: await readPreviewOutputs(clusterRun) };
  } catch (error) {
    result.findings = [...result.findings, ...findingsOf(error)];
    result.result = "failed";
  }
  if (needsUnlock) {
    const others = result.blockers.filter(({ kind }) => kind !== "needs-unlock");
    const rescued = facts.rescued ? { rescued: facts.rescued } : {};
    result.blockers = [...others, { kind: "needs-unlock", cluster: name, ...needsUnlock, ...rescued }];
  }
  return { result: redactResult(result, clusterRun.secrets), facts };
}
