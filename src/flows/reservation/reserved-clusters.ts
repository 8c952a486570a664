import { readDependencyGraph, type DependencyGraph } from "../../inputs/dependency-graph.ts";
import type { Cluster } from "../../model/cluster.ts";
import type { LedgerSnapshot } from "../../model/ledger.ts";
import type { Repo } from "../../model/repo.ts";
import { namesOf } from "../../spec/rules.ts";
import { isTornDown } from "../../state/preview.ts";
import { recordsWhere } from "../../state/reservation.ts";
import { readTarget } from "./target.ts";

/**
 * The clusters to route, each after those that it follows. A reserved one is as its target has it, and the tip need
 * not have it at all. `errors` gains those whose target cannot be read.
 */
export async function withReservedClusters(
  repo: Repo,
  { tip, graph }: { tip: string; graph: DependencyGraph },
  snapshot: LedgerSnapshot,
  errors: Map<string, unknown>,
): Promise<Cluster[]> {
  const records = recordsWhere(snapshot, (record) => record.reservation && !isTornDown(record));
  if (records.length === 0) return graph.clusters;
  // A rename that was merged meanwhile waits too.
  const free = graph.clusters.filter((one) => !records.some(({ name }) => namesOf(one).includes(name)));
  const all = new Map(free.map((cluster) => [cluster.name, { cluster, graph }]));
  for (const record of records) {
    try {
      const { target, cluster } = await readTarget(repo, record.name, tip, record);
      if (cluster) all.set(record.name, { cluster, graph: await readDependencyGraph(await repo.tree(target.commit)) });
    } catch (error) {
      errors.set(record.name, error);
    }
  }
  const ordered: Cluster[] = [];
  const add = (name: string) => {
    const one = all.get(name);
    if (!one || !all.delete(name)) return;
    [...one.graph.afterOf(name), ...one.graph.ancestorsOf(name)].forEach(add);
    ordered.push(one.cluster);
  };
  [...all.keys()].forEach(add);
  return ordered;
}
