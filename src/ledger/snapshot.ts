import { canonical } from "../lib/digest.ts";
import { unlessThrown } from "../lib/unless-thrown.ts";
import { NO_FREEZES } from "../model/freeze.ts";
import { threadsNamedBy, type Decide, type LedgerSnapshot, type LedgerWrite } from "../model/ledger.ts";
import { encode, formatStored } from "./encoding.ts";
import { openLog } from "./log.ts";
import { addPruned, INDEX_PATH } from "./pruned-index.ts";
import { PrunedThreads } from "./pruned-threads.ts";
import { readRecord, type StoredRecord } from "./references.ts";
import { clusterNameAt, CLUSTERS, DASHBOARD, FREEZES, NOTIFIED, threadNumberAt, THREADS } from "./schema.ts";
import type { LedgerFiles, RecordFormat } from "./schema.ts";

/** A snapshot, with what it was opened from. */
export interface StoredSnapshot extends LedgerSnapshot {
  files: LedgerFiles;
  pruned: PrunedThreads;
}

/** The text of each file that a write changes, or `null` for one that it deletes. */
export type FileEdits = Map<string, string | null>;

/** A record is decoded when it is first asked for, so a damaged one stops only what needs it. */
export function openSnapshot(files: LedgerFiles, pruned = new PrunedThreads()): StoredSnapshot {
  const cachedReader = <R extends StoredRecord, Key>(
    format: RecordFormat<R, Key>,
    textOf: (key: Key) => string | undefined,
  ) => {
    const records = new Map<Key, R>();
    return (key: Key): R | undefined => {
      const text = records.has(key) ? undefined : textOf(key);
      if (text !== undefined) records.set(key, readRecord(format, key, text, files.location));
      return records.get(key);
    };
  };
  const clusterNames = () => files.paths.flatMap((path) => clusterNameAt(path) ?? []).sort();
  const cluster = cachedReader(CLUSTERS, (name) => files.text(CLUSTERS.pathOf(name)));
  const freezes = cachedReader(FREEZES, (key) => files.text(FREEZES.pathOf(key)));
  const dashboard = cachedReader(DASHBOARD, (key) => files.text(DASHBOARD.pathOf(key)));
  const notified = cachedReader(NOTIFIED, (key) => files.text(NOTIFIED.pathOf(key)));
  return {
    files,
    pruned,
    exists: files.exists,
    log: openLog(files, pruned),
    clusterNames,
    cluster,
    thread: cachedReader(THREADS, (number) => pruned.textOf(files, number)),
    freezes: () => freezes(undefined) ?? NO_FREEZES,
    dashboard: () => dashboard(undefined) ?? {},
    notified: () => notified(undefined) ?? { notified: [] },
    async recall(number) {
      pruned.followed.add(number);
      await pruned.fetchFollowed(files);
    },
    idleThreads() {
      const unfollowed = files.paths
        .flatMap((path) => threadNumberAt(path) ?? [])
        .filter((one) => !pruned.followed.has(one));
      // A damaged record may name any of them.
      const records =
        unfollowed.length > 0 && unlessThrown(() => clusterNames().flatMap((name) => cluster(name) ?? []));
      if (!records) return [];
      const named = new Set(records.flatMap(threadsNamedBy));
      return unfollowed.filter((number) => !named.has(number));
    },
  };
}

/** Decides again if that took a thread which had yet to be fetched from the log, even if `decide` caught the error. */
export async function decideOn<T>(
  snapshot: StoredSnapshot,
  decide: Decide<T>,
): Promise<{ files: FileEdits; message?: string; result: T }> {
  const fetchedMore = () => snapshot.pruned.fetchFollowed(snapshot.files);
  let decision;
  try {
    const { write, result } = decide(snapshot);
    decision = { files: filesToWrite(snapshot, write), message: write?.message, result };
  } catch (error) {
    if (await fetchedMore()) return decideOn(snapshot, decide);
    throw error;
  }
  return (await fetchedMore()) ? decideOn(snapshot, decide) : decision;
}

/** It reads every record that it replaces, and so throws before a damaged or newer one is overwritten. */
export function filesToWrite(snapshot: StoredSnapshot, write: LedgerWrite = {}): FileEdits {
  const { files: tip, pruned } = snapshot;
  const files: FileEdits = new Map();
  const put = <R, Key>(format: RecordFormat<R, Key>, record: R, stored: R | undefined) => {
    const path = format.pathOf(format.keyOf(record));
    if (stored && canonical(stored) === canonical(record)) files.delete(path);
    else files.set(path, encode(format, record));
  };
  for (const name of write.forget ?? []) if (snapshot.cluster(name)) files.set(CLUSTERS.pathOf(name), null);
  for (const record of write.clusters ?? []) put(CLUSTERS, record, snapshot.cluster(record.name));
  for (const record of write.threads ?? []) put(THREADS, record, snapshot.thread(record.number));
  if (write.freezes) put(FREEZES, write.freezes, snapshot.freezes());
  if (write.dashboard) put(DASHBOARD, write.dashboard, snapshot.dashboard());
  if (write.notified) put(NOTIFIED, write.notified, snapshot.notified());

  // Every run reads the threads that a cluster names, so those are always at the tip.
  for (const number of new Set(write.clusters?.flatMap(threadsNamedBy))) {
    const [path, text] = [THREADS.pathOf(number), pruned.textOf(tip, number)];
    if (text !== undefined && !files.has(path) && tip.text(path) === undefined) files.set(path, text);
  }
  const finished = new Set(write.prune);
  const leaving = finished.size > 0 ? snapshot.idleThreads().filter((number) => finished.has(number)) : [];
  if (tip.commit === undefined || leaving.length === 0) return files;
  for (const number of leaving) files.set(THREADS.pathOf(number), null);
  return files.set(INDEX_PATH, formatStored(addPruned(pruned.indexOf(tip), leaving, tip.commit)));
}
