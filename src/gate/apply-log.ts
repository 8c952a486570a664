import { canonical } from "../lib/digest.ts";
import { unlessThrown } from "../lib/unless-thrown.ts";
import type { LoggedApply } from "../model/cluster-status.ts";
import type { HistoryEntry } from "../model/history.ts";
import type { ClusterRecord, JournalEntry, LedgerSnapshot } from "../model/ledger.ts";

/** An apply that only the journal knows of: an earlier release made it, or its run was killed. */
type Unlisted = JournalEntry[];

/** A cluster's applies, oldest first. The threads of `threadsOfLog` must have been recalled. */
export function listApplies(record: ClusterRecord, snapshot: LedgerSnapshot, newest = Infinity): LoggedApply[] {
  const all = findApplies(record);
  return all.slice(-newest).map((one) => {
    if (!Array.isArray(one)) return fromHistory(record, one);
    const next = all.slice(all.indexOf(one)).find((later): later is HistoryEntry => !Array.isArray(later));
    return fromJournal(record, one, snapshot, next?.at ?? (record.unfinished ? undefined : record.converged?.at));
  });
}

/** The threads whose own records say who approved. */
export function threadsOfLog(record: ClusterRecord, newest = Infinity): number[] {
  return findApplies(record)
    .slice(-newest)
    .flatMap((one) => (Array.isArray(one) ? threadsOf(one) : []));
}

function findApplies({ history = [], journal }: ClusterRecord): (HistoryEntry | Unlisted)[] {
  const isListed = ({ seq }: JournalEntry) => history.some(({ journal: own }) => own.after < seq && seq <= own.upTo);
  const unlisted: Unlisted[] = [];
  journal.forEach((entry, index) => {
    if (isListed(entry)) return;
    const [last, before] = [unlisted.at(-1), journal[index - 1]];
    if (last && last.at(-1) === before && canonical(before?.sources) === canonical(entry.sources)) last.push(entry);
    else unlisted.push([entry]);
  });
  const startOf = (one: HistoryEntry | Unlisted) => (Array.isArray(one) ? (one[0]?.seq ?? 0) - 1 : one.journal.after);
  return [...history, ...unlisted].sort((a, b) => startOf(a) - startOf(b));
}

function fromHistory({ name, journal }: ClusterRecord, { at, journal: own, ...rest }: HistoryEntry): LoggedApply {
  const changes = listChanges(journal.filter(({ seq }) => own.after < seq && seq <= own.upTo));
  return { cluster: name, at: new Date(at).toISOString(), ...rest, changes };
}

function fromJournal(record: ClusterRecord, entries: Unlisted, snapshot: LedgerSnapshot, before?: number): LoggedApply {
  const { name, firstAppliedAs } = record;
  const threads = threadsOf(entries).map((number) => {
    const approvals = unlessThrown(() => snapshot.thread(number))?.approvals ?? [];
    const own = approvals.filter(({ cluster }) => cluster === name || cluster === firstAppliedAs?.name);
    return { number, approvedBy: [...new Set(own.map(({ by }) => by))] };
  });
  const changes = listChanges(entries);
  return {
    cluster: name,
    before: before === undefined ? undefined : new Date(before).toISOString(),
    result: changes.every(({ done }) => done) ? "applied" : "stopped",
    threads,
    // A terminal's approval is named by its plan file or its lock.
    ...(entries[0]?.sources.length !== threads.length && { by: "" }),
    changes,
  };
}

function threadsOf([first]: Unlisted): number[] {
  return (first?.sources ?? []).filter((source) => /^\d{1,15}$/.test(source)).map(Number);
}

/** A change that was tried again is listed once, as it ended. */
function listChanges(entries: JournalEntry[]): LoggedApply["changes"] {
  const begun = entries.filter(({ owed }) => !owed);
  const byObject = new Map(begun.map((one) => [`${one.stage} ${one.address} ${one.deposed}`, one]));
  return [...byObject.values()].map(({ stage, address, action, done }) => ({ stage, address, action, done }));
}
