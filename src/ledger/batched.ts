import { batchCalls, shareCalls } from "../lib/batch.ts";
import type { BatchedLedger, ClusterRecord, Decide, Ledger, LedgerSnapshot, LedgerWrite } from "../model/ledger.ts";
import type { ThreadRecord } from "../model/thread.ts";

interface Update {
  message: string;
  decide: Decide<unknown>;
}

/** Updates that wait at the same time become one commit, and reads one fetch. Each still waits for its own push. */
export function batchedLedger(ledger: Ledger): BatchedLedger {
  let later: Update[] = [];
  const readFresh = shareCalls(() => ledger.read());
  const update = batchCalls(async (updates: Update[]) => {
    const tidying = later;
    const { results, tidied } = await ledger.update(messageOf(updates), (snapshot) => {
      const draft = new Draft(snapshot);
      const results = updates.map((one) => draft.add(one));
      const tidied = !draft.isEmpty();
      if (tidied) for (const one of tidying) draft.add(one);
      return { write: draft.toWrite(), result: { results, tidied } };
    });
    if (tidied) later = later.slice(tidying.length);
    return results;
  });
  return {
    ...ledger,
    read: (withinMs = 0) => (withinMs > 0 ? ledger.read(withinMs) : readFresh()),
    update: <T>(message: string, decide: Decide<T>) => update({ message, decide }) as Promise<T>,
    updateLater: (message, decide) => void (later = [...later, { message, decide }]),
  };
}

/** The log is the audit trail, so it names every update. */
function messageOf(updates: Update[]): string {
  const [first = "", ...others] = updates.map(({ message }) => message);
  return others.length > 0 ? `${first}\n\n${others.join("\n")}` : first;
}

/** Several writes as one. Each is decided on what those before it left. */
class Draft {
  private readonly clusters = new Map<string, ClusterRecord | undefined>();
  private readonly threads = new Map<number, ThreadRecord>();
  /** The records of which the ledger has one each. */
  private readonly singles: Pick<LedgerWrite, "freezes" | "dashboard" | "notified"> = {};
  private readonly prune = new Set<number>();
  private readonly writers: Update[] = [];

  constructor(private readonly base: LedgerSnapshot) {}

  /** An update that throws fails alone. */
  add(update: Update): PromiseSettledResult<unknown> {
    try {
      const { write = {}, result } = update.decide(this.toSnapshot());
      const { forget = [], clusters = [], threads = [], prune = [], freezes, dashboard, notified } = write;
      const singles = Object.entries({ freezes, dashboard, notified }).filter(([, record]) => record);
      if ([forget, clusters, threads, prune, singles].some(({ length }) => length > 0)) this.writers.push(update);
      Object.assign(this.singles, Object.fromEntries(singles));
      for (const name of forget) this.clusters.set(name, undefined);
      for (const record of clusters) this.clusters.set(record.name, record);
      for (const record of threads) this.threads.set(record.number, record);
      for (const number of prune) this.prune.add(number);
      return { status: "fulfilled", value: result };
    } catch (reason) {
      return { status: "rejected", reason };
    }
  }

  isEmpty(): boolean {
    return this.writers.length === 0;
  }

  toWrite(): LedgerWrite | undefined {
    if (this.isEmpty()) return undefined;
    return {
      clusters: [...this.clusters.values()].filter((record) => record !== undefined),
      forget: [...this.clusters].flatMap(([name, record]) => (record ? [] : name)),
      threads: [...this.threads.values()],
      ...this.singles,
      prune: [...this.prune],
      message: messageOf(this.writers),
    };
  }

  private toSnapshot(): LedgerSnapshot {
    const { base, clusters, threads } = this;
    const { freezes, dashboard, notified } = this.singles;
    if (this.isEmpty()) return base;
    const isKept = (name: string) => !clusters.has(name) || clusters.get(name) !== undefined;
    return {
      ...base,
      exists: true,
      clusterNames: () => [...new Set([...base.clusterNames(), ...clusters.keys()])].filter(isKept).sort(),
      cluster: (name) => (clusters.has(name) ? clusters.get(name) : base.cluster(name)),
      thread: (number) => threads.get(number) ?? base.thread(number),
      freezes: () => freezes ?? base.freezes(),
      dashboard: () => dashboard ?? base.dashboard(),
      notified: () => notified ?? base.notified(),
    };
  }
}
