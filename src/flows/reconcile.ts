import pLimit from "p-limit";
import { resultOfError } from "../apply/converge-cluster.ts";
import type { Trigger } from "../event/trigger.ts";
import { Problem } from "../model/problem.ts";
import type { ClusterResult } from "../model/result.ts";
import { rulesFor } from "../spec/rules.ts";
import { fetchTip, type ActionContext } from "./action-context.ts";
import { resultOfPlan, type PlanData } from "./cluster/plan-cluster.ts";
import { failedPlan, runPlan } from "./cluster/run-plan.ts";
import { routeDue } from "./default-branch/route-due.ts";
import { runApply } from "./default-branch/run-apply.ts";
import { findWaitingThreads } from "./default-branch/waiting-threads.ts";
import { reportResults, type RunReport } from "./report.ts";
import { route } from "./route.ts";
import { addToTotals, newTotals, totalReport } from "./run-totals.ts";
import { fetchGovernance } from "./threads/review-context.ts";
import type { Work, WorkResult } from "./work.ts";

/** Work that keeps coming is left to the runs that its own events start. */
export const ROUNDS = 10;

export type PlanWork = Extract<Work, { phase: "plan" }>;

export async function runWork(context: ActionContext, work: Work): Promise<WorkResult | undefined> {
  if (work.phase === "apply") return runApply(context, work.cluster, work.since);
  return planWorkResult(work, await runPlan(context, work.cluster, work.job));
}

/** All but the plan itself comes from the work, so a plan has no say in who is asked, or about what. */
export function planWorkResult(
  work: PlanWork,
  { result, planData }: { result: ClusterResult; planData?: PlanData },
): WorkResult {
  return { result, planData, threadRefs: [], approvalRequest: work.approvalRequest };
}

/** Work that came to nothing. `threads` are told of an apply; it is not parked, and so stays due. */
export function failedWork(work: Work, problem: Problem, threads: number[] = []): WorkResult {
  if (work.phase === "apply")
    return { result: resultOfError(work.cluster, problem), threadRefs: [], alsoNotify: threads };
  const planData = failedPlan(work.cluster, problem);
  return planWorkResult(work, { result: resultOfPlan(planData.plan, work.job.protection), planData });
}

/** `mode: auto`: route, run and report in one process, and then look again for work that came up meanwhile. */
export async function reconcile(context: ActionContext, trigger: Trigger): Promise<RunReport & { note?: string }> {
  const totals = newTotals();
  let routed = await route(context, trigger);
  const { note } = routed;
  for (let round = 1; ; round++) {
    addToTotals(totals, await reportResults(context, routed, await runAll(context, routed.work), totals.resumed));
    if (!routed.looksAgain || routed.work.length + routed.results.length === 0) break;
    if (round >= ROUNDS || context.host.signal.aborted) break;
    routed = await routeDue(context, await fetchTip(context), { skip: totals.skip });
  }
  return { ...totalReport(totals), note };
}

/** Waves of `after` follow each other. */
async function runAll(context: ActionContext, all: Work[]): Promise<WorkResult[]> {
  const limit = pLimit(context.parallel);
  const finished: (WorkResult | undefined)[] = [];
  for (const wave of [...new Set(all.map((work) => work.wave))].sort((a, b) => a - b)) {
    const own = all.filter((work) => work.wave === wave);
    finished.push(...(await limit.map(own, async (work) => (await refused(context, work)) ?? runWork(context, work))));
  }
  return finished.filter((done) => done !== undefined);
}

/** One job cannot enter an environment. A plan is refused for its apply's too, so that it is known before the merge. */
async function refused(context: ActionContext, work: Work): Promise<WorkResult | undefined> {
  const policy = work.phase === "plan" && (await fetchGovernance(context, work.job.base)).governance.policy;
  const environment = work.environment ?? (policy ? rulesFor(policy, work.cluster, []).environment : undefined);
  if (!environment) return undefined;
  const problem = new Problem({
    what: `The policy gives ${work.cluster} the environment "${environment}", which \`mode: auto\` cannot enter.`,
    fix: "Use the workflow of `slipway init --fleet`, or take `environment` and `planEnvironment` out of the policy.",
  });
  return failedWork(work, problem, (await findWaitingThreads(context, [work]))[work.cluster]);
}
