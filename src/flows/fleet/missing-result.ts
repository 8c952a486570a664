import { storedBasis } from "../../inputs/read-inputs.ts";
import { unlessThrown } from "../../lib/unless-thrown.ts";
import type { RunId } from "../../model/forge.ts";
import { Problem, type Finding } from "../../model/problem.ts";
import { clusterResult, lockedResult } from "../../model/result.ts";
import { isConverged, isDue } from "../../state/status.ts";
import { fetchTip, type ActionContext } from "../action-context.ts";
import { readTarget } from "../reservation/target.ts";
import { failedWork } from "../run-work.ts";
import type { ApplyWork, PlanWork, WorkResult } from "../work.ts";
import type { Route } from "./artifacts.ts";

/* A job that was rejected or skipped leaves no result, and neither does one that died. */

/** The runner drops a job's output that holds a masked string, with only a warning. */
export const NO_JOB_ANSWERED: Finding = {
  what: "No job of this run left a result. If none started, GitHub may have dropped the route job's output matrix, as it does any output that holds the text of a secret.",
  fix: 'Look for "Skip output" in the log of that job. Each line of a secret counts, even a lone brace, so keep such secrets out of that job and the workflow\'s env.',
};

/** A plan writes nothing else, so nothing tells the two apart. */
export function missingPlan(work: PlanWork): WorkResult {
  const rejected = work.environment ? `Reviewers of the environment "${work.environment}" may have rejected it. ` : "";
  const problem = new Problem({
    what: `The job that was to plan ${work.cluster} ended with no result, or never started.`,
    fix: `${rejected}See the workflow run, and run the failed jobs again.`,
  });
  return { ...failedWork(work, problem), interrupted: true };
}

/** What the ledger shows of applies whose jobs left no result. Those that another run has settled are left out. */
export async function missingApplies(context: ActionContext, route: Route, all: ApplyWork[]): Promise<WorkResult[]> {
  if (all.length === 0) return [];
  const [tip, snapshot] = await Promise.all([fetchTip(context), context.ledger.read()]);
  const isThisRun = (other?: RunId) => other?.run === context.run.run;

  const explain = async (work: ApplyWork): Promise<WorkResult | undefined> => {
    const { cluster: name, environment } = work;
    const threads = route.waitingThreads[name];
    const record = unlessThrown(() => snapshot.cluster(name));
    const applied = record?.unreported?.findLast(({ by }) => isThisRun(by));
    if (applied) {
      const { result, threads: alsoNotify, superseded, issue: closeIssue } = applied;
      return { result, threadRefs: [], alsoNotify, superseded, closeIssue };
    }
    const holder = record?.lock?.holder;
    const problem = new Problem({
      what: `The job that was to apply ${name} ended with no result.`,
      fix: "See its log, and run the failed jobs again.",
    });
    if (work.isPreview && !record) return undefined;
    const died = failedWork(work, problem, threads);
    if ((holder?.kind === "run" && isThisRun(holder)) || isThisRun(record?.parked?.unreportedBy)) return died;
    if (holder) return { result: lockedResult(name, holder), threadRefs: [] };
    const { inputs } = await readTarget(context.repo, name, tip, record, storedBasis(record));
    const isDone = isConverged(record, inputs) && record?.reservation?.state !== "due";
    if (isDone || !isDue(record, inputs, snapshot, () => true)) return undefined;
    // Every change that is begun is journalled.
    if (record?.inFlight || (record?.seq ?? 0) !== route.journalLengths?.[name]) return died;
    const result = clusterResult(name, "postponed", { postponed: { why: "never-started", environment } });
    return { result, threadRefs: [], alsoNotify: threads };
  };
  return (await Promise.all(all.map(explain))).filter((one) => one !== undefined);
}
