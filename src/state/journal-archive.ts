import type { ClusterRecord, JournalArchive, LedgerLog } from "../model/ledger.ts";
import { KEPT_JOURNAL_ENTRIES } from "./cluster.ts";

/*
 * Every run fetches each cluster's record, so the journal and the history that no plan at the ledger's tip looks back
 * on are left in the ledger's log. The record names the commit that has them, whose own record names the one before.
 */

/** Reading each part costs a fetch, so a few entries are archived together. */
const ARCHIVE_BATCH = 8;

interface Archiving {
  log: LedgerLog;
  /** The cluster's name, and the one that it had before a rename. */
  names: string[];
  batch?: number;
}

/** For a record to whose history a converged apply has just been added. That apply stays, and the tip has all before it. */
export function archiveJournal(record: ClusterRecord, { log, names, batch = ARCHIVE_BATCH }: Archiving): ClusterRecord {
  const { name, journal, history = [], issue, reservation, unmerged, preview, upstream = [] } = record;
  const [earlier, last] = [history.slice(0, -1), history.at(-1)];
  // Each of these goes on under an approval that was used already.
  if (!last || issue !== undefined || reservation || unmerged || preview || upstream.length > 0) return record;
  const isWorthIt = (upTo: number) =>
    journal.filter(({ seq }) => seq <= upTo).length >= batch ||
    earlier.filter((entry) => entry.journal.upTo <= upTo).length >= batch;
  if (!isWorthIt(last.journal.after)) return record;
  const unused = Math.min(last.journal.after, log.oldestPlanSeq(names));
  // An apply is not parted from its changes.
  const upTo = Math.min(unused, earlier.find((entry) => entry.journal.upTo > unused)?.journal.after ?? unused);
  if (!isWorthIt(upTo)) return record;
  return {
    ...record,
    journal: journal.filter(({ seq }) => seq > upTo),
    history: [...earlier.filter((entry) => entry.journal.upTo > upTo), last],
    archive: { commit: log.commit, name, upTo },
  };
}

/** Puts back the newest archived part. `archived` is the record that `record.archive` names. */
export function withArchived(record: ClusterRecord, archived: ClusterRecord): ClusterRecord {
  const upTo = record.archive?.upTo ?? -1;
  return {
    ...record,
    journal: [...archived.journal.filter(({ seq }) => seq <= upTo), ...record.journal],
    history: [...(archived.history ?? []).filter((entry) => entry.journal.upTo <= upTo), ...(record.history ?? [])],
    archive: archived.archive,
  };
}

/** The archived part that has what was applied after `seq`, if any. Behind a full journal, entries may be missing. */
export function findArchiveSince({ archive, journal }: ClusterRecord, seq: number): JournalArchive | undefined {
  return archive && archive.upTo > seq && journal.length < KEPT_JOURNAL_ENTRIES ? archive : undefined;
}
