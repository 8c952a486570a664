import { threadsOfLog } from "../gate/apply-log.ts";
import { clusterStatus } from "../gate/cluster-status.ts";
import { readInputs, storedBasis } from "../inputs/read-inputs.ts";
import type { ClusterStatus } from "../model/cluster-status.ts";
import type { LedgerSnapshot } from "../model/ledger.ts";
import { findingsOf, type Finding } from "../model/problem.ts";
import type { Tree } from "../model/repo.ts";
import { readClusters } from "../spec/discover.ts";
import { readGovernance } from "../spec/governance.ts";
import { namesOf } from "../spec/rules.ts";
import { findRecord } from "../state/identity.ts";
import { wasEverApplied } from "../state/status.ts";

/** Each cluster's status, from the ledger and `tree`. No engine runs, and a bad file affects only its own cluster. */
export async function readStatus(
  tree: Tree,
  snapshot: LedgerSnapshot,
  { now, isTip }: { now: number; isTip: boolean },
): Promise<{ clusters: ClusterStatus[]; findings: Finding[] }> {
  const [specs, { governance }] = await Promise.all([readClusters(tree), readGovernance(tree)]);
  const specified = new Set(specs.clusters.flatMap(namesOf));
  const findings = [...specs.findings];
  const clusters: ClusterStatus[] = [];
  const others = snapshot.clusterNames().flatMap((name) => (specified.has(name) ? [] : { name, after: [] }));
  for (const cluster of [...specs.clusters, ...others]) {
    const { name } = cluster;
    try {
      const record = findRecord(cluster, snapshot);
      const hasSpec = specified.has(name);
      const isGone = record && (record.retired ?? (!wasEverApplied(record) && !record.parked && !record.lock));
      if (!hasSpec && isGone && !record.reservation) continue;
      const inputs = hasSpec ? (await readInputs(tree, name, storedBasis(record))).digest : undefined;
      for (const number of record ? threadsOfLog(record, 1) : []) await snapshot.recall(number);
      const subject = { name, names: namesOf({ ...cluster, previewOf: record?.preview }), record, inputs };
      const after = cluster.after.length > 0 ? { after: cluster.after } : {};
      clusters.push({ ...clusterStatus(subject, { snapshot, governance, now, isTip }), ...after });
    } catch (error) {
      clusters.push({ name, state: "unreadable", threads: [] });
      findings.push(...findingsOf(error));
    }
  }
  return { clusters, findings };
}
