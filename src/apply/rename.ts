import type { Cluster } from "../model/cluster.ts";
import type { LedgerSnapshot, ClusterRecord, Ledger } from "../model/ledger.ts";

/** The record that a renamed cluster still has under its old name. */
export function formerRecord({ name, renamedFrom }: Cluster, snapshot: LedgerSnapshot): ClusterRecord | undefined {
  return renamedFrom === undefined || renamedFrom === name || snapshot.cluster(name)
    ? undefined
    : snapshot.cluster(renamedFrom);
}

/** Moves the record to the new name, with its identity, journal and assets folder. A lock keeps it where it is. */
export async function carryOutRename(ledger: Ledger, cluster: Cluster): Promise<void> {
  await ledger.update(`Rename ${cluster.renamedFrom} to ${cluster.name}`, (snapshot) => {
    const old = formerRecord(cluster, snapshot);
    if (!old || old.lock) return { result: undefined };
    const record = { ...old, name: cluster.name, parked: undefined };
    return { write: { clusters: [record], forget: [old.name] }, result: undefined };
  });
}
