import type { ClusterRecord, LedgerSnapshot } from "../../model/ledger.ts";
import { followRewrite, unpark } from "../../state/cluster.ts";
import { isConverged } from "../../state/status.ts";
import type { ActionContext } from "../action-context.ts";
import { updateClusters } from "../update-clusters.ts";
import type { PendingChanges } from "./pending-changes.ts";

/** A force-push that leaves a cluster's inputs as they were applied needs no approval. */
export async function acceptHarmlessRewrite(
  { repo, ledger, push }: ActionContext,
  seen: ClusterRecord,
  tip: string,
): Promise<void> {
  const { name, since, converged, issue } = seen;
  // An open issue may be about a force-push that `--break-glass` has applied since.
  if (since === undefined || seen.reservation || !(push?.forced || issue !== undefined)) return;
  if ((await repo.fetchCommit(since)) && (await repo.isAncestor(since, tip))) return;
  await updateClusters(ledger, `Follow the rewritten history of ${name}`, [name], (record) => {
    const isUnchanged = record.since === since && record.converged?.inputs === converged?.inputs && !record.lock;
    return isUnchanged ? followRewrite(record, tip) : undefined;
  });
}

/** The run for a harmless force-push was dropped. Once an apply has begun, the history would no longer show where. */
export async function recordFollowedRewrite(
  { ledger }: ActionContext,
  { since, inputs }: PendingChanges,
  seen: ClusterRecord | undefined,
): Promise<void> {
  if (seen?.since === undefined || since === undefined || since === seen.since) return;
  if (isConverged(seen, inputs)) return;
  await updateClusters(ledger, `Follow the rewritten history of ${seen.name}`, [seen.name], (record) =>
    record.since === seen.since && !record.lock && !record.unfinished ? followRewrite(record, since) : undefined,
  );
}

/** A cluster that failed with no thread, as after `--break-glass`, takes no command. So each sweep tries it again. */
export async function resumeWithoutThread({ ledger }: ActionContext, seen: ClusterRecord | undefined): Promise<void> {
  const hasNoThread = ({ parked, lock, threads, issue }: ClusterRecord) =>
    parked?.why === "failed" && !lock && threads.length === 0 && issue === undefined;
  if (!seen || !hasNoThread(seen)) return;
  await updateClusters(ledger, `Resume ${seen.name}, which has no thread`, [seen.name], (record) =>
    hasNoThread(record) ? unpark(record) : undefined,
  );
}

/**
 * A cluster's inputs are the same, but other threads answer for them now. GitHub has named the pull request of a merge
 * that was taken for a direct push, or a force-push has taken away the pull request that the cluster was parked on.
 */
export async function resumeForOtherThreads(
  { ledger }: ActionContext,
  { cluster: { name }, pulls, issue }: PendingChanges,
  snapshot: LedgerSnapshot,
) {
  const waitsOnOthers = (record?: ClusterRecord) => {
    if (!record?.parked || record.lock || record.reservation) return false;
    // Drift or a replacement: new inputs make it due anyway, and if they are reverted the issue must still resume it.
    if (isConverged(record, record.parked.inputs)) return false;
    if (record.issue === undefined) return issue.cause !== undefined && !record.needsUnlock;
    return pulls.some(({ threadRef }) => !record.threads.includes(threadRef.number));
  };
  if (!waitsOnOthers(snapshot.cluster(name))) return;
  await updateClusters(ledger, `Resume ${name}, for which other threads answer now`, [name], (record) =>
    waitsOnOthers(record) ? unpark(record) : undefined,
  );
}
