import { memoize, memoizeAsync } from "../lib/memoize.ts";
import type { Cluster } from "../model/cluster.ts";
import { isLive, type Dependency } from "../model/dependency.ts";
import type { Finding } from "../model/problem.ts";
import type { Tree } from "../model/repo.ts";
import { sortByAfter } from "../spec/cross-spec-checks.ts";
import { readClusters } from "../spec/discover.ts";
import { readLayout } from "../spec/layout.ts";
import { findDependencies } from "./find-dependencies.ts";

/** Which specs of a tree read which, and the order that follows. */
export interface DependencyGraph {
  /** In the order in which they are planned and applied. */
  clusters: Cluster[];
  readsOf(cluster: string): Dependency[];
  readersOf(cluster: string): Dependency[];
  /** The clusters that it always waits for: those that its spec names, but in a teardown its readers. */
  afterOf(cluster: string): string[];
  /** The clusters whose outputs reach it, directly or through others. */
  ancestorsOf(cluster: string): Set<string>;
  /** Of its reads that were left out, because they form a cycle. */
  warningsOf(cluster: string): Finding[];
}

type Edges = (cluster: string) => string[];

const graphs = new WeakMap<Tree, Promise<DependencyGraph>>();

export function readDependencyGraph(tree: Tree): Promise<DependencyGraph> {
  return memoizeAsync(graphs, tree, async () => {
    const { clusters } = await readClusters(tree);
    return buildGraph(clusters, await findDependencies(await readLayout(tree), clusters));
  });
}

/** The graph that has `cluster` in it. A preview reads other specs, but is in no other cluster's graph. */
export async function readGraphWith(tree: Tree, cluster: Cluster): Promise<DependencyGraph> {
  if (!cluster.previewOf) return readDependencyGraph(tree);
  const clusters = [...(await readClusters(tree)).clusters, cluster];
  const found = await findDependencies(await readLayout(tree), clusters);
  return buildGraph(
    clusters,
    found.filter(({ upstream }) => upstream.cluster !== cluster.name),
  );
}

const templateReads = new WeakMap<Tree, Promise<Dependency[]>>();

/** What the previews of the tree's templates will read. */
export function findTemplateReads(tree: Tree): Promise<Dependency[]> {
  return memoizeAsync(templateReads, tree, async () => {
    const { all, templates } = await readClusters(tree);
    if (templates.length === 0) return [];
    const found = await findDependencies(await readLayout(tree), all);
    return found.filter(({ reader }) => templates.some(({ name }) => name === reader.cluster));
  });
}

function buildGraph(clusters: Cluster[], found: Dependency[]): DependencyGraph {
  const written = new Map(clusters.map(({ name, after }) => [name, after]));
  const writtenAfter: Edges = (name) => written.get(name) ?? [];
  const orderOf = (dependencies: Dependency[]) => {
    const readsOf = indexBy(dependencies, ({ reader }) => reader.cluster);
    const readersOf = indexBy(dependencies, ({ upstream }) => upstream.cluster);
    const afterOf: Edges = (name) => {
      const gone = readsOf(name).flatMap((one) => (goesFirst(one) ? one.upstream.cluster : []));
      const comesLater = (other: string) => gone.some((one) => one === other || reach(other, writtenAfter).has(one));
      const readers = readersOf(name).flatMap((one) => (goesFirst(one) ? one.reader.cluster : []));
      return [...new Set([...writtenAfter(name).filter((other) => !comesLater(other)), ...readers])];
    };
    const upstreamOf: Edges = (name) => readsOf(name).flatMap((one) => (isLive(one) ? one.upstream.cluster : []));
    const before: Edges = (name) => [...afterOf(name), ...upstreamOf(name)];
    return { readsOf, readersOf, afterOf, upstreamOf, before, ...sortByAfter(clusters, ({ name }) => before(name)) };
  };

  const whole = orderOf(found);
  const unsorted = new Set([...whole.unsorted.keys()].map(({ name }) => name));
  const isInCycle = ({ via, reader, upstream }: Dependency) =>
    via === "state" &&
    unsorted.has(reader.cluster) &&
    reach(upstream.cluster, whole.before).has(reader.cluster) &&
    reach(reader.cluster, whole.before).has(upstream.cluster);
  const cyclic = new Set(found.filter(isInCycle));
  const order = cyclic.size > 0 ? orderOf(found.filter((one) => !cyclic.has(one))) : whole;
  const leftOut = indexBy([...cyclic], ({ reader }) => reader.cluster);
  return {
    clusters: [...order.sorted, ...order.unsorted.keys()],
    readsOf: order.readsOf,
    readersOf: order.readersOf,
    afterOf: order.afterOf,
    ancestorsOf: (name) => reach(name, order.upstreamOf),
    warningsOf: (name) => leftOut(name).map(warnOfCycle),
  };
}

/** Both ends are torn down, and the reader needs the outputs until it is gone. */
function goesFirst({ reader, upstream }: Dependency): boolean {
  return upstream.isTornDown && !reader.isPresent;
}

function indexBy(all: Dependency[], keyOf: (one: Dependency) => string): (key: string) => Dependency[] {
  const index = new Map<string, Dependency[]>();
  for (const one of all) memoize(index, keyOf(one), () => []).push(one);
  return (key) => index.get(key) ?? [];
}

function reach(start: string, edges: Edges): Set<string> {
  const reached = new Set(edges(start));
  for (const name of reached) for (const next of edges(name)) reached.add(next);
  return reached;
}

function warnOfCycle({ file, reader, upstream }: Dependency): Finding {
  return {
    at: { file },
    what: `${reader.spec} reads the state of ${upstream.spec}, which itself reads it or comes after it. So this read orders nothing, and is planned with the outputs that are stored now.`,
    fix: "Move what both need into a root of its own.",
  };
}
