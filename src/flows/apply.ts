import { convergeCluster } from "../apply/converge-cluster.ts";
import type { Authorize, Course } from "../apply/converge-stage.ts";
import type { Custody } from "../apply/custody.ts";
import { collectAssets } from "../assets/collect.ts";
import { assetsFolder } from "../assets/folder.ts";
import { rescuedState } from "../assets/rescue.ts";
import type { KeepRequest, Kept } from "../assets/update.ts";
import { layered } from "../gate/pins.ts";
import type { Output } from "../model/engine.ts";
import type { ClusterRecord } from "../model/ledger.ts";
import { findingsOf, Problem, type Finding } from "../model/problem.ts";
import type { ClusterResult } from "../model/result.ts";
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

export function courseOf(custody: Custody): Omit<Course, "authorize"> {
  return { custody, unlock: custody.record.toUnlock ?? false, reached: new Map(), applied: false };
}

/** Applies one cluster and keeps its assets. The action and the CLI differ only in who authorizes, and in the keeper. */
export async function applyAt(site: Site, custody: Custody, authorize: Authorize, keeper: Keeper): Promise<Applied> {
  // A folder that cannot be written must be found out before anything changes.
  assetsFolder(site.cluster, { firstApplyAt: 0, parent: keeper.parent });
  const course = { ...courseOf(custody), authorize };
  return concluded(site, course, await convergeCluster(site, course), keeper);
}

/** After an apply, also a failed one. Assets that could not be kept make a failure, so that the cluster stays due. */
export async function concluded(
  site: Site,
  course: Omit<Course, "authorize">,
  ending: ClusterResult,
  keeper: Keeper,
): Promise<Applied> {
  const { record } = course.custody;
  const result = { ...ending };
  const learnt: Partial<ClusterRecord> = {
    toUnlock: undefined,
    pins: layered(record.pins, Object.fromEntries(course.reached)),
  };
  const matches = ending.result === "applied" || ending.result === "no-changes";
  let rescued: string | undefined;
  if (record.firstApplyAt !== undefined && (course.applied || matches)) {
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
  { reached, unsaved, custody }: Omit<Course, "authorize">,
  firstApplyAt: number,
  { parent, sealAll }: Keeper,
): Promise<{ request: KeepRequest; unread: Finding[] }> {
  const { cluster, root, host, secrets } = site;
  const outputs: Record<string, Record<string, Output>> = {};
  const unread: Finding[] = [];
  for (const run of site.stages.filter(({ stage }) => reached.has(stage.name) && stage.name !== unsaved?.stage)) {
    const read = await run
      .outputs()
      .catch((error: unknown) => ({ ok: false as const, diagnostics: [{ summary: String(error) }] }));
    if (read.ok) outputs[run.stage.name] = read.value;
    else {
      const what = `The outputs of stage ${run.stage.name} could not be read: ${read.diagnostics[0]?.summary ?? ""}`;
      unread.push({ what, fix: "The next run collects them." });
    }
  }
  const pins = Object.fromEntries(reached);
  const collected = await collectAssets({
    cluster,
    root,
    disk: host.disk,
    secrets,
    outputs: sealAll ? {} : outputs,
    pins,
  });
  const assets = [
    ...collected.assets.map((asset) => (sealAll && asset.path.includes("/") ? { ...asset, sensitive: true } : asset)),
    ...(unsaved ? [rescuedState(unsaved.stage, unsaved.state, host.clock.now())] : []),
  ];
  const folder = assetsFolder(cluster, { firstApplyAt, parent });
  return {
    request: { cluster, folder, assets, refused: collected.refused, sealed: custody.record.sealedAssets, secrets },
    unread,
  };
}
