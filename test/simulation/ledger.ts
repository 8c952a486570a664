import { batchedLedger } from "../../src/ledger/batched.ts";
import { PrunedThreads } from "../../src/ledger/pruned-threads.ts";
import type { LedgerFiles } from "../../src/ledger/schema.ts";
import { decideOn, openSnapshot, filesToWrite, type StoredSnapshot } from "../../src/ledger/snapshot.ts";
import { NO_FREEZES } from "../../src/model/freeze.ts";
import type { LedgerSnapshot, ClusterRecord, BatchedLedger, Lock, LedgerWrite } from "../../src/model/ledger.ts";
import type { ThreadRecord } from "../../src/model/thread.ts";
import type { Job } from "./runner.ts";

/** A safeguard that the ledger loses on purpose, to show that the checks notice. */
export type LedgerSafeguard = "lock" | "journal" | "voidBefore";

interface Storage {
  /** How many pushes there have been. */
  commits: number;
  snapshot(): LedgerSnapshot;
  write(write: LedgerWrite, decidedOn?: LedgerSnapshot): void;
  /** One process's view, which has of the log only what it has fetched. */
  connect(onFetch: () => void): {
    snapshot(): LedgerSnapshot;
    follow: BatchedLedger["follow"];
    fetchFollowed(snapshot: LedgerSnapshot): Promise<unknown>;
  };
}

/** Keeps the records as they are given, which is several times faster than the stored format. It never prunes. */
function plainStorage(): Storage {
  let clusters = new Map<string, ClusterRecord>();
  let threads = new Map<number, ThreadRecord>();
  let freezes = NO_FREEZES;
  let dashboard = {};
  let notified = { notified: [] };
  const storage: Storage = {
    commits: 0,
    connect: () => ({ snapshot: storage.snapshot, follow: () => undefined, fetchFollowed: async () => undefined }),
    snapshot() {
      const [ownClusters, ownThreads, ownFreezes] = [clusters, threads, freezes];
      const [ownDashboard, ownNotified] = [dashboard, notified];
      return {
        exists: clusters.size + threads.size > 0 || "issue" in dashboard,
        clusterNames: () => [...ownClusters.keys()].sort(),
        cluster: (name) => ownClusters.get(name),
        thread: (number) => ownThreads.get(number),
        freezes: () => ownFreezes,
        dashboard: () => ownDashboard,
        notified: () => ownNotified,
        recall: async () => undefined,
        idleThreads: () => [],
      };
    },
    write(write) {
      [clusters, threads] = [new Map(clusters), new Map(threads)];
      for (const name of write.forget ?? []) clusters.delete(name);
      for (const record of write.clusters ?? []) clusters.set(record.name, record);
      for (const record of write.threads ?? []) threads.set(record.number, record);
      freezes = write.freezes ?? freezes;
      dashboard = write.dashboard ?? dashboard;
      notified = write.notified ?? notified;
      storage.commits++;
    },
  };
  return storage;
}

/** Goes through the real format and keeps a log, so that a record which could not be stored, read back or found shows. */
function encodedStorage(): Storage {
  const log = new Map<string, LedgerFiles>();
  let texts = new Map<string, string>();
  const commitAll = (own = texts): LedgerFiles => {
    const commit = String(log.size).padStart(40, "a");
    const files = {
      exists: own.size > 0,
      commit,
      location: "in memory",
      paths: [...own.keys()],
      text: (path) => own.get(path),
    };
    log.set(commit, files);
    return files;
  };
  let tip = commitAll();
  const storage: Storage = {
    commits: 0,
    snapshot: () => openSnapshot(tip),
    write(write, snapshot = openSnapshot(tip)) {
      const edits = filesToWrite(snapshot as StoredSnapshot, write);
      if (edits.size === 0) return;
      texts = new Map(texts);
      for (const [path, text] of edits) {
        if (text === null) texts.delete(path);
        else texts.set(path, text);
      }
      tip = commitAll();
      storage.commits++;
    },
    connect(onFetch) {
      const pruned = new PrunedThreads(async (commit) => (onFetch(), log.get(commit)));
      let last: StoredSnapshot | undefined;
      return {
        snapshot: () => (last?.files === tip ? last : (last = openSnapshot(tip, pruned))),
        follow: (threads) => threads.forEach((number) => pruned.followed.add(number)),
        fetchFollowed: ({ files }: StoredSnapshot) => pruned.fetchFollowed(files),
      };
    },
  };
  return storage;
}

