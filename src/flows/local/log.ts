import { listApplies, threadsOfLog } from "../../gate/apply-log.ts";
import type { LoggedApply } from "../../model/cluster-status.ts";
import type { LedgerSnapshot } from "../../model/ledger.ts";
import { findingsOf, type Finding } from "../../model/problem.ts";

/** The applies of these clusters, newest first. A damaged record affects only its own. */
export async function readLog(
  names: string[],
  snapshot: LedgerSnapshot,
): Promise<{ applies: LoggedApply[]; findings: Finding[] }> {
  const timed: { apply: LoggedApply; time: string }[] = [];
  const findings: Finding[] = [];
  for (const name of names) {
    try {
      const record = snapshot.cluster(name);
      if (!record) continue;
      for (const number of threadsOfLog(record)) await snapshot.recall(number);
      // One with no time stays where it is among its cluster's.
      let time = "";
      for (const apply of listApplies(record, snapshot))
        timed.push({ apply, time: (time = apply.at ?? apply.before ?? time) });
    } catch (error) {
      findings.push(...findingsOf(error));
    }
  }
  timed.sort((a, b) => a.time.localeCompare(b.time));
  return { applies: timed.map(({ apply }) => apply).reverse(), findings };
}
