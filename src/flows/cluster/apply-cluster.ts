import type { ApplyState, AuthorizedApply } from "../../apply/apply-state.ts";
import type { ClusterLock } from "../../apply/cluster-lock.ts";
import { convergeCluster } from "../../apply/converge-cluster.ts";
import { collectAssets, type CollectRequest } from "../../assets/collect.ts";
import { assetsFolder } from "../../assets/folder.ts";
import { rescuedState } from "../../assets/rescue.ts";
import type { KeepRequest, Kept } from "../../assets/update.ts";
import type { Output } from "../../model/engine.ts";
import type { ClusterRecord } from "../../model/ledger.ts";
import { findingsOf, Problem, type Finding } from "../../model/problem.ts";
import { hasConverged, type ClusterResult } from "../../model/result.ts";
import type { ClusterRun } from "../../plan/cluster-run.ts";
import { recordStage as learnFrom } from "../../state/stages.ts";
import { redactResult } from "./plan-cluster.ts";

/** Where assets go: into a commit, or into the working tree. */
export interface AssetStore {
  /** `assets-dir`, or `SLIPWAY_ASSETS_DIR`. */
  parent?: string;
  /** The cluster's secrets could not be learnt, so every file counts as sensitive. */
  sealAll?: boolean;
  keep(request: KeepRequest): Promise<Kept>;
}

export interface Applied {
  result: ClusterResult;
  /** What the cluster's record should say when its lock is released. */
  learnt: Partial<ClusterRecord>;
}

export function newApplyState(clusterLock: ClusterLock): ApplyState {
  return { clusterLock, unlock: clusterLock.record.clearEngineLocks ?? false, reached: new Map(), applied: false };
}

/** Applies one cluster and keeps its assets. The action and the CLI differ only in who authorizes, and in the keeper. */
export async function applyCluster(
  clusterRun: ClusterRun,
  clusterLock: ClusterLock,
  given: Pick<AuthorizedApply, "authorize" | "stateUses">,
  assetStore: AssetStore,
): Promise<Applied> {
  // A folder that cannot be written must be found out before anything changes.
  assetsFolder(clusterRun.cluster, { firstApplyAt: 0, parent: assetStore.parent });
  const applyState = { ...newApplyState(clusterLock), ...given };
  return concluded(clusterRun, applyState, await convergeCluster(clusterRun, applyState), assetStore);
}

/** After an apply, also a failed one. Assets that could not be kept make a failure, so that the cluster stays due. */
export async function concluded(
  clusterRun: ClusterRun,
  applyState: ApplyState,
  ending: ClusterResult,
  assetStore: AssetStore,
): Promise<Applied> {
  const { record } = applyState.clusterLock;
  const result = { ...ending };
  const present = clusterRun.stages.filter(
    ({ stage }) => stage.state === "present" && applyState.reached.has(stage.name),
  );
  const { pins, identity, states, gone } = present.reduce((known, { stage }) => {
    const planned = applyState.reached.get(stage.name);
    return planned ? learnFrom(known, stage, planned) : known;
  }, record);
  const clearEngineLocks = ending.result === "postponed" ? record.clearEngineLocks : undefined;
  const learnt: Partial<ClusterRecord> = { clearEngineLocks, pins, identity, states, gone };
  const matches = hasConverged(ending);
  let rescued: string | undefined;
  // A teardown leaves the last assets as they are.
  const hasAssets = clusterRun.cluster.state === "present" || applyState.unsaved !== undefined;
  if (record.firstApplyAt !== undefined && hasAssets && (applyState.applied || matches)) {
    try {
      const { request, unread } = await gather(clusterRun, applyState, record.firstApplyAt, assetStore);
      const kept = await assetStore.keep(request);
      learnt.encryptedAssets = kept.encryptedAssets;
      result.assets = kept.result;
      const file = kept.result.files.find((path) => path.startsWith("rescued/"));
      rescued = file && `${kept.result.folder}/${file}`;
      if (matches && unread.length > 0) throw new Problem(unread);
    } catch (error) {
      result.findings = [...result.findings, ...findingsOf(error)];
      if (matches) result.result = "failed";
    }
  }
  if (record.needsUnlock) {
    learnt.needsUnlock = { ...record.needsUnlock, ...(rescued ? { rescued } : {}) };
    const others = result.blockers.filter(({ kind }) => kind !== "needs-unlock");
    result.blockers = [...others, { kind: "needs-unlock", cluster: record.name, ...learnt.needsUnlock }];
  }
  return { result: redactResult(result, clusterRun), learnt };
}

async function gather(
  clusterRun: ClusterRun,
  { reached, unsaved, clusterLock }: ApplyState,
  firstApplyAt: number,
  { parent, sealAll }: AssetStore,
): Promise<{ request: KeepRequest; unread: Finding[] }> {
  const { cluster, root, host, secrets } = clusterRun;
  const outputs: Record<string, Record<string, Output>> = {};
  const unread: Finding[] = [];
  const rendered: NonNullable<CollectRequest["rendered"]> = [];
  const runs = clusterRun.stages.filter(({ stage }) => stage.state === "present" && reached.has(stage.name));
  for (const run of runs.filter(({ stage }) => stage.name !== unsaved?.stage)) {
    const files = (await run.engine.rendered?.()) ?? [];
    rendered.push(...files.map((file) => ({ ...file, path: `manifests/${run.stage.name}/${file.path}` })));
    if (run.stage.engine.kind !== "terraform") continue;
    const read = await run
      .outputs()
      .catch((error: unknown) => ({ ok: false as const, diagnostics: [{ summary: String(error) }] }));
    if (read.ok) outputs[run.stage.name] = read.value;
    else {
      const what = `The outputs of stage ${run.stage.name} could not be read: ${read.diagnostics[0]?.summary ?? ""}`;
      unread.push({ what, fix: "The next run collects them." });
    }
  }
  const pins = Object.fromEntries(runs.map(({ stage }) => [stage.name, reached.get(stage.name)?.pins ?? {}]));
  const collected = await collectAssets({
    cluster,
    root,
    disk: host.disk,
    secrets,
    outputs: sealAll ? {} : outputs,
    pins,
    rendered,
  });
  const assets = [
    ...collected.assets.map((asset) => (sealAll && asset.path.includes("/") ? { ...asset, sensitive: true } : asset)),
    ...(unsaved ? [rescuedState(unsaved.stage, unsaved.state, host.clock.now())] : []),
  ];
  const { name, dir } = clusterLock.record.firstAppliedAs ?? cluster;
  const folder = assetsFolder({ ...cluster, dir }, { firstApplyAt, parent, name });
  return {
    request: {
      cluster,
      folder,
      assets,
      refused: collected.refused,
      encryptedAssets: clusterLock.record.encryptedAssets,
      secrets,
    },
    unread,
  };
}
