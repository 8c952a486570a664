import { openSnapshot, filesToWrite } from "../../src/ledger/snapshot.ts";
import type { LedgerSnapshot, ClusterRecord, Ledger, Lock, LedgerWrite } from "../../src/model/ledger.ts";
import type { ThreadRecord } from "../../src/model/thread.ts";
import type { Job } from "./runner.ts";

/** A safeguard that the ledger loses on purpose, to show that the checks notice. */
export type LedgerSafeguard = "lock" | "journal" | "voidBefore";

interface Storage {
  snapshot(): LedgerSnapshot;
  write(write: LedgerWrite): void;
}

/** Keeps the records as they are given, which is several times faster than the stored format. */
function plainStorage(): Storage {
  let clusters = new Map<string, ClusterRecord>();
  let threads = new Map<number, ThreadRecord>();
  return {
    snapshot() {
      const [ownClusters, ownThreads] = [clusters, threads];
      return {
        exists: clusters.size + threads.size > 0,
        clusterNames: () => [...ownClusters.keys()].sort(),
        cluster: (name) => ownClusters.get(name),
        thread: (number) => ownThreads.get(number),
      };
    },
    write(write) {
      [clusters, threads] = [new Map(clusters), new Map(threads)];
      for (const name of write.forget ?? []) clusters.delete(name);
      for (const record of write.clusters ?? []) clusters.set(record.name, record);
      for (const record of write.threads ?? []) threads.set(record.number, record);
    },
  };
}

/** Goes through the real format, so that a record which could not be stored or read back shows. */
function encodedStorage(): Storage {
  const open = (files: Map<string, string>) =>
    openSnapshot({
      exists: files.size > 0,
      location: "in memory",
      paths: [...files.keys()],
      text: (path) => files.get(path),
    });
  let files = new Map<string, string>();
  let snapshot = open(files);
  return {
    snapshot: () => snapshot,
    write(write) {
      files = new Map(files);
      for (const [path, text] of filesToWrite(snapshot, write)) {
        if (text === null) files.delete(path);
        else files.set(path, text);
      }
      snapshot = open(files);
    },
  };
}

export class MemoryLedger {
  readonly storage: Storage;

  constructor(
    encoded: boolean,
    private readonly without?: LedgerSafeguard,
  ) {
    this.storage = encoded ? encodedStorage() : plainStorage();
  }

  /** An update is one step: its `decide` is pure, so running it again after a lost push comes to the same. */
  ledgerOf(job: Job): Ledger {
    const ownLocks = new Map<string, Lock | undefined>();
    const read = (): LedgerSnapshot => {
      const snapshot = this.storage.snapshot();
      if (!this.without) return snapshot;
      const { without } = this;
      const lost = (name: string) => ({
        [without]: { lock: ownLocks.get(name), journal: [], voidBefore: undefined }[without],
      });
      return {
        ...snapshot,
        cluster: (name) => snapshot.cluster(name) && { ...snapshot.cluster(name)!, ...lost(name) },
      };
    };
    let last: { snapshot: LedgerSnapshot; at: number } | undefined;
    const remember = () => (last = { snapshot: read(), at: job.clock.now() }).snapshot;
    return {
      async read(maxAgeMs = 0) {
        if (last && job.clock.now() - last.at < maxAgeMs) return last.snapshot;
        return job.call("ledger: read", remember);
      },
      update: (message, decide) =>
        job.call(`ledger: ${message}`, () => {
          const { write, result } = decide(read());
          for (const record of write?.clusters ?? []) {
            ownLocks.set(record.name, record.lock);
            job.log(`ledger: ${message} → ${describeRecord(record)}`);
          }
          if (write) this.storage.write(write);
          remember();
          return result;
        }),
    };
  }
}

export function describeRecord(record: ClusterRecord | undefined): string {
  if (!record) return "no record";
  const { name, lock, inFlight, unfinished, parked, needsUnlock, threads, converged } = record;
  const flags = [
    converged && `at ${converged.commit.slice(0, 7)}`,
    lock && `locked by ${lock.token}`,
    inFlight && "in flight",
    unfinished && "unfinished",
    parked && `parked (${parked.why}${parked.unreportedBy ? ", untold" : ""})`,
    needsUnlock && `needs a person (${needsUnlock.why})`,
    threads.length > 0 && `for #${threads.join(", #")}`,
  ];
  return `${name} ${flags.filter(Boolean).join(", ")}`;
}
