import { findTemplateReads, type DependencyGraph } from "../../inputs/dependency-graph.ts";
import { unlessThrown } from "../../lib/unless-thrown.ts";
import type { Cluster } from "../../model/cluster.ts";
import { isLive, type UpstreamChange } from "../../model/dependency.ts";
import type { LedgerSnapshot } from "../../model/ledger.ts";
import type { Policy } from "../../model/policy.ts";
import type { Tree } from "../../model/repo.ts";
import { readClusters } from "../../spec/discover.ts";
import { markDue } from "../../state/cluster.ts";
import { stateOf } from "../../state/status.ts";
import { findPullsShowing } from "../../state/upstream.ts";
import type { ActionContext } from "../action-context.ts";
import { runApart } from "../cluster/open-links.ts";
import { updateClusters } from "../update-clusters.ts";
import type { PendingChanges } from "./pending-changes.ts";
import { toUpstreamPulls } from "./upstream-changes.ts";

export type ExpectedUpstream = Pick<UpstreamChange, "cluster" | "pulls">;

/** What this round's applies will make a cluster due for, going by its plans. So it can follow them in a later wave. */
export function findExpectedUpstream(
  graph: DependencyGraph,
  name: string,
  applying: Map<string, PendingChanges>,
  snapshot: LedgerSnapshot,
): ExpectedUpstream[] {
  const read = new Set(graph.readsOf(name).flatMap((one) => (isLive(one) ? one.upstream.cluster : [])));
  return [...read].flatMap((cluster) => {
    const pending = applying.get(cluster);
    const pulls = pending ? findPullsShowing(name, cluster, toUpstreamPulls(pending), snapshot) : [];
    return pulls.length > 0 ? { cluster, pulls } : [];
  });
}

/**
 * A reader in another environment has its `varsFrom` only from the ledger. A cluster that converged before anything
 * read it has recorded none, so it is applied once more, with nothing to change. Gives whether there is any such.
 */
export async function requestMissingOutputs(
  { ledger }: ActionContext,
  { tree, graph, policy, snapshot }: { tree: Tree; graph: DependencyGraph; policy: Policy; snapshot: LedgerSnapshot },
  matchesTip: (name: string) => boolean,
): Promise<boolean> {
  const [{ all }, templateReads] = await Promise.all([readClusters(tree), findTemplateReads(tree)]);
  const readersOf = (name: string) => [
    ...graph.readersOf(name),
    ...templateReads.filter(({ upstream }) => upstream.cluster === name),
  ];
  const specOf = (name: string) => all.find((one) => one.name === name) as Cluster;
  const lacksOutputs = (cluster: Cluster) =>
    readersOf(cluster.name).some(({ via, reader, upstream }) => {
      if (via !== "varsFrom" || upstream.isTornDown || matchesTip(reader.cluster)) return false;
      const isRecorded = Object.hasOwn(snapshot.cluster(cluster.name)?.outputs ?? {}, upstream.stage);
      return !isRecorded && matchesTip(cluster.name) && runApart(policy, cluster, specOf(reader.cluster));
    });
  const names = graph.clusters.filter((one) => unlessThrown(() => lacksOutputs(one))).map(({ name }) => name);
  if (names.length === 0) return false;
  await updateClusters(ledger, `Ask for the outputs of ${names.join(", ")}`, names, (record) =>
    stateOf(record) === "converged" && !record.reservation ? markDue(record) : undefined,
  );
  return true;
}
