import { canonical } from "../lib/digest.ts";
import { distinctBy } from "../lib/distinct.ts";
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

/** A reader becomes due only now, but has waited for as long as the cluster whose outputs it reads. */
export function inheritWaits(reader: ClusterRecord, spans: WaitSpan[], at: number): ClusterRecord {
  if (spans.length === 0) return reader;
  return { ...reader, waited: distinctBy([...closeSpans(spans, at), ...(reader.waited ?? [])], canonical) };
}

/** How much of a time a thread's change spent waiting, in any of these clusters. */
export function timeWaited(records: (ClusterRecord | undefined)[], thread: number, time: { from: number; to: number }) {
  const spans = records.flatMap((record) => record?.waited ?? []).filter(({ threads }) => threads.includes(thread));
  let [sum, countedTo] = [0, time.from];
  for (const { from, to = time.to } of spans.sort((a, b) => a.from - b.from)) {
    const end = Math.min(to, time.to);
    sum += Math.max(0, end - Math.max(from, countedTo));
    countedTo = Math.max(countedTo, end);
  }
  return sum;
}
