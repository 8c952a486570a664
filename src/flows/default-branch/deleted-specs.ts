import type { Cluster } from "../../model/cluster.ts";
import type { LedgerSnapshot } from "../../model/ledger.ts";
import type { Finding } from "../../model/problem.ts";
import { namesOf } from "../../spec/rules.ts";
import { closeRetired } from "../../state/cluster.ts";
import { wasEverApplied } from "../../state/status.ts";
import { fetchTip, type ActionContext } from "../action-context.ts";
import { HOW_TO_REMOVE } from "../pull-request/orphans.ts";
import { updateClusters } from "../update-clusters.ts";

/** The ledger was read after the tip, so it may know a cluster that a newer commit has added or renamed. */
export async function mayLackSpecs(
  context: ActionContext,
  clusters: Cluster[],
  tip: string,
  snapshot: LedgerSnapshot,
): Promise<boolean> {
  const specified = new Set(clusters.flatMap(namesOf));
  return snapshot.clusterNames().some((name) => !specified.has(name)) && (await fetchTip(context)) !== tip;
}

/** Closes the records of retired clusters whose spec is gone. Gives a finding for each other record that has no spec. */
export async function checkDeletedSpecs(
  { ledger }: ActionContext,
  clusters: Cluster[],
  snapshot: LedgerSnapshot,
): Promise<Finding[]> {
  const specified = new Set(clusters.flatMap(namesOf));
  const withoutSpec = snapshot
    .clusterNames()
    .flatMap((name) => (specified.has(name) ? [] : (snapshot.cluster(name) ?? [])))
    .filter(({ reservation }) => !reservation);
  const toClose = withoutSpec.filter(({ retired, converged }) => retired && converged).map(({ name }) => name);
  if (toClose.length > 0) {
    await updateClusters(ledger, `Close the record of ${toClose.join(", ")}`, toClose, (record) =>
      record.retired && !record.lock ? closeRetired(record) : undefined,
    );
  }
  return withoutSpec
    .filter((record) => wasEverApplied(record) && !record.retired)
    .map(({ name }) => ({
      what: `The ledger knows the cluster ${name}, but its spec is gone.`,
      fix: `Restore the spec. ${HOW_TO_REMOVE}`,
    }));
}
