import { readInputs } from "../../inputs/edits.ts";
import { canonical } from "../../lib/digest.ts";
import type { Cluster, Stage } from "../../model/cluster.ts";
import type { ClusterRecord, LedgerSnapshot } from "../../model/ledger.ts";
import type { Finding } from "../../model/problem.ts";
import type { Tree } from "../../model/repo.ts";
import { desiredStateOf } from "../../model/stage-order.ts";
import { readClusters } from "../../spec/discover.ts";
import { findRecord } from "../../state/identity.ts";
import { isConverged } from "../../state/status.ts";
import type { ActionContext } from "../action-context.ts";

const HOW =
  "First merge `state: absent`, which tears it down, or `state: abandoned`, which leaves it running. Delete it once that is applied.";

/** What a change would orphan by deleting specs or stages, among the clusters that it `affects`. */
export async function findOrphans(
  before: Tree,
  after: Tree,
  affects: string[],
  snapshot: LedgerSnapshot,
): Promise<Finding[]> {
  const { clusters, broken } = await readClusters(after);
  const heirs = new Map(clusters.flatMap((one) => [[one.renamedFrom, one] as const, [one.name, one] as const]));
  const findings: Finding[] = [];
  for (const name of affects) {
    const { cluster: old, digest } = await readInputs(before, name);
    if (!old || broken.includes(old.file)) continue;
    const record = findRecord(old, snapshot);
    const heir = heirs.get(name);
    const lost = old.stages.filter((stage) => !heir?.stages.some((one) => isSame(one, stage)));
    const released = (stage: Stage) =>
      desiredStateOf(old, stage) !== "present" && (!record || isConverged(record, digest));
    const orphans = record && !wasEverApplied(record) ? [] : lost.filter((stage) => !released(stage));
    if (orphans.length === 0) continue;
    const what = heir
      ? `Deleting stage ${orphans.map((stage) => stage.name).join(" and ")} of ${name} would leave what it made with nobody to manage it.`
      : `Deleting the spec of ${name} would leave the cluster with nobody to manage it.`;
    findings.push({
      at: { file: (heir ?? old).file },
      what,
      fix: heir ? HOW : `${HOW} To rename it, add \`renamedFrom: ${name}\`.`,
    });
  }
  return findings;
}

/** A Terraform stage's state does not depend on its name, so it may be renamed. */
function isSame(now: Stage, old: Stage): boolean {
  if (now.engine.kind !== old.engine.kind) return false;
  const placeOf = ({ engine }: Stage) =>
    engine.kind === "terraform" && canonical([engine.dir, engine.workspace, engine.backendConfig]);
  return now.name === old.name || (now.engine.kind === "terraform" && placeOf(now) === placeOf(old));
}

function wasEverApplied({ converged, firstApplyAt, retired }: ClusterRecord): boolean {
  return converged !== undefined || firstApplyAt !== undefined || retired === true;
}

/**
 * Looks at the records that no spec names. One that was retired starts afresh, so that a later cluster of its name owes
 * nothing to it. Any other was deleted past the gate, and is given back.
 */
export async function unnamedRecords(
  { ledger }: ActionContext,
  clusters: Cluster[],
  snapshot: LedgerSnapshot,
): Promise<Finding[]> {
  const named = new Set(clusters.flatMap(({ name, renamedFrom }) => [name, renamedFrom]));
  const unnamed = snapshot.clusterNames().flatMap((name) => (named.has(name) ? [] : (snapshot.cluster(name) ?? [])));
  const closed = unnamed.filter(({ retired, converged }) => retired && converged).map(({ name }) => name);
  if (closed.length > 0) {
    await ledger.update(`Close the record of ${closed.join(", ")}`, (now) => {
      const records = closed.flatMap((name) => now.cluster(name) ?? []).filter(({ retired, lock }) => retired && !lock);
      const clusters = records.map((record) => ({
        ...record,
        converged: undefined,
        since: undefined,
        gone: undefined,
      }));
      return { write: { clusters }, result: undefined };
    });
  }
  return unnamed
    .filter((record) => wasEverApplied(record) && !record.retired)
    .map(({ name }) => ({
      what: `The ledger knows the cluster ${name}, but its spec is gone.`,
      fix: `Restore the spec. ${HOW}`,
    }));
}
