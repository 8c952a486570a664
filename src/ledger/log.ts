// What archiving a cluster's journal needs of the ledger. state/journal-archive.ts has the transitions.
import { unlessThrown } from "../lib/unless-thrown.ts";
import type { LedgerLog } from "../model/ledger.ts";
import { Problem } from "../model/problem.ts";
import type { PrunedThreads } from "./pruned-threads.ts";
import { readRecord } from "./references.ts";
import { CLUSTERS, threadNumberAt, THREADS, type LedgerFiles } from "./schema.ts";

/** A tip with more has yet to be pruned, and reading them all would hold up an apply's last write. */
const MAX_THREADS = 200;

type PlanSeqs = { cluster: string; seq: number }[];

/** By a thread's number, so that a run which applies many clusters decodes each thread once. */
const plansByThread = new Map<number, { text: string; plans: PlanSeqs }>();

export function openLog(files: LedgerFiles, pruned: PrunedThreads): LedgerLog | undefined {
  const { commit, location } = files;
  if (commit === undefined) return undefined;
  return {
    commit,
    oldestPlanSeq(clusters) {
      const numbers = files.paths.flatMap((path) => threadNumberAt(path) ?? []);
      // A damaged thread may have any plan.
      const plans = numbers.length <= MAX_THREADS && unlessThrown(() => numbers.flatMap((one) => plansOf(files, one)));
      return plans ? Math.min(...plans.filter(({ cluster }) => clusters.includes(cluster)).map(({ seq }) => seq)) : 0;
    },
    async fetchArchive({ commit: at, name }) {
      const text = (await pruned.filesAt(at))?.text(CLUSTERS.pathOf(name));
      if (text !== undefined) return readRecord(CLUSTERS, name, text, `${location}, in the commit ${at},`);
      throw new Problem({
        what: `The older journal of ${name} is in the commit ${at}, which the ledger ${location} no longer has.`,
        fix: "Restore the branch's history. To do without that journal, take `archive` out of the cluster's record.",
      });
    },
  };
}

function plansOf(files: LedgerFiles, number: number): PlanSeqs {
  const text = files.text(THREADS.pathOf(number)) ?? "";
  const known = plansByThread.get(number);
  if (known?.text === text) return known.plans;
  const thread = readRecord(THREADS, number, text, files.location);
  const plans = Object.values(thread.plans).map(({ plan, seq }) => ({ cluster: plan.cluster, seq }));
  plansByThread.set(number, { text, plans });
  return plans;
}
