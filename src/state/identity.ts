import { unlessThrown } from "../lib/unless-thrown.ts";
import { destroys } from "../model/change.ts";
import type { Cluster } from "../model/cluster.ts";
import type { LedgerSnapshot, ClusterRecord } from "../model/ledger.ts";
import { parsePreviewName, type PreviewRecord } from "../model/preview.ts";

/** Marks an identity as the cluster's own, which all of its Kubernetes stages share. */
export const KUBERNETES_IDENTITY = "kubernetes:";

/** What the ledger has recorded of a cluster's states, which each plan is checked against. */
export interface RecordedIdentity {
  /** By stage. An empty one means that the stage manages something, and that its state tells no more. */
  identity: Record<string, string>;
  /** Stages that were torn down. */
  gone: string[];
  /** Stages that an unfinished apply may have left with nothing. */
  emptied: string[];
  preview?: Pick<PreviewRecord, "created" | "teardown">;
}

export function recordedIdentity(record: ClusterRecord | undefined): RecordedIdentity {
  const last = record?.unfinished ? record.journal.at(-1) : undefined;
  const emptied =
    last && record?.journal.some((entry) => entry.stage === last.stage && destroys(entry)) ? [last.stage] : [];
  const preview = record?.preview && { created: record.preview.created, teardown: record.preview.teardown };
  return { identity: record?.identity ?? {}, gone: record?.gone ?? [], emptied, ...(preview && { preview }) };
}

/** Until a rename is carried out, the record is still under the old name. */
export function findRecord({ name, renamedFrom }: Pick<Cluster, "name" | "renamedFrom">, snapshot: LedgerSnapshot) {
  return snapshot.cluster(name) ?? (renamedFrom === undefined ? undefined : snapshot.cluster(renamedFrom));
}

export function clusterIdentity({ identity }: Pick<RecordedIdentity, "identity">): string | undefined {
  return Object.values(identity).find((one) => one.startsWith(KUBERNETES_IDENTITY));
}

/** The record that a renamed cluster still has under its old name. */
export function findFormerRecord(cluster: Cluster, snapshot: LedgerSnapshot): ClusterRecord | undefined {
  return snapshot.cluster(cluster.name) ? undefined : findRecord(cluster, snapshot);
}

export type RecordOfPreview = ClusterRecord & { preview: PreviewRecord };

/** A damaged record stops its own cluster alone. */
export function listPreviews(snapshot: Pick<LedgerSnapshot, "cluster" | "clusterNames">): RecordOfPreview[] {
  return snapshot
    .clusterNames()
    .filter(parsePreviewName)
    .map((name) => unlessThrown(() => snapshot.cluster(name)))
    .filter((record): record is RecordOfPreview => record?.preview !== undefined);
}
