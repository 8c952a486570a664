import { findEdits } from "../../inputs/edits.ts";
import { basisOf, readInputs } from "../../inputs/read-inputs.ts";
import type { PlanMetadata } from "../../model/plan-record.ts";
import type { PlanData } from "../../model/plan.ts";
import type { ActionContext } from "../action-context.ts";
import { threadRecord } from "../threads/review-context.ts";
import type { NextRevision } from "../work.ts";

/** A plan may have read files that were not known to be inputs when it was routed. The edits to those count as well. */
export async function bindObserved<Parts extends PlanData & PlanMetadata>(
  { repo, ledger }: ActionContext,
  { threadRef, revision: { head } }: NextRevision,
  parts: Parts,
): Promise<Parts> {
  if (!parts.observation?.learnt.length) return parts;
  const base = threadRef.policyAt;
  const merged = await repo.merge(base, head);
  if (!("commit" in merged)) return parts;
  const [tree, snapshot] = await Promise.all([repo.tree(merged.commit), ledger.read(Infinity)]);
  const { cluster } = await readInputs(tree, parts.plan.cluster);
  if (!cluster) return parts;
  const thread = threadRecord(threadRef, snapshot);
  const observed = [...new Set([...basisOf(cluster, snapshot, thread).observed, ...parts.observation.files])];
  const commits = { base, head, result: merged.commit };
  return {
    ...parts,
    inputs: (await readInputs(tree, cluster.name, { observed })).digest,
    edits: await findEdits(repo, cluster.name, commits, parts.edits, { thread, observed }),
  };
}
