import { destroys } from "../model/change.ts";
import type { Cluster } from "../model/cluster.ts";
import type { Books, ClusterRecord } from "../model/ledger.ts";

/** Marks an identity as the cluster's own, which all of its Kubernetes stages share. */
export const KUBERNETES = "kubernetes:";

/** What the ledger knows of a cluster that bears on planning it. */
export interface Known {
  /** By stage. An empty one means that the stage manages something, and that its state tells no more. */
  identity: Record<string, string>;
  /** Stages that were torn down. */
  gone: string[];
  /** Stages that an unfinished apply may have left with nothing. */
  emptied: string[];
}

export function knownOf(record: ClusterRecord | undefined): Known {
  const last = record?.unfinished ? record.journal.at(-1) : undefined;
  const emptied =
    last && record?.journal.some((entry) => entry.stage === last.stage && destroys(entry)) ? [last.stage] : [];
  return { identity: record?.identity ?? {}, gone: record?.gone ?? [], emptied };
}

/** Until a rename is carried out, the record is still under the old name. */
export function recordOf({ name, renamedFrom }: Pick<Cluster, "name" | "renamedFrom">, books: Books) {
  return books.cluster(name) ?? (renamedFrom === undefined ? undefined : books.cluster(renamedFrom));
}

export function clusterIdentity({ identity }: Pick<Known, "identity">): string | undefined {
  return Object.values(identity).find((one) => one.startsWith(KUBERNETES));
}
