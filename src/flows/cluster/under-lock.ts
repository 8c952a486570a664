import { acquireLock, type ClusterLock, type LockRequest } from "../../apply/cluster-lock.ts";
import { unlessThrown } from "../../lib/unless-thrown.ts";
import type { Cluster } from "../../model/cluster.ts";
import type { ClusterRecord, Ledger, LedgerSnapshot } from "../../model/ledger.ts";
import type { LockHolder } from "../../model/lock-holder.ts";
import type { ReservationEnd } from "../../model/reservation.ts";
import { hasConverged, hasSucceeded } from "../../model/result.ts";
import { replacementsFor, type ThreadRecord } from "../../model/thread.ts";
import { namesOf } from "../../spec/rules.ts";
import { renameCluster } from "../../state/cluster.ts";
import { finishApply, type ApplyEnding } from "../../state/finish-apply.ts";
import { renameInFreezes } from "../../state/freezes.ts";
import { addToHistory } from "../../state/history.ts";
import { findFormerRecord } from "../../state/identity.ts";
import { archiveJournal } from "../../state/journal-archive.ts";
import { askToUpdatePulls, endReservation } from "../../state/reservation.ts";
import { completeRequests, requestPlan, spendEmergencies } from "../../state/thread.ts";
import { needsNewPlan } from "../approval-request/build-request.ts";

/* The one path for lock, record and unlock: the action, its post step and the CLI all take it. */

/** Gives `undefined` when there turns out to be nothing to apply. */
type LockedWork<Ending> = (clusterLock: ClusterLock) => Promise<Ending>;

/** Takes the cluster's lock and does `work`, unless somebody else holds it. */
export async function withClusterLock<Ending extends ApplyEnding | undefined>(
  ledger: Ledger,
  request: LockRequest,
  work: LockedWork<Ending>,
): Promise<{ lockedBy: LockHolder } | { ending: Ending; record: ClusterRecord }> {
  const taken = await acquireLock(ledger, request);
  if ("holder" in taken) return { lockedBy: taken.holder };
  const ending = await workAndUnlock(taken, work, request.archiveBatch);
  return { ending, record: taken.record };
}

/** Does `work` under a lock that is held already. How it ended is recorded in the same write that unlocks. */
export async function workAndUnlock<Ending extends ApplyEnding | undefined>(
  clusterLock: ClusterLock,
  work: LockedWork<Ending>,
  archiveBatch?: number,
): Promise<Ending> {
  const { name, seq } = clusterLock.record;
  try {
    const ending = await work(clusterLock);
    if (!ending) {
      await clusterLock.release(`Unlock ${name}`);
      return ending;
    }
    const { result, target, threads = [], targetApply } = ending;
    await clusterLock.release(`Unlock ${name}: ${result.postponed?.why ?? result.result}`, (record, snapshot) => {
      const served = targetApply ? threads.flatMap((number) => snapshot.thread(number) ?? []) : [];
      const [ended, { log }] = [addToHistory(finishApply(record, ending), ending, seq), snapshot];
      const finished =
        log && target && hasConverged(result) && ended.history !== record.history
          ? archiveJournal(ended, { log, names: namesOf(target.cluster), batch: archiveBatch })
          : ended;
      // An apply that stays due, as after a cancellation, is resumed under the same emergency.
      const isOver = hasSucceeded(result) || finished.parked !== undefined;
      const done = served
        .map((thread) => completeRequests(thread, result))
        .map((thread) => (isOver ? spendEmergencies(thread, result, targetApply?.emergencies) : thread));
      const replanned = findHolderToPlan(done, ending);
      return {
        record: replanned ? askToUpdatePulls(finished) : finished,
        threads: [
          ...done.map((one) => (one.number === replanned?.number ? replanned : one)),
          ...replanOpenIssue(finished, ending, snapshot),
        ],
      };
    });
    return ending;
  } catch (error) {
    // The error is not the cluster's doing, so it stays due. If this fails too, the post step or a later run unlocks.
    if (clusterLock.record.lock) await clusterLock.release(`Unlock ${name}`).catch(() => undefined);
    throw error;
  }
}

/** What the apply of an open pull request has stopped for is shown in a new plan there. */
function findHolderToPlan(threads: ThreadRecord[], { result, target, targetApply }: ApplyEnding) {
  const thread = threads.find(({ number }) => number === targetApply?.reservation?.pull);
  if (!thread || !target || result.preview?.teardown || !needsNewPlan(result.blockers)) return undefined;
  return requestPlan(thread, { at: target.at, clusters: [result.name], upgrade: false }, {});
}

/** An issue that still asks for a replacement shows a plan from before this apply. */
function replanOpenIssue({ name, issue }: ClusterRecord, { result, target }: ApplyEnding, snapshot: LedgerSnapshot) {
  const thread = hasConverged(result) && issue !== undefined ? snapshot.thread(issue) : undefined;
  if (!thread || !target || replacementsFor(thread, name).length === 0) return [];
  return [requestPlan(thread, { at: target.at, clusters: [name], upgrade: false }, {})];
}

/** Moves a renamed cluster's record to its new name. A lock keeps it where it is, and then its holder is given. */
export async function carryOutRename(
  ledger: Ledger,
  cluster: Cluster,
  end?: ReservationEnd,
): Promise<LockHolder | undefined> {
  return ledger.update(`Rename ${cluster.renamedFrom} to ${cluster.name}`, (snapshot) => {
    const found = findFormerRecord(cluster, snapshot);
    // A reservation is of the old name, so the rename waits for its end.
    const former = found && end ? endReservation(found, end) : found;
    if (!former || former.lock || former.reservation) return { result: former?.lock?.holder };
    const write = { clusters: [renameCluster(former, cluster.name)], forget: [former.name] };
    // A damaged record of freezes must not stop `--break-glass`.
    const known = unlessThrown(() => snapshot.freezes());
    const freezes = known?.freezes.length ? renameInFreezes(known, former.name, cluster.name) : undefined;
    return { write: { ...write, ...(freezes && { freezes }) }, result: undefined };
  });
}
