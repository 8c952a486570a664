import { resultOfError } from "../../apply/converge-cluster.ts";
import { basisOf, readInputDigest } from "../../inputs/read-inputs.ts";
import type { Cluster } from "../../model/cluster.ts";
import { JUST_READ_MS, type LedgerSnapshot } from "../../model/ledger.ts";
import { reservationKey } from "../../model/reservation.ts";
import { clusterResult, type ClusterResult } from "../../model/result.ts";
import { isReservedIn } from "../../model/thread.ts";
import { waitsForReservationNote } from "../../report/reservation.ts";
import { endReservation, findOtherHolder } from "../../state/reservation.ts";
import { restorePlan } from "../../state/revisions.ts";
import type { ActionContext } from "../action-context.ts";
import { authorizePending } from "../default-branch/authorize.ts";
import { findTipChanges, type PendingChanges } from "../default-branch/pending-changes.ts";
import { fetchCommandPrefix } from "../fetch-policy.ts";
import { commentOnce } from "../threads/comment-once.ts";
import { processCommandsIfStale } from "../threads/process-commands.ts";
import { threadRecord } from "../threads/review-context.ts";
import { updateClusters } from "../update-clusters.ts";

/**
 * What was merged since a cluster was reserved waits. Each such pull request is told once, and an emergency on one of
 * them ends the reservation. Gives a result for each cluster with such a wait, and nothing if none is reserved.
 */
export async function postponeMergesWhileReserved(
  context: ActionContext,
  clusters: Cluster[],
  tip: string,
  snapshot: LedgerSnapshot,
): Promise<ClusterResult[] | undefined> {
  const reserved = clusters.filter(({ name }) => findOtherHolder(snapshot, [name]) !== undefined);
  const results: (ClusterResult | undefined)[] = [];
  for (const cluster of reserved)
    results.push(
      await postponeMerges(context, cluster, tip, snapshot).catch((error: unknown) =>
        resultOfError(cluster.name, error),
      ),
    );
  return reserved.length > 0 ? results.filter((one) => one !== undefined) : undefined;
}

async function postponeMerges(
  context: ActionContext,
  cluster: Cluster,
  tip: string,
  snapshot: LedgerSnapshot,
): Promise<ClusterResult | undefined> {
  const { repo, ledger, forge } = context;
  const { name } = cluster;
  const reservation = snapshot.cluster(name)?.reservation;
  if (!reservation || reservation.ending || !(await repo.fetchCommit(reservation.base))) return undefined;
  const digestAt = (commit: string) => readInputDigest(repo, commit, name, basisOf(cluster, snapshot));
  if ((await digestAt(reservation.base)) === (await digestAt(tip))) return undefined;

  const pending = await findTipChanges(context, cluster, tip, snapshot);
  const behind: number[] = [];
  for (const { threadRef } of pending.pulls) {
    const isIncluded =
      threadRef.policyAt !== reservation.base && (await repo.isAncestor(threadRef.policyAt, reservation.base));
    if (isIncluded || threadRef.number === reservation.pull) continue;
    behind.push(threadRef.number);
    await processCommandsIfStale(context, threadRef, tip);
  }
  const now = await ledger.read(JUST_READ_MS);
  if (!now.cluster(name)?.reservation) return undefined;
  const { emergencies } = await authorizePending(context, pending, now);
  const emergency = emergencies.find(({ thread }) => behind.includes(thread));
  if (emergency) {
    const { by, at, thread } = emergency;
    await updateClusters(ledger, `End the reservation of ${name} for the emergency on #${thread}`, [name], (record) =>
      reservationKey(record.reservation) === reservationKey(reservation)
        ? endReservation(record, { why: "emergency", by, at })
        : undefined,
    );
    return undefined;
  }
  const { pull } = reservation;
  const note = waitsForReservationNote(name, pull, await fetchCommandPrefix(context, tip));
  for (const number of behind) await commentOnce(forge, number, `reserved ${encodeURIComponent(name)} ${pull}`, note);
  return clusterResult(name, "postponed", { postponed: { why: "reserved", pull } });
}

/** Their wait is over, so their comments show again what was approved. */
export async function restoreHiddenPlans(
  { ledger }: ActionContext,
  { cluster: { name }, pulls }: PendingChanges,
  snapshot: LedgerSnapshot,
): Promise<void> {
  const hidden = pulls.filter(({ threadRef }) =>
    isReservedIn(snapshot.thread(threadRef.number)?.revisions.at(-1), name),
  );
  if (hidden.length === 0) return;
  await ledger.update(`Show the plans of ${name} again`, (now) => {
    const threads = hidden.map(({ threadRef, edits }) =>
      restorePlan(threadRecord(threadRef, now), name, edits.token, threadRef.mergedAt),
    );
    return { write: { threads }, result: undefined };
  });
}
