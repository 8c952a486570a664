import { digestOf, type Digest } from "../lib/digest.ts";
import { memoizeAsync } from "../lib/memoize.ts";
import type { Cluster } from "../model/cluster.ts";
import { pathsBetween, type Tree } from "../model/repo.ts";
import { readClusters } from "../spec/discover.ts";
import { readLayout } from "../spec/layout.ts";
import { Filter } from "./filter.ts";
import { namedByCluster, namedByStage } from "./named.ts";
import { ANY, CLUSTER, WORKSPACE } from "./reference.ts";
import { Scan, type Found, type Visit } from "./scan.ts";

export interface InputFiles {
  /** Sorted. */
  files: string[];
  digest: Digest;
}

interface TreeScan {
  all: Cluster[];
  scan: Scan;
  inputs: WeakMap<Cluster, Promise<InputFiles>>;
}

/** Clusters surveyed at once: enough for their reads to be made together, few enough to keep memory flat. */
const BATCH = 200;

const treeScans = new WeakMap<Tree, TreeScan>();

/** The files of `tree` that bear on a cluster. `all` tells other clusters' files and assets from its own. */
export async function inputsOf(tree: Tree, cluster: Cluster, all: Cluster[]): Promise<InputFiles> {
  const layout = await readLayout(tree);
  const clusters = all.length > 0 ? all : [cluster];
  let treeScan = treeScans.get(tree);
  if (!treeScan || !isSameList(treeScan.all, clusters)) {
    treeScan = { all: clusters, scan: new Scan(layout, new Filter(layout, clusters)), inputs: new WeakMap() };
    treeScans.set(tree, treeScan);
  }
  const { scan, inputs } = treeScan;
  return memoizeAsync(inputs, cluster, () => collect(scan, cluster));
}

function isSameList(a: Cluster[], b: Cluster[]): boolean {
  return a === b || (a.length === b.length && a.every((cluster, index) => cluster === b[index]));
}

async function collect(scan: Scan, cluster: Cluster): Promise<InputFiles> {
  const reached = await Promise.all([
    close(scan, namedByCluster(scan, cluster), cluster.name, ANY),
    ...cluster.stages.map((stage) => {
      const workspace = stage.engine.kind === "terraform" ? stage.engine.workspace : undefined;
      return close(scan, namedByStage(scan, cluster, stage), cluster.name, workspace ?? ANY);
    }),
  ]);
  const ignored = cluster.ignore.map((glob) => scan.filter.matcher(glob));
  const kept = reached.flat(2).filter((path) => !ignored.some((matches) => matches(path)));
  const spec = scan.layout.resolve(cluster.file);
  const entries = scan.layout.tree.files;
  const files = [...new Set([...kept, ...spec.links, spec.path])].filter((path) => entries.has(path)).sort();
  const listed = files.map((path) => `${path}\0${entries.get(path)?.id}\0${entries.get(path)?.kind}`);
  return { files, digest: digestOf(listed.join("\0")) };
}

/** Everything that `start` leads to, level by level, so that the reads of one level are made together. */
async function close(scan: Scan, start: Found, cluster: string, workspace: string): Promise<string[][]> {
  const files: string[][] = [];
  const seen = new Set<string>();
  for (let level = [start]; level.length > 0;) {
    const pending: Promise<Found>[] = [];
    for (const found of level) {
      files.push(found.files);
      for (const visit of found.next.map((next) => fillIn(next, cluster, workspace))) {
        const key = JSON.stringify(visit);
        if (!seen.has(key)) pending.push(scan.visit(key, visit));
        seen.add(key);
      }
    }
    level = await Promise.all(pending);
  }
  return files;
}

function fillIn(visit: Visit, cluster: string, workspace: string): Visit {
  if (visit.to !== "reference") return visit;
  const path = visit.reference.path.replaceAll(CLUSTER, cluster).replaceAll(WORKSPACE, () => workspace);
  return { ...visit, reference: { ...visit.reference, path } };
}

/**
 * The clusters of either tree whose inputs differ, in the order of `after`, with those that it lacks last.
 * `files` are the inputs that were edited, added or removed; failing that, those that became or ceased to be inputs.
 */
export async function affectedBetween(before: Tree, after: Tree): Promise<{ cluster: string; files: string[] }[]> {
  const changed = new Set(pathsBetween(before, after));
  if (changed.size === 0) return [];
  const [old, fresh] = await Promise.all([inputsByName(before), inputsByName(after)]);
  return [...new Set([...fresh.keys(), ...old.keys()])].flatMap((cluster) => {
    const [was, is] = [old.get(cluster), fresh.get(cluster)];
    if (was?.digest === is?.digest) return [];
    const [had, has] = [new Set(was?.files), new Set(is?.files)];
    const either = [...new Set([...had, ...has])].sort();
    const edited = either.filter((path) => changed.has(path));
    return [{ cluster, files: edited.length > 0 ? edited : either.filter((path) => had.has(path) !== has.has(path)) }];
  });
}

async function inputsByName(tree: Tree): Promise<Map<string, InputFiles>> {
  const { clusters } = await readClusters(tree);
  const byName = new Map<string, InputFiles>();
  for (let start = 0; start < clusters.length; start += BATCH) {
    const batch = clusters.slice(start, start + BATCH);
    const named = batch.map(async (cluster) => [cluster.name, await inputsOf(tree, cluster, clusters)] as const);
    for (const [name, inputs] of await Promise.all(named)) byName.set(name, inputs);
  }
  return byName;
}
