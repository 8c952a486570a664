import pLimit from "p-limit";
import type { ClusterRecord, Ledger, LedgerSnapshot, LedgerWrite, Lock } from "../model/ledger.ts";
import { Problem } from "../model/problem.ts";
import { newClusterRecord, startAt } from "../state/cluster.ts";
import { retractApply } from "../state/journal.ts";
import { takeOver, unlock } from "../state/lock.ts";

/** The right to change one cluster and its record, which one process has at a time. */
export interface ClusterLock {
  /** As it was last written. */
  readonly record: ClusterRecord;
  /** Throws when the lock is no longer this process's. */
  update(message: string, change: RecordChange): Promise<void>;
  release(message: string, change?: RecordChange): Promise<void>;
}

export type RecordChange = (
  record: ClusterRecord,
  snapshot: LedgerSnapshot,
) => { record: ClusterRecord; threads?: LedgerWrite["threads"] };

export interface LockRequest {
  name: string;
  lock: Lock;
  /** Where a cluster with no record starts. */
  since?: string;
  /** The token of a lock whose holder is known to be gone. */
  over?: string;
}

/** When the cluster is locked already, gives that lock instead. */
export async function acquireLock(
  ledger: Ledger,
  { name, lock, since, over }: LockRequest,
): Promise<ClusterLock | Lock> {
  const record = await ledger.update(`Lock ${name}`, (snapshot) => {
    const known = snapshot.cluster(name) ?? newClusterRecord(name);
    if (known.lock && known.lock.token !== over) return { result: known };
    const locked = takeOver(startAt(known, since), lock);
    return { write: { clusters: [locked] }, result: locked };
  });
  return record.lock && record.lock.token !== lock.token ? record.lock : resumeLock(ledger, record);
}

/** For a record whose lock is already this job's. */
export function resumeLock(ledger: Ledger, locked: ClusterRecord): ClusterLock {
  const { name, lock } = locked;
  const oneAtATime = pLimit(1);
  let current = locked;
  /** Transitions made during an apply, such as recording its result, whose write failed. */
  let unwritten: RecordChange[] = [];

  /** Repairs what a failed write left, which would otherwise read as a hard kill. */
  const repair = (known: ClusterRecord, snapshot: LedgerSnapshot): ClusterRecord => {
    if (!known.inFlight) return known;
    // An apply starts only once the write of `inFlight` is confirmed, so this one never did.
    if (!current.inFlight) return retractApply(known);
    return unwritten.reduce((record, earlier) => earlier(record, snapshot).record, known);
  };
  const write = async (message: string, change: RecordChange): Promise<void> => {
    try {
      current = await ledger.update(message, (snapshot) => {
        const known = snapshot.cluster(name);
        if (!known?.lock || known.lock.token !== lock?.token) throw lostLock(name);
        const { record, threads } = change(repair(known, snapshot), snapshot);
        return { write: { clusters: [record], threads }, result: record };
      });
      unwritten = [];
    } catch (error) {
      if (current.inFlight) unwritten.push(change);
      throw error;
    }
  };
  const update = (message: string, change: RecordChange) => oneAtATime(() => write(message, change));
  return {
    get record() {
      return current;
    },
    update,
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
