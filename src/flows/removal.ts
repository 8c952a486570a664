import type { Cluster, Stage } from "../model/cluster.ts";
import { canonical } from "../model/digest.ts";
import type { Books, ClusterRecord } from "../model/ledger.ts";
import type { Finding } from "../model/problem.ts";
import type { Tree } from "../model/repo.ts";
import { isSettled } from "../plan/due.ts";
import { inputsAt } from "../plan/edits.ts";
import { recordOf } from "../plan/known.ts";
import { presenceOf } from "../plan/order.ts";
import { readClusters } from "../spec/discover.ts";
import type { Hub } from "./hub.ts";

const HOW =
  "First merge `state: absent`, which tears it down, or `state: abandoned`, which leaves it running. Delete it once that is applied.";

/** What a change would orphan by deleting specs or stages, among the clusters that it `affects`. */
export async function orphansOf(before: Tree, after: Tree, affects: string[], books: Books): Promise<Finding[]> {
  const { clusters, broken } = await readClusters(after);
  const heirs = new Map(clusters.flatMap((one) => [[one.renamedFrom, one] as const, [one.name, one] as const]));
  const findings: Finding[] = [];
  for (const name of affects) {
    const { cluster: old, digest } = await inputsAt(before, name);
    if (!old || broken.includes(old.file)) continue;
    const record = recordOf(old, books);
    const heir = heirs.get(name);
    const lost = old.stages.filter((stage) => !heir?.stages.some((one) => isSame(one, stage)));
    const released = (stage: Stage) => presenceOf(old, stage) !== "present" && (!record || isSettled(record, digest));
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
export async function unnamedRecords({ ledger }: Hub, clusters: Cluster[], books: Books): Promise<Finding[]> {
  const named = new Set(clusters.flatMap(({ name, renamedFrom }) => [name, renamedFrom]));
  const unnamed = books.clusterNames().flatMap((name) => (named.has(name) ? [] : (books.cluster(name) ?? [])));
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
