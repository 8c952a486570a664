import { readDependencyGraph } from "../../inputs/dependency-graph.ts";
import { unlessThrown } from "../../lib/unless-thrown.ts";
import type { Cluster } from "../../model/cluster.ts";
import type { UpstreamFuture } from "../../model/future-outputs.ts";
import type { LedgerSnapshot } from "../../model/ledger.ts";
import { findRecord } from "../../state/identity.ts";
import { openLinks, readStateOutputs, type UpstreamAccess } from "../cluster/open-links.ts";
import type { CliContext } from "./cli-context.ts";

/** The CLI reads every output from its state, because a ledger on this machine knows nothing of other people's applies. */
export function openLocalLinks(
  context: CliContext,
  cluster: Cluster,
  snapshot: LedgerSnapshot,
  future?: UpstreamFuture,
) {
  const { host, root, tree } = context;
  const access: UpstreamAccess = {
    isApart: () => false,
    readRecord: () => Promise.resolve(undefined),
    readState: (other, stage, scratch) =>
      readStateOutputs({ ...host, scratch }, root, other, stage, findRecord(other, snapshot)),
  };
  return openLinks(tree, cluster, access, { future });
}

/** After an apply of `applied`: the other clusters whose outputs it changed under them. */
export async function findReadersLeft({ tree, ledger }: CliContext, applied: Cluster[]): Promise<string[]> {
  const graph = await readDependencyGraph(tree);
  const names = applied.map(({ name }) => name);
  const readers = new Set(names.flatMap((name) => graph.readersOf(name)).map(({ reader }) => reader.cluster));
  const others = graph.clusters.filter(({ name }) => readers.has(name) && !names.includes(name));
  if (others.length === 0) return [];
  const snapshot = await ledger.read();
  return others.filter((one) => unlessThrown(() => findRecord(one, snapshot))?.upstream).map(({ name }) => name);
}
