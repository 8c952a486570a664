import { memoize, memoizeAsyncFunction } from "../lib/memoize.ts";
import { unlessThrown } from "../lib/unless-thrown.ts";
import { Problem } from "../model/problem.ts";
import { commitHolding, decodeIndex, INDEX_PATH, type PrunedIndex } from "./pruned-index.ts";
import { THREADS, type LedgerFiles } from "./schema.ts";

/** Gives the files of a commit in the ledger's log. Nothing when the remote no longer has it. */
export type FetchFromLog = (commit: string) => Promise<LedgerFiles | undefined>;

/** Finds a thread's record, at the tip or in the log. One serves all the snapshots of a process. */
export class PrunedThreads {
  /** The threads that this process has asked about. Another run may prune any of them at any time. */
  readonly followed = new Set<number>();
  private readonly fetched = new Map<string, LedgerFiles | undefined>();
  private readonly indexes = new WeakMap<LedgerFiles, PrunedIndex>();
  private readonly fetch: (commit: string) => Promise<void>;

  constructor(fetchFromLog: FetchFromLog = () => Promise.resolve(undefined)) {
    this.fetch = memoizeAsyncFunction(
      async (commit: string) => void this.fetched.set(commit, await fetchFromLog(commit)),
    );
  }

  indexOf(files: LedgerFiles): PrunedIndex {
    return memoize(this.indexes, files, () => decodeIndex(files.text(INDEX_PATH), files.location));
  }

  /** Nothing only when the thread never had a record. One that is out of reach throws: it may have a hold. */
  textOf(tip: LedgerFiles, number: number): string | undefined {
    this.followed.add(number);
    const { text, stoppedAt } = this.trace(tip, number);
    if (stoppedAt === undefined) return text;
    if (!this.fetched.has(stoppedAt))
      throw new Problem({
        what: `The record of #${number} left the ledger's tip during this run.`,
        fix: "Run it again.",
      });
    throw new Problem({
      what: `The record of #${number} is in the commit ${stoppedAt}, which the ledger ${tip.location} no longer has.`,
      fix: `Restore the branch's history. To do without that commit's records, take it out of ${INDEX_PATH}.`,
    });
  }

  /** The files at any commit of the log, which is fetched once. */
  async filesAt(commit: string): Promise<LedgerFiles | undefined> {
    await this.fetch(commit);
    return this.fetched.get(commit);
  }

  /** Fetches what the followed threads need. False when nothing was missing. */
  async fetchFollowed(tip: LedgerFiles): Promise<boolean> {
    // A damaged index stops only what reads a thread.
    const stops = [...this.followed].flatMap((number) => unlessThrown(() => this.trace(tip, number))?.stoppedAt ?? []);
    const missing = stops.find((commit) => !this.fetched.has(commit));
    if (missing === undefined) return false;
    await this.fetch(missing);
    await this.fetchFollowed(tip);
    return true;
  }

  private trace(tip: LedgerFiles, number: number): { text?: string; stoppedAt?: string } {
    for (let files = tip; ;) {
      const text = files.text(THREADS.pathOf(number));
      const commit = text === undefined ? commitHolding(this.indexOf(files), number) : undefined;
      if (commit === undefined) return { text };
      const earlier = this.fetched.get(commit);
      if (!earlier) return { stoppedAt: commit };
      files = earlier;
    }
  }
}
