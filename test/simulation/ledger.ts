import { booksOf, filesToWrite } from "../../src/ledger/books.ts";
import type { Books, ClusterRecord, Ledger, Lock, Write } from "../../src/model/ledger.ts";
import type { ThreadRecord } from "../../src/model/thread.ts";
import type { Job } from "./runner.ts";

/** A safeguard that the ledger loses on purpose, to show that the checks notice. */
export type Without = "lock" | "journal";

interface Storage {
  books(): Books;
  write(write: Write): void;
}

/** Keeps the records as they are given, which is several times faster than the stored format. */
function plainStorage(): Storage {
  let clusters = new Map<string, ClusterRecord>();
  let threads = new Map<number, ThreadRecord>();
  return {
    books() {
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
    booksOf({ exists: files.size > 0, place: "in memory", paths: [...files.keys()], text: (path) => files.get(path) });
  let files = new Map<string, string>();
  let books = open(files);
  return {
    books: () => books,
    write(write) {
      files = new Map(files);
      for (const [path, text] of filesToWrite(books, write)) {
        if (text === null) files.delete(path);
        else files.set(path, text);
      }
      books = open(files);
    },
  };
}

export class MemoryLedger {
  readonly storage: Storage;

  constructor(
    encoded: boolean,
    private readonly without?: Without,
  ) {
    this.storage = encoded ? encodedStorage() : plainStorage();
  }

  /** An update is one step: its `decide` is pure, so running it again after a lost push comes to the same. */
  ledgerOf(job: Job): Ledger {
    const ownLocks = new Map<string, Lock | undefined>();
    const read = (): Books => {
      const books = this.storage.books();
      if (!this.without) return books;
      const lost = (name: string) => (this.without === "lock" ? { lock: ownLocks.get(name) } : { journal: [] });
      return { ...books, cluster: (name) => books.cluster(name) && { ...books.cluster(name)!, ...lost(name) } };
    };
    let last: { books: Books; at: number } | undefined;
    const remember = () => (last = { books: read(), at: job.clock.now() }).books;
    return {
      async read(maxAgeMs = 0) {
        if (last && job.clock.now() - last.at < maxAgeMs) return last.books;
        return job.call("ledger: read", remember);
      },
      update: (message, decide) =>
        job.call(`ledger: ${message}`, () => {
          const { write, result } = decide(read());
          for (const record of write?.clusters ?? []) {
            ownLocks.set(record.name, record.lock);
            job.log(`ledger: ${message} → ${stateOf(record)}`);
          }
          if (write) this.storage.write(write);
          remember();
          return result;
        }),
    };
  }
}

export function stateOf(record: ClusterRecord | undefined): string {
  if (!record) return "no record";
  const { name, lock, inFlight, unfinished, parked, needsPerson, threads, converged } = record;
  const flags = [
    converged && `at ${converged.commit.slice(0, 7)}`,
    lock && `locked by ${lock.token}`,
    inFlight && "in flight",
    unfinished && "unfinished",
    parked && `parked (${parked.why}${parked.untold ? ", untold" : ""})`,
    needsPerson && `needs a person (${needsPerson.why})`,
    threads.length > 0 && `for #${threads.join(", #")}`,
  ];
  return `${name} ${flags.filter(Boolean).join(", ")}`;
}
