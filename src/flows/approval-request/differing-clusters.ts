import { readInputs, storedBasis } from "../../inputs/read-inputs.ts";
import { unlessThrown } from "../../lib/unless-thrown.ts";
import type { ClusterRecord, LedgerSnapshot } from "../../model/ledger.ts";
import type { ClusterResult } from "../../model/result.ts";
import { isOverdue } from "../../model/wait.ts";
import type { ListedCluster } from "../../report/parked.ts";
import { readClusters } from "../../spec/discover.ts";
import { namesOf } from "../../spec/rules.ts";
import { isTornDown } from "../../state/preview.ts";
import { isTargetApplied } from "../../state/reservation.ts";
import { isConverged, wasEverApplied } from "../../state/status.ts";
import { fetchTip, type ActionContext } from "../action-context.ts";

export function recordsOf(snapshot: LedgerSnapshot): ClusterRecord[] {
  return snapshot.clusterNames().flatMap((name) => unlessThrown(() => snapshot.cluster(name)) ?? []);
}

/** Those of `records` that do not match the default branch. They must have been read first, or they may be ahead of it. */
export async function findDiffering(context: ActionContext, records: ClusterRecord[]): Promise<ListedCluster[]> {
  const tree = await context.repo.tree(await fetchTip(context));
  const { clusters, broken } = await readClusters(tree);
  const specified = new Set(clusters.flatMap(namesOf));
  const differing: ListedCluster[] = [];
  for (const record of records) {
    if (isTornDown(record)) continue;
    if (record.reservation) {
      if (record.parked ?? (record.reservation.state !== "held" && !isTargetApplied(record)))
        differing.push({ record });
    } else if (specified.has(record.name)) {
      const { cluster, digest } = await readInputs(tree, record.name, storedBasis(record));
      if (record.parked || (cluster && !isConverged(record, digest))) differing.push({ record });
    } else if ((wasEverApplied(record) && !record.retired) || (record.parked && broken.length > 0))
      differing.push({ record, hasNoSpec: true });
  }
  return differing;
}

/** The run worked on it, and did not get as far as parking it. A run that holds its lock is applying it. */
export function wasLeftDue({ result, postponed, driftCheck }: ClusterResult): boolean {
  if (driftCheck || postponed?.why === "reserved" || (postponed?.why === "locked" && postponed.holder.kind === "run"))
    return false;
  // A wait needs nobody, unless it looks as if it would never end.
  if (postponed?.why === "waits") return postponed.waits.some(isOverdue);
  return result === "failed" || result === "postponed";
}
