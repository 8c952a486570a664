import type { WaitFacts } from "../../gate/waits.ts";
import { basisOf, readInputDigest } from "../../inputs/read-inputs.ts";
import type { LedgerSnapshot } from "../../model/ledger.ts";
import { planFor } from "../../model/thread.ts";
import { isConverged } from "../../state/status.ts";
import type { ActionContext } from "../action-context.ts";
import { hasCaughtUp } from "../reservation/target.ts";
import type { PendingChanges } from "./pending-changes.ts";

/** The clusters of the written `after` that the unapplied commits affected too, and since when each has run the tip. */
export async function findSoakClusters(
  { repo, origins }: ActionContext,
  { cluster, tip, target, inputs, since, pulls, carried }: PendingChanges,
  snapshot: LedgerSnapshot,
): Promise<WaitFacts["soaksIn"]> {
  // What was reverted before it got here leaves nothing to soak.
  if (isConverged(snapshot.cluster(cluster.name), inputs)) return [];
  const { mergedPulls, directCommits, rewritten } = await origins.find(cluster.name, target.base, snapshot);
  const steps = [
    ...mergedPulls.map(({ base, result }) => ({ before: base, after: result })),
    ...directCommits.map(({ id, parents }) => ({ before: parents[0], after: id })),
    // What waited under the cluster's old name is not among its commits.
    ...(carried.length > 0 ? [{ before: since, after: target.base }] : []),
  ];
  const threads = pulls.flatMap(({ threadRef }) => snapshot.thread(threadRef.number) ?? []);
  const changedOutputs = snapshot.cluster(cluster.name)?.upstream?.map((change) => change.cluster) ?? [];
  const found: WaitFacts["soaksIn"] = [];
  for (const name of cluster.writtenAfter ?? cluster.after) {
    const digestAt = (commit: string) => readInputDigest(repo, commit, name, basisOf({ name }, snapshot));
    // A plan also shows what reaches a cluster through the outputs that it reads.
    let isAffected = rewritten || threads.some((thread) => planFor(thread, name)) || changedOutputs.includes(name);
    for (const { before, after } of steps)
      isAffected ||= before === undefined || (await digestAt(before)) !== (await digestAt(after));
    if (!isAffected) continue;
    const runsIt = await hasCaughtUp(repo, name, { tip, target }, snapshot);
    found.push({ cluster: name, since: runsIt ? snapshot.cluster(name)?.converged?.at : undefined });
  }
  return found;
}
