import type { ApplyState } from "../../apply/apply-state.ts";
import { collectAssets, type CollectRequest } from "../../assets/collect.ts";
import { assetsFolder } from "../../assets/folder.ts";
import { rescuedState } from "../../assets/rescue.ts";
import type { SaveAssetsRequest, SavedAssets } from "../../assets/update.ts";
import { failed } from "../../model/diagnostic.ts";
import { traitsOf } from "../../model/engine-traits.ts";
import type { Output } from "../../model/engine.ts";
import type { PlannedStage } from "../../model/plan.ts";
import type { Finding } from "../../model/problem.ts";
import type { ClusterRun, StageRun } from "../../plan/cluster-run.ts";

/** Where assets go: into a commit, or into the working tree. */
export interface AssetStore {
  /** `assets-dir`, or `SLIPWAY_ASSETS_DIR`. */
  parent?: string;
  /** The cluster's secrets are not known, so every file counts as sensitive. */
  allSensitive?: boolean;
  save(request: SaveAssetsRequest): Promise<SavedAssets>;
}

/** The stages that are to exist and were applied or found to match, each with its last whole plan. */
export function reachedStages(
  { stages }: ClusterRun,
  { reached }: ApplyState,
): { run: StageRun; planned: PlannedStage }[] {
  return stages.flatMap((run) => {
    const planned = reached.get(run.stage.name);
    return planned && run.stage.state === "present" ? [{ run, planned }] : [];
  });
}

/** `unread` names the stages whose outputs could not be read. */
export async function saveAssets(
  clusterRun: ClusterRun,
  applyState: ApplyState,
  firstApplyAt: number,
  assetStore: AssetStore,
): Promise<{ saved: SavedAssets; unread: Finding[] }> {
  const { cluster, root, host, secrets } = clusterRun;
  const { unsaved, clusterLock } = applyState;
  const { parent, allSensitive } = assetStore;
  const stages = reachedStages(clusterRun, applyState);
  const { outputs, rendered, unread } = await readStages(
    stages.map(({ run }) => run).filter(({ stage }) => stage.name !== unsaved?.stage),
  );
  const pins = Object.fromEntries(stages.map(({ run, planned }) => [run.stage.name, planned.pins]));
  const collected = await collectAssets({
    cluster,
    root,
    disk: host.disk,
    secrets,
    outputs: allSensitive ? {} : outputs,
    pins,
    rendered,
  });
  const assets = [
    ...collected.assets.map((asset) =>
      allSensitive && asset.path.includes("/") ? { ...asset, sensitive: true } : asset,
    ),
    ...(unsaved ? [rescuedState(unsaved.stage, unsaved.state, host.clock.now())] : []),
  ];
  const { firstAppliedAs, encryptedAssets } = clusterLock.record;
  const { name, dir } = firstAppliedAs ?? cluster;
  const folder = assetsFolder({ ...cluster, dir }, { firstApplyAt, parent, name });
  const saved = await assetStore.save({
    cluster,
    folder,
    assets,
    refused: collected.refused,
    encryptedAssets,
    secrets,
  });
  return { saved, unread };
}

async function readStages(runs: StageRun[]) {
  const outputs: Record<string, Record<string, Output>> = {};
  const rendered: NonNullable<CollectRequest["rendered"]> = [];
  const unread: Finding[] = [];
  for (const run of runs) {
    const { name } = run.stage;
    const files = (await run.engine.rendered?.()) ?? [];
    rendered.push(...files.map((file) => ({ ...file, path: `manifests/${name}/${file.path}` })));
    if (!traitsOf(run.stage).hasOutputs) continue;
    const read = await run.outputs().catch((error: unknown) => failed({ summary: String(error) }));
    if (read.ok) outputs[name] = read.value;
    else {
      const what = `The outputs of stage ${name} could not be read: ${read.diagnostics[0]?.summary ?? ""}`;
      unread.push({ what, fix: "The next run collects them." });
    }
  }
  return { outputs, rendered, unread };
}
