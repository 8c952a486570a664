import type { ClusterRecord, Decide, Ledger } from "../model/ledger.ts";

/** Puts the named clusters that have a record through a transition, in one write. `undefined` leaves a record as it is. */
export function updateClusters(
  ledger: Ledger,
  message: string,
  names: string[],
  transition: (record: ClusterRecord) => ClusterRecord | undefined,
): Promise<void> {
  return ledger.update(message, changeClusters(names, transition));
}

export function changeClusters(
  names: string[],
  transition: (record: ClusterRecord) => ClusterRecord | undefined,
): Decide<void> {
  return (snapshot) => {
    const records = names.flatMap((name) => snapshot.cluster(name) ?? []);
    return { write: { clusters: records.flatMap((record) => transition(record) ?? []) }, result: undefined };
  };
}
