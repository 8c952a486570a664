import { digestOf, type Digest } from "../lib/digest.ts";
import { memoizeAsync } from "../lib/memoize.ts";
import type { Cluster } from "../model/cluster.ts";
import { pathsBetween, type Tree } from "../model/repo.ts";
import { readClusters } from "../spec/discover.ts";
import { readLayout } from "../spec/layout.ts";
import { describeEnginePaths } from "./engine-paths.ts";
import { scanClusterSpec, scanStageSpec } from "./scan-spec.ts";
import type { ScanContext } from "./scan-task.ts";
import { createScanContext, findReachableFiles } from "./scan.ts";

export interface InputFiles {
  /** Sorted. */
  files: string[];
  digest: Digest;
}

interface TreeScan {
  all: Cluster[];
  scan: ScanContext;
  inputs: WeakMap<Cluster, Promise<InputFiles>>;
}

/** Clusters scanned at once: enough to batch their reads, few enough to bound the memory. */
const BATCH_SIZE = 200;

const treeScans = new WeakMap<Tree, TreeScan>();

/** The files of `tree` that affect a cluster. `all` is needed to leave out other clusters' settings and assets. */
export async function findInputFiles(tree: Tree, cluster: Cluster, all: Cluster[]): Promise<InputFiles> {
  const layout = await readLayout(tree);
  const clusters = all.length > 0 ? all : [cluster];
  let treeScan = treeScans.get(tree);
  if (!treeScan || !isSameList(treeScan.all, clusters)) {
    treeScan = { all: clusters, scan: createScanContext(layout, clusters), inputs: new WeakMap() };
    treeScans.set(tree, treeScan);
  }
  const { scan, inputs } = treeScan;
  return memoizeAsync(inputs, cluster, () => collectInputs(scan, cluster));
}

function isSameList(a: Cluster[], b: Cluster[]): boolean {
  return a === b || (a.length === b.length && a.every((cluster, index) => cluster === b[index]));
}

async function collectInputs(scan: ScanContext, cluster: Cluster): Promise<InputFiles> {
  const reached = await Promise.all([
    findReachableFiles(scan, scanClusterSpec(scan, cluster), { cluster: cluster.name }),
    ...cluster.stages.map((stage) => {
      const { workspace } = describeEnginePaths(stage.engine);
      return findReachableFiles(scan, scanStageSpec(scan, cluster, stage), { cluster: cluster.name, workspace });
    }),
  ]);
  const ignored = cluster.ignore.map((glob) => scan.filter.matcher(glob));
  const kept = reached.flat().filter((path) => !ignored.some((matches) => matches(path)));
  const spec = scan.layout.resolve(cluster.file);
  const entries = scan.layout.tree.files;
  const files = [...new Set([...kept, ...spec.links, spec.path])].filter((path) => entries.has(path)).sort();
  const listed = files.map((path) => `${path}\0${entries.get(path)?.id}\0${entries.get(path)?.kind}`);
  return { files, digest: digestOf(listed.join("\0")) };
}

/**
 * The clusters of either tree whose inputs differ, in the order of `after`, with those that it lacks last.
 * `files` are the inputs that were edited, added or removed; failing that, those that became or ceased to be inputs.
 */
export async function affectedBetween(before: Tree, after: Tree): Promise<{ cluster: string; files: string[] }[]> {
  const changed = new Set(pathsBetween(before, after));
  if (changed.size === 0) return [];
  const [old, fresh] = await Promise.all([findAllInputFiles(before), findAllInputFiles(after)]);
  return [...new Set([...fresh.keys(), ...old.keys()])].flatMap((cluster) => {
    const [was, is] = [old.get(cluster), fresh.get(cluster)];
    if (was?.digest === is?.digest) return [];
    const [had, has] = [new Set(was?.files), new Set(is?.files)];
    const either = [...new Set([...had, ...has])].sort();
    const edited = either.filter((path) => changed.has(path));
    return [{ cluster, files: edited.length > 0 ? edited : either.filter((path) => had.has(path) !== has.has(path)) }];
  });
}

async function findAllInputFiles(tree: Tree): Promise<Map<string, InputFiles>> {
  const { clusters } = await readClusters(tree);
  const byName = new Map<string, InputFiles>();
  for (let start = 0; start < clusters.length; start += BATCH_SIZE) {
    const batch = clusters.slice(start, start + BATCH_SIZE);
    const named = batch.map(async (cluster) => [cluster.name, await findInputFiles(tree, cluster, clusters)] as const);
    for (const [name, inputs] of await Promise.all(named)) byName.set(name, inputs);
  }
  return byName;
}
