import { JUST_READ_MS } from "../../model/ledger.ts";
import { hasFailed } from "../../model/plan.ts";
import { Problem } from "../../model/problem.ts";
import { fetchTip, type ActionContext } from "../action-context.ts";
import { hasDrifted } from "../approval-request/drift.ts";
import { routeDue } from "../default-branch/route-due.ts";
import { overtakenDriftCheck } from "../overtaken.ts";
import { failedWork } from "../run-work.ts";
import type { ApplyWork, PlanWork, WorkResult } from "../work.ts";
import { readResult, type ArtifactDir, type Route } from "./artifacts.ts";
import { MAX_MATRIX_JOBS } from "./matrix.ts";
import { missingApplies, missingPlan } from "./missing-result.ts";

const MATRIX_FULL = new Problem({
  what: `This run had no job left for it: GitHub allows ${MAX_MATRIX_JOBS}, and each environment needs its own.`,
  fix: "The next run of the workflow plans it.",
});

const MOVED = new Problem({
  what: "The policy gave it another planEnvironment before its job started.",
  fix: "The next run of the workflow plans it.",
});

/**
 * What the jobs came to. A cluster whose result is invalid has failed, and stops no other. `moved` has the plans that
 * were not made because they now belong in another environment. `isSilent`: no job left anything.
 */
export async function collectResults(context: ActionContext, artifacts: ArtifactDir, route: Route) {
  const { routed, jobs, waitingThreads, overflow } = route;
  const jobByCluster = new Map(jobs.flatMap((job) => job.clusters.map((name) => [name, job] as const)));
  const finished: WorkResult[] = overflow.map((work) => failedWork(work, MATRIX_FULL));
  const missing: ApplyWork[] = [];
  const moved: PlanWork[] = [];
  let unanswered = 0;
  for (const work of routed.work) {
    const job = jobByCluster.get(work.cluster);
    try {
      const read = job && (await readResult(context, artifacts, job, work));
      if (!read) unanswered++;
      if (!read && work.phase === "apply") missing.push(work);
      else if (!read && work.phase === "plan") finished.push(missingPlan(work));
      else if (read?.done && read.attempt < context.run.attempt)
        finished.push(...(await fromEarlierAttempt(context, read.done)));
      else if (read?.done) finished.push(read.done);
      else if (work.phase === "plan") moved.push(work);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      finished.push(failedWork(work, error, waitingThreads[work.cluster]));
    }
  }
  if (routed.pull) finished.push(...moved.map((work) => failedWork(work, MOVED)));
  const isSilent = unanswered === routed.work.length;
  return { finished: [...finished, ...(await missingApplies(context, route, missing))], moved, isSilent };
}

/** The attempt that made a result has reported it, or has left its cluster due. So its plan is not recorded a second time. */
async function fromEarlierAttempt({ ledger }: ActionContext, done: WorkResult): Promise<WorkResult[]> {
  const { result, planData, approvalRequest } = done;
  if (!approvalRequest) return [done];
  if (approvalRequest.waiting) return [done];
  if (!approvalRequest.drift) return [];
  if (!planData || hasFailed(planData.plan)) return [done];
  const isKnownToDrift = (await ledger.read(JUST_READ_MS)).cluster(result.name)?.drifted === true;
  if (hasDrifted(planData.plan) !== isKnownToDrift) return [overtakenDriftCheck(result.name)];
  return [{ result: { ...result, result: isKnownToDrift ? "changes" : "no-changes" }, threadRefs: [] }];
}

/** Why clusters wait, as it is now: the route may have found that days ago, before a job's reviewers answered. */
export async function findWaitingAgain(context: ActionContext, { routed }: Route): Promise<WorkResult[]> {
  const waiting = routed.results.filter(({ approvalRequest, result }) => approvalRequest ?? result.postponed);
  if (waiting.length === 0) return routed.results;
  const only = waiting.map(({ result }) => result.name);
  const { results } = await routeDue({ ...context, only }, await fetchTip(context), { allThreads: true });
  const others = routed.results.filter(({ result }) => !only.includes(result.name));
  return [...others, ...results.filter(({ result }) => only.includes(result.name))];
}
