import pLimit from "p-limit";
import { resultOfError } from "../apply/converge-cluster.ts";
import { Problem } from "../model/problem.ts";
import type { ActionContext } from "./action-context.ts";
import { failedPlan, resultOfPlan } from "./cluster/plan-result.ts";
import { runPlan } from "./cluster/run-plan.ts";
import { runApply } from "./default-branch/run-apply.ts";
import { forgetUnusedRecord } from "./default-branch/unused-record.ts";
import { Lockstep } from "./lockstep.ts";
import { keepingProgressComments } from "./threads/progress-comment.ts";
import type { PlanWork, Work, WorkResult } from "./work.ts";

/** Does `parallel` pieces of work at a time. More applies than that share their pushes, and one progress comment. */
export function runSideBySide<T>(
  context: ActionContext,
  all: Work[],
  runOne: (context: ActionContext, work: Work) => Promise<T>,
): Promise<T[]> {
  const limit = pLimit(context.parallel);
  const isApply = ({ phase }: Work) => phase === "apply";
  if (all.filter(isApply).length <= context.parallel) return limit.map(all, (work) => runOne(context, work));
  const lockstep = new Lockstep(context.host);
  return keepingProgressComments(context, () =>
    limit.map(all, (work) =>
      isApply(work) ? lockstep.run(context, (inStep) => runOne(inStep, work)) : runOne(context, work),
    ),
  );
}

/** Plans or applies one cluster. Nothing when an apply turns out to have nothing to do. */
export async function runWork(context: ActionContext, work: Work): Promise<WorkResult | undefined> {
  if (work.phase === "plan") return planWorkResult(work, await runPlan(context, work.cluster, work.job));
  const applied = await runApply(context, work);
  if (!applied) await forgetUnusedRecord(context, work.cluster);
  return applied;
}

/** All but the plan itself comes from the work, so a plan has no say in who is asked, or about what. */
export function planWorkResult(
  work: PlanWork,
  { result, planData }: Pick<WorkResult, "result" | "planData">,
): WorkResult {
  const { approvalRequest } = work;
  return {
    result: approvalRequest?.drift ? { ...result, driftCheck: true } : result,
    planData,
    threadRefs: [],
    approvalRequest,
  };
}

/** Work that could not be done. `threads` are told of an apply, which is not parked and so stays due. */
export function failedWork(work: Work, problem: Problem, threads: number[] = []): WorkResult {
  if (work.phase === "apply")
    return { result: resultOfError(work.cluster, problem), threadRefs: [], alsoNotify: threads };
  const planData = failedPlan(work.cluster, problem);
  return planWorkResult(work, { result: resultOfPlan(planData.plan, work.job.protection), planData });
}
