import { canonical } from "../lib/digest.ts";
import type { LedgerSnapshot, LedgerWrite } from "../model/ledger.ts";
import { clusterNameAt, CLUSTERS, decode, encode, THREADS, type RecordFormat } from "./schema.ts";

/** The ledger's files at one moment. */
export interface LedgerFiles {
  exists: boolean;
  /** Where a user finds them, as in "on the branch slipway/ledger". */
  location: string;
  paths: string[];
  text(path: string): string | undefined;
}

/** A record is decoded when it is first asked for, so a damaged one stops only what needs it. */
export function openSnapshot(stored: LedgerFiles): LedgerSnapshot {
  const cachedReader = <R, Key>(format: RecordFormat<R, Key>) => {
    const records = new Map<Key, R>();
    return (key: Key): R | undefined => {
      const text = records.has(key) ? undefined : stored.text(format.pathOf(key));
      if (text !== undefined) records.set(key, decode(format, key, text, stored.location));
      return records.get(key);
    };
  };
  return {
    exists: stored.exists,
    clusterNames: () => stored.paths.flatMap((path) => clusterNameAt(path) ?? []).sort(),
    cluster: cachedReader(CLUSTERS),
    thread: cachedReader(THREADS),
  };
}

/**
 * The text of each file that a write changes, or `null` for one that it deletes. It reads every record that it
 * replaces, and so throws before a damaged or newer one is overwritten.
 */
export function filesToWrite(snapshot: LedgerSnapshot, write: LedgerWrite = {}): Map<string, string | null> {
  const files = new Map<string, string | null>();
  const put = <R, Key>(format: RecordFormat<R, Key>, record: R, stored: R | undefined) => {
    const path = format.pathOf(format.keyOf(record));
    if (stored && canonical(stored) === canonical(record)) files.delete(path);
    else files.set(path, encode(format, record));
  };
  for (const name of write.forget ?? []) if (snapshot.cluster(name)) files.set(CLUSTERS.pathOf(name), null);
  for (const record of write.clusters ?? []) put(CLUSTERS, record, snapshot.cluster(record.name));
  for (const record of write.threads ?? []) put(THREADS, record, snapshot.thread(record.number));
  return files;
}
