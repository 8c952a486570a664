import pLimit from "p-limit";
import type { Clock } from "../model/clock.ts";
import type { ClusterRecord, Ledger, LedgerSnapshot, LedgerWrite, Lock } from "../model/ledger.ts";
import { Problem } from "../model/problem.ts";
import { newClusterRecord, startAt } from "../state/cluster.ts";
import { applyKey, retractApply } from "../state/journal.ts";
import { findArchiveSince, withArchived } from "../state/journal-archive.ts";
import { takeOver, unlock } from "../state/lock.ts";

const MAX_WAIT_MS = 15_000;

/** The right to change one cluster and its record, which one process has at a time. */
export interface ClusterLock {
  /** As it was last written, with what waits to be. */
  readonly record: ClusterRecord;
  /** Throws when the lock is no longer this process's. */
  update(message: string, change: RecordChange): Promise<void>;
  /** Leaves a transition to the next write, or makes one in a few seconds. It must do no harm when it is made twice. */
  updateSoon(message: string, transition: Transition, clock: Clock): void;
  /** Brings back from the ledger's log what was applied after `seq`, for an approval that is that old. */
  restoreJournal(seq: number): Promise<void>;
  release(message: string, change?: RecordChange): Promise<void>;
}

type Transition = (record: ClusterRecord) => ClusterRecord;

export type RecordChange = (
  record: ClusterRecord,
  snapshot: LedgerSnapshot,
) => { record: ClusterRecord; threads?: LedgerWrite["threads"]; readers?: ClusterRecord[] };

export interface LockRequest {
  name: string;
  lock: Lock;
  /** Where a cluster with no record starts. */
  since?: string;
  /** The token of a lock whose holder is known to be gone. */
  over?: string;
  /** With no record there is nothing to apply, and none is made: `NoRecord` is thrown. */
  needsRecord?: boolean;
  /** How many entries of its journal are worth archiving, in place of the default. */
  archiveBatch?: number;
}

export class NoRecord extends Error {}

/** When the cluster is locked already, gives that lock instead. */
export async function acquireLock(
  ledger: Ledger,
  { name, lock, since, over, needsRecord }: LockRequest,
): Promise<ClusterLock | Lock> {
  const record = await ledger.update<ClusterRecord | undefined>(`Lock ${name}`, (snapshot) => {
    if (needsRecord && !snapshot.cluster(name)) return { result: undefined };
    const known = snapshot.cluster(name) ?? newClusterRecord(name);
    if (known.lock && known.lock.token !== over) return { result: known };
    const locked = takeOver(startAt(known, since), lock);
    return { write: { clusters: [locked] }, result: locked };
  });
  if (!record) throw new NoRecord();
  return record.lock && record.lock.token !== lock.token ? record.lock : resumeLock(ledger, record);
}

/** For a record whose lock is already this job's. */
export function resumeLock(ledger: Ledger, locked: ClusterRecord): ClusterLock {
  const { name, lock } = locked;
  const oneAtATime = pLimit(1);
  let confirmed = locked;
  /** Transitions made during an apply, such as recording its result, whose write failed. */
  let unwritten: RecordChange[] = [];
  let waiting: { message: string; transition: Transition; cancelTimer: () => void }[] = [];
  const withWaiting = (record: ClusterRecord, all = waiting) =>
    all.reduce((one, { transition }) => transition(one), record);

  /** Repairs what a failed write left, which would otherwise read as a hard kill. */
  const repair = (known: ClusterRecord, snapshot: LedgerSnapshot): ClusterRecord => {
    if (!known.inFlight) return known;
    // An apply starts only once the write of `inFlight` is confirmed, so this one never did.
    if (applyKey(known) !== applyKey(confirmed)) return retractApply(known);
    return unwritten.reduce((record, earlier) => earlier(record, snapshot).record, known);
  };
  const write = async (message: string, change: RecordChange): Promise<void> => {
    const carried = waiting;
    for (const { cancelTimer } of carried) cancelTimer();
    const others = carried.map((one) => one.message).filter((one) => one !== message);
    try {
      confirmed = await ledger.update([message, ...others].join("\n\n"), (snapshot) => {
        const known = snapshot.cluster(name);
        if (!known?.lock || known.lock.token !== lock?.token) throw lostLock(name);
        const { record, threads, readers = [] } = change(withWaiting(repair(known, snapshot), carried), snapshot);
        return { write: { clusters: [record, ...readers], threads }, result: record };
      });
      unwritten = [];
      waiting = waiting.slice(carried.length);
    } catch (error) {
      if (withWaiting(confirmed).inFlight) unwritten.push(change);
      throw error;
    }
  };
  const update = (message: string, change: RecordChange) => oneAtATime(() => write(message, change));
  return {
    get record() {
      return withWaiting(confirmed);
    },
    update,
    updateSoon(message, transition, clock) {
      // If this write fails, the next one carries the transition.
      const flush = () => void update(message, (record) => ({ record })).catch(() => undefined);
      waiting = [...waiting, { message, transition, cancelTimer: clock.after(MAX_WAIT_MS, flush) }];
    },
    async restoreJournal(seq) {
      const log = findArchiveSince(confirmed, seq) && (await ledger.read(Infinity)).log;
      if (!log) return;
      const parts: ClusterRecord[] = [];
      const restore = (record: ClusterRecord) => parts.reduce(withArchived, record);
      for (let next; (next = findArchiveSince(restore(confirmed), seq));) parts.push(await log.fetchArchive(next));
      const { commit } = confirmed.archive ?? {};
      await update(`Restore the older journal of ${name}`, (record) => ({
        record: record.archive?.commit === commit ? restore(record) : record,
      }));
    },
    release: (message, change = (record) => ({ record })) =>
      update(message, (known, snapshot) => {
        const { record, threads } = change(known, snapshot);
        return { record: unlock(record), threads };
      }),
  };
}

function lostLock(name: string): Problem {
  return new Problem({
    what: `This run no longer holds the lock on ${name}, so it stopped. The ledger was deleted, rewritten or unlocked.`,
    fix: "Restore the branch slipway/ledger if it is gone, and run the workflow again.",
  });
}
