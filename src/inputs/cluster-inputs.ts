import { digestOf, type Digest } from "../lib/digest.ts";
import { memoize, memoizeAsync } from "../lib/memoize.ts";
import type { Cluster } from "../model/cluster.ts";
import { INPUT_RULES, type InputBasis } from "../model/inputs.ts";
import { pathsBetween, type Tree } from "../model/repo.ts";
import { readClusters } from "../spec/discover.ts";
import { readLayout } from "../spec/layout.ts";
import { describeEnginePaths } from "./engine-paths.ts";
import { scanClusterSpec, scanStageSpec } from "./scan-spec.ts";
import type { ScanContext } from "./scan-task.ts";
import { createScanContext, findReachableSteps, type ScanStep } from "./scan.ts";

export interface InputFiles {
  /** Sorted. */
  files: string[];
  digest: Digest;
  /** What would be inputs but for the spec's `ignore`. */
  ignored: string[];
}

interface TreeScan {
  all: Cluster[];
  scan: ScanContext;
  inputs: WeakMap<Cluster, Promise<InputFiles>>;
}

/** Clusters scanned at once: enough to batch their reads, few enough to bound the memory. */
const BATCH_SIZE = 200;

/** For each tree, by the edition of the rules. */
const treeScans = new WeakMap<Tree, Map<number, TreeScan>>();

/** The files of `tree` that affect a cluster. `all` is needed to leave out other clusters' settings and assets. */
export async function findInputFiles(
  tree: Tree,
  cluster: Cluster,
  all: Cluster[],
  { rules = INPUT_RULES, observed = [] }: InputBasis = {},
): Promise<InputFiles> {
  const { scan, inputs } = await openTreeScan(tree, all.length > 0 ? all : [cluster], rules);
  const found = await memoizeAsync(inputs, cluster, async () => {
    const steps = await scanCluster(scan, cluster);
    return toInputFiles(
      scan,
      cluster,
      steps.flatMap(({ result }) => result.files),
    );
  });
  const read = observed.filter((path) => scan.filter.includesNamed(path, true));
  return read.length === 0 ? found : toInputFiles(scan, cluster, [...found.files, ...found.ignored, ...read]);
}

export async function openTreeScan(tree: Tree, all: Cluster[], rules: number): Promise<TreeScan> {
  const layout = await readLayout(tree);
  const byRules = memoize(treeScans, tree, () => new Map<number, TreeScan>());
  const known = byRules.get(rules);
  if (known && isSameList(known.all, all)) return known;
  const treeScan = { all, scan: createScanContext(layout, all, rules), inputs: new WeakMap() };
  byRules.set(rules, treeScan);
  return treeScan;
}

function isSameList(a: Cluster[], b: Cluster[]): boolean {
  return a === b || (a.length === b.length && a.every((cluster, index) => cluster === b[index]));
}

export async function scanCluster(scan: ScanContext, cluster: Cluster): Promise<ScanStep[]> {
  const reached = await Promise.all([
    findReachableSteps(scan, scanClusterSpec(scan, cluster), { cluster: cluster.name }),
    ...cluster.stages.map((stage) => {
      const { workspace } = describeEnginePaths(stage.engine);
      return findReachableSteps(scan, scanStageSpec(scan, cluster, stage), { cluster: cluster.name, workspace });
    }),
  ]);
  return reached.flat();
}

function toInputFiles({ filter, layout }: ScanContext, cluster: Cluster, reached: string[]): InputFiles {
  const spec = layout.resolve(cluster.file);
  const own = [...spec.links, spec.path, ...(cluster.bases ?? [])];
  const matchers = cluster.ignore.map((glob) => filter.matcher(glob));
  const isIgnored = (path: string) => matchers.some((matches) => matches(path)) && !own.includes(path);
  const all = [...new Set([...reached, ...own])].filter((path) => layout.tree.files.has(path)).sort();
  const files = all.filter((path) => !isIgnored(path));
  return { files, digest: digestFiles(layout.tree, files), ignored: all.filter(isIgnored) };
}

function digestFiles({ files: entries }: Tree, files: string[]): Digest {
  return digestOf(files.map((path) => `${path}\0${entries.get(path)?.id}\0${entries.get(path)?.kind}`).join("\0"));
}

/**
 * The clusters and templates of either tree whose inputs differ, in the order of `after`, with those that it lacks last.
 * `files` are the inputs that were edited, added or removed; failing that, those that became or ceased to be inputs.
 */
export async function affectedBetween(
  before: Tree,
  after: Tree,
  basisOf: (cluster: Cluster) => InputBasis = () => ({}),
): Promise<{ cluster: string; files: string[] }[]> {
  const changed = new Set(pathsBetween(before, after));
  if (changed.size === 0) return [];
  const [old, fresh] = await Promise.all([findAllInputFiles(before, basisOf), findAllInputFiles(after, basisOf)]);
  return [...new Set([...fresh.keys(), ...old.keys()])].flatMap((cluster) => {
    const [was, is] = [old.get(cluster), fresh.get(cluster)];
    if (was?.digest === is?.digest) return [];
    const [had, has] = [new Set(was?.files), new Set(is?.files)];
    const either = [...new Set([...had, ...has])].sort();
    const edited = either.filter((path) => changed.has(path));
    return [{ cluster, files: edited.length > 0 ? edited : either.filter((path) => had.has(path) !== has.has(path)) }];
  });
}

async function findAllInputFiles(
  tree: Tree,
  basisOf: (cluster: Cluster) => InputBasis,
): Promise<Map<string, InputFiles>> {
  const { all: clusters } = await readClusters(tree);
  const byName = new Map<string, InputFiles>();
  for (let start = 0; start < clusters.length; start += BATCH_SIZE) {
    const batch = clusters.slice(start, start + BATCH_SIZE);
    const named = batch.map(
      async (cluster) => [cluster.name, await findInputFiles(tree, cluster, clusters, basisOf(cluster))] as const,
    );
    for (const [name, inputs] of await Promise.all(named)) byName.set(name, inputs);
  }
  return byName;
}