export class MemoryLedger {
  readonly storage: Storage;

  constructor(
    encoded: boolean,
    private readonly without?: LedgerSafeguard,
    private readonly count: (what: string) => void = () => undefined,
  ) {
    this.storage = encoded ? encodedStorage() : plainStorage();
  }

  /** An update is one step: its `decide` is pure, so running it again after a lost push comes to the same. */
  ledgerOf(job: Job): BatchedLedger {
    const { storage, without } = this;
    const connection = storage.connect(() => (this.count("pruned thread read"), job.log("ledger: fetch from the log")));
    const ownLocks = new Map<string, Lock | undefined>();
    const sabotaged = (snapshot: LedgerSnapshot): LedgerSnapshot => {
      if (!without) return snapshot;
      const lost = (name: string) => ({
        [without]: { lock: ownLocks.get(name), journal: [], voidBefore: undefined }[without],
      });
      return {
        ...snapshot,
        cluster: (name) => snapshot.cluster(name) && { ...snapshot.cluster(name)!, ...lost(name) },
      };
    };
    let last: { snapshot: LedgerSnapshot; at: number } | undefined;
    const remember = () => (last = { snapshot: connection.snapshot(), at: job.clock.now() }).snapshot;
    const commit = (message: string, snapshot: LedgerSnapshot, write: LedgerWrite | undefined) => {
      for (const record of write?.clusters ?? []) {
        ownLocks.set(record.name, record.lock);
        if (record.archive && record.archive.commit === snapshot.log?.commit) this.count("journal archived");
        job.log(`ledger: ${message} → ${describeRecord(record)}`);
      }
      if (write?.prune?.length) this.count("threads pruned");
      if (write) storage.write(write, snapshot);
      remember();
    };
    return batchedLedger({
      follow: connection.follow,
      async read(maxAgeMs = 0) {
        const isRecent = last && job.clock.now() - last.at < maxAgeMs;
        const snapshot = isRecent ? last.snapshot : await job.call("ledger: read", remember);
        await connection.fetchFollowed(snapshot);
        return sabotaged(snapshot);
      },
      update(text, decide) {
        const message = text.replace(/\n+/g, "; ");
        // No other step comes between these promises.
        return job.call(`ledger: ${message}`, async () => {
          const snapshot = connection.snapshot();
          let write: LedgerWrite | undefined;
          const noteWrite = () => {
            const decision = decide(sabotaged(snapshot));
            write = decision.write;
            return decision;
          };
          const { result } = "files" in snapshot ? await decideOn(snapshot as StoredSnapshot, noteWrite) : noteWrite();
          commit(message, snapshot, write);
          return result;
        }) as Promise<never>;
      },
    });
  }
}

export function describeRecord(record: ClusterRecord | undefined): string {
  if (!record) return "no record";
  const { name, lock, inFlight, unfinished, parked, needsUnlock, threads, converged } = record;
  const flags = [
    converged && `at ${converged.commit.slice(0, 7)}`,
    lock && `locked by ${lock.token}`,
    record.reservation &&
      `reserved by #${record.reservation.pull} (${record.reservation.ending?.why ?? record.reservation.state})`,
    record.unmerged && `ahead by #${record.unmerged.pulls.join(", #")}`,
    inFlight && "in flight",
    unfinished && "unfinished",
    record.waiting && `waiting (${record.waiting.waits.map(({ kind }) => kind).join(", ")})`,
    parked && `parked (${parked.why}${parked.unreportedBy ? ", untold" : ""})`,
    needsUnlock && `needs a person (${needsUnlock.why})`,
    threads.length > 0 && `for #${threads.join(", #")}`,
  ];
  return `${name} ${flags.filter(Boolean).join(", ")}`;
}
