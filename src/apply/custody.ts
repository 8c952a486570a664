import pLimit from "p-limit";
import { blankRecord, type Books, type ClusterRecord, type Ledger, type Lock, type Write } from "../model/ledger.ts";
import { Problem } from "../model/problem.ts";

/** The right to change one cluster and its record, which one process has at a time. */
export interface Custody {
  /** As it was last written. */
  readonly record: ClusterRecord;
  /** Throws when the lock is no longer this process's. */
  update(message: string, change: Edit): Promise<void>;
  release(message: string, change?: Edit): Promise<void>;
}

export type Edit = (record: ClusterRecord, books: Books) => { record: ClusterRecord; threads?: Write["threads"] };

export interface Claim {
  name: string;
  lock: Lock;
  /** Where a cluster with no record starts. */
  since?: string;
  /** The token of a lock whose holder is known to be gone. */
  over?: string;
}

/** Gives the lock of whoever has it, when it is not free. */
export async function takeCustody(ledger: Ledger, { name, lock, since, over }: Claim): Promise<Custody | Lock> {
  const record = await ledger.update(`Lock ${name}`, (books) => {
    const known = books.cluster(name) ?? blankRecord(name);
    if (known.lock && known.lock.token !== over) return { result: known };
    const locked = { ...known, since: known.since ?? since, lock };
    return { write: { clusters: [locked] }, result: locked };
  });
  return record.lock && record.lock.token !== lock.token ? record.lock : custodyOf(ledger, record);
}

/** For a record whose lock is already this job's. */
export function custodyOf(ledger: Ledger, locked: ClusterRecord): Custody {
  const { name, lock } = locked;
  const inTurn = pLimit(1);
  let current = locked;
  /** Edits made during an apply, its result above all, whose write failed. */
  let owed: Edit[] = [];

  /** Mends what a failed write left, which would otherwise read as a hard kill. */
  const mended = (known: ClusterRecord, books: Books): ClusterRecord => {
    if (!known.inFlight) return known;
    // An apply starts only once its note is confirmed, so this one never did.
    if (!current.inFlight) return { ...known, inFlight: undefined };
    return owed.reduce((record, edit) => edit(record, books).record, known);
  };
  const write = async (message: string, change: Edit): Promise<void> => {
    try {
      current = await ledger.update(message, (books) => {
        const known = books.cluster(name);
        if (!known?.lock || known.lock.token !== lock?.token) throw lost(name);
        const { record, threads } = change(mended(known, books), books);
        return { write: { clusters: [record], threads }, result: record };
      });
      owed = [];
    } catch (error) {
      if (current.inFlight) owed.push(change);
      throw error;
    }
  };
  const update = (message: string, change: Edit) => inTurn(() => write(message, change));
  return {
    get record() {
      return current;
    },
    update,
    release: (message, change = (record) => ({ record })) =>
      update(message, (known, books) => {
        const { record, threads } = change(known, books);
        return { record: { ...record, lock: undefined }, threads };
      }),
  };
}

function lost(name: string): Problem {
  return new Problem({
    what: `This run no longer holds the lock on ${name}, so it stopped. The ledger was deleted, rewritten or unlocked.`,
    fix: "Restore the branch slipway/ledger if it is gone, and run the workflow again.",
  });
}
