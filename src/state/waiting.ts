import { canonical } from "../lib/digest.ts";
import type { ClusterRecord } from "../model/ledger.ts";
import type { WaitRecord, WaitSpan } from "../model/wait.ts";

/* The transitions of a cluster that waits for a freeze, a window or a soak. */

/** Nothing blocks it any more, so it is not parked. `record.threads` are those that wait. */
export function startWait(record: ClusterRecord, waiting: Omit<WaitRecord, "since">, at: number): ClusterRecord {
  const { threads, waited = [] } = record;
  const last = waited.at(-1);
  const goesOn = last && last.to === undefined && canonical(last.threads) === canonical(threads);
  return {
    ...record,
    parked: undefined,
    waiting: { ...waiting, since: record.waiting?.since ?? at },
    waited: goesOn ? waited : [...closeSpans(waited, at), { from: at, threads }],
  };
}

export function markWaitTold(record: ClusterRecord): ClusterRecord {
  return record.waiting ? { ...record, waiting: { ...record.waiting, telling: undefined } } : record;
}

/** Its apply has run, or something blocks it now. */
export function endWait(record: ClusterRecord, at: number): ClusterRecord {
  return record.waited ? { ...record, waiting: undefined, waited: closeSpans(record.waited, at) } : record;
}

function closeSpans(spans: WaitSpan[], at: number): WaitSpan[] {
  return spans.map((span) => ({ ...span, to: span.to ?? at }));
}

/** How much of a time a thread's change spent waiting. */
export function timeWaited(record: ClusterRecord | undefined, thread: number, time: { from: number; to: number }) {
  return (record?.waited ?? [])
    .filter(({ threads }) => threads.includes(thread))
    .reduce((sum, { from, to = time.to }) => sum + Math.max(0, Math.min(to, time.to) - Math.max(from, time.from)), 0);
}
