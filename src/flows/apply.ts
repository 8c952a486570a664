import { convergeCluster } from "../apply/converge-cluster.ts";
import type { Course, Progression } from "../apply/course.ts";
import type { Custody } from "../apply/custody.ts";
import { learnt as learnFrom } from "../apply/learn.ts";
import { collectAssets, type CollectRequest } from "../assets/collect.ts";
import { assetsFolder } from "../assets/folder.ts";
import { rescuedState } from "../assets/rescue.ts";
import type { KeepRequest, Kept } from "../assets/update.ts";
import type { Output } from "../model/engine.ts";
import type { ClusterRecord } from "../model/ledger.ts";
import { findingsOf, Problem, type Finding } from "../model/problem.ts";
import { hasConverged, type ClusterResult } from "../model/result.ts";
import type { Site } from "../plan/site.ts";
import { withoutSecrets } from "./plan.ts";

/** Where assets go: into a commit, or into the working tree. */
export interface Keeper {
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

export function courseOf(custody: Custody): Progression {
  return { custody, unlock: custody.record.toUnlock ?? false, reached: new Map(), applied: false };
}

/** Applies one cluster and keeps its assets. The action and the CLI differ only in who authorizes, and in the keeper. */
export async function applyAt(
  site: Site,
  custody: Custody,
  given: Pick<Course, "authorize" | "claims">,
  keeper: Keeper,
): Promise<Applied> {
  // A folder that cannot be written must be found out before anything changes.
  assetsFolder(site.cluster, { firstApplyAt: 0, parent: keeper.parent });
  const course = { ...courseOf(custody), ...given };
  return concluded(site, course, await convergeCluster(site, course), keeper);
}

/** After an apply, also a failed one. Assets that could not be kept make a failure, so that the cluster stays due. */
export async function concluded(
  site: Site,
  course: Progression,
  ending: ClusterResult,
  keeper: Keeper,
): Promise<Applied> {
  const { record } = course.custody;
  const result = { ...ending };
  const present = site.stages.filter(({ stage }) => stage.state === "present" && course.reached.has(stage.name));
  const { pins, identity, states, gone } = present.reduce((known, { stage }) => {
    const planned = course.reached.get(stage.name);
    return planned ? learnFrom(known, stage, planned) : known;
  }, record);
  const toUnlock = ending.result === "postponed" ? record.toUnlock : undefined;
  const learnt: Partial<ClusterRecord> = { toUnlock, pins, identity, states, gone };
  const matches = hasConverged(ending);
  let rescued: string | undefined;
  // A teardown leaves the last assets as they are.
  const hasAssets = site.cluster.state === "present" || course.unsaved !== undefined;
  if (record.firstApplyAt !== undefined && hasAssets && (course.applied || matches)) {
    try {
      const { request, unread } = await gather(site, course, record.firstApplyAt, keeper);
      const kept = await keeper.keep(request);
      learnt.sealedAssets = kept.sealed;
      result.assets = kept.result;
      const file = kept.result.files.find((path) => path.startsWith("rescued/"));
      rescued = file && `${kept.result.folder}/${file}`;
      if (matches && unread.length > 0) throw new Problem(unread);
    } catch (error) {
      result.findings = [...result.findings, ...findingsOf(error)];
      if (matches) result.result = "failed";
    }
  }
  if (record.needsPerson) {
    learnt.needsPerson = { ...record.needsPerson, ...(rescued ? { rescued } : {}) };
    const others = result.blockers.filter(({ kind }) => kind !== "needs-unlock");
    result.blockers = [...others, { kind: "needs-unlock", cluster: record.name, ...learnt.needsPerson }];
  }
  return { result: withoutSecrets(result, site), learnt };
}

async function gather(
  site: Site,
  { reached, unsaved, custody }: Progression,
  firstApplyAt: number,
  { parent, sealAll }: Keeper,
): Promise<{ request: KeepRequest; unread: Finding[] }> {
  const { cluster, root, host, secrets } = site;
  const outputs: Record<string, Record<string, Output>> = {};
  const unread: Finding[] = [];
  const rendered: NonNullable<CollectRequest["rendered"]> = [];
  const runs = site.stages.filter(({ stage }) => stage.state === "present" && reached.has(stage.name));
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
  const { name, dir } = custody.record.born ?? cluster;
  const folder = assetsFolder({ ...cluster, dir }, { firstApplyAt, parent, name });
  return {
    request: { cluster, folder, assets, refused: collected.refused, sealed: custody.record.sealedAssets, secrets },
    unread,
  };
}
