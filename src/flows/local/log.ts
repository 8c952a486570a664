import { listApplies, threadsOfLog } from "../../gate/apply-log.ts";
import type { LoggedApply } from "../../model/cluster-status.ts";
import type { ClusterRecord, JournalArchive, LedgerSnapshot } from "../../model/ledger.ts";
import { findingsOf, type Finding } from "../../model/problem.ts";
import { withArchived } from "../../state/journal-archive.ts";

const MAX_APPLIES = 50;

interface TimedApply {
  apply: LoggedApply;
  time: string;
}

/** The newest applies of these clusters, newest first. A damaged record affects only its own. */
export async function readLog(
  names: string[],
  snapshot: LedgerSnapshot,
): Promise<{ applies: LoggedApply[]; findings: Finding[] }> {
  const { log } = snapshot;
  const byCluster = new Map<string, TimedApply[]>();
  const findings: Finding[] = [];
  /** The records that have an archive, each with the time of its oldest apply. */
  const archived: { record: ClusterRecord; archive: JournalArchive; time: string }[] = [];

  async function add(read: () => Promise<ClusterRecord | undefined> | ClusterRecord | undefined): Promise<void> {
    try {
      const record = await read();
      if (!record) return;
      const applies = await listTimed(record, snapshot);
      byCluster.set(record.name, applies);
      const { archive } = record;
      if (archive && applies.length < MAX_APPLIES) archived.push({ record, archive, time: applies[0]?.time ?? "" });
    } catch (error) {
      findings.push(...findingsOf(error));
    }
  }

  for (const name of names) await add(() => snapshot.cluster(name));
  for (;;) {
    const newest = [...byCluster.values()].flat().sort(byTime).slice(-MAX_APPLIES);
    const next = archived.sort(byTime).pop();
    // An archive is fetched only while what it has may be among the newest.
    if (!next || !log || (newest.length === MAX_APPLIES && next.time < (newest[0]?.time ?? "")))
      return { applies: newest.map(({ apply }) => apply).reverse(), findings };
    await add(async () => withArchived(next.record, await log.fetchArchive(next.archive)));
  }
}

/** Oldest first. One with no time stays where it is among its cluster's. */
async function listTimed(record: ClusterRecord, snapshot: LedgerSnapshot): Promise<TimedApply[]> {
  for (const number of threadsOfLog(record, MAX_APPLIES)) await snapshot.recall(number);
  let time = "";
  return listApplies(record, snapshot, MAX_APPLIES).map((apply) => ({
    apply,
    time: (time = apply.at ?? apply.before ?? time),
  }));
}

function byTime(a: { time: string }, b: { time: string }): number {
  return a.time.localeCompare(b.time);
}
