import type { Digest } from "../lib/digest.ts";
import { unlessThrown } from "../lib/unless-thrown.ts";
import type { Host } from "../model/host.ts";
import { applyKey, endApply, type ApplyProgress } from "../state/journal.ts";
import type { ClusterLock } from "./cluster-lock.ts";

/*
 * The journal of an apply that ended cleanly waits a few seconds for the next write, which saves a push for each stage.
 * Until then the ledger has the apply as in flight, and the post step has this note of how it ended.
 */

interface CleanEnding {
  apply: Digest;
  message: string;
  progress: ApplyProgress;
}

/** Not in the cluster's own scratch folder, which is removed before the unlock. */
const notePath = ({ scratch }: Host, cluster: string) => `${scratch}/ended-${cluster}.json`;

/** False when the note could not be written, and so the journal cannot wait. */
export async function journalSoon(
  host: Host,
  clusterLock: ClusterLock,
  message: string,
  progress: ApplyProgress,
): Promise<boolean> {
  const note: CleanEnding = { apply: applyKey(clusterLock.record), message, progress };
  try {
    await host.disk.write(notePath(host, clusterLock.record.name), JSON.stringify(note));
  } catch {
    return false;
  }
  clusterLock.updateSoon(message, (record) => endApply(record, progress), host.clock);
  return true;
}

/** For the post step: journals the apply in flight, if the main step saw it end. */
export async function journalCleanEnding(host: Host, clusterLock: ClusterLock): Promise<void> {
  const stored = clusterLock.record.inFlight && (await host.disk.read(notePath(host, clusterLock.record.name)));
  const note = stored && unlessThrown(() => JSON.parse(new TextDecoder().decode(stored)) as CleanEnding);
  if (note?.apply !== applyKey(clusterLock.record)) return;
  await clusterLock.update(note.message, (record) => ({ record: endApply(record, note.progress) }));
}
