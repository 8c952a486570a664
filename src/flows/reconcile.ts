import pLimit from "p-limit";
import { interrupted } from "../apply/converge-cluster.ts";
import type { Trigger } from "../event/trigger.ts";
import { Problem } from "../model/problem.ts";
import type { ClusterResult } from "../model/result.ts";
import { rulesFor } from "../spec/rules.ts";
import { governanceAt } from "./hearing.ts";
import { tipOf, type Hub } from "./hub.ts";
import { resultOfPlan, type Drafted } from "./plan.ts";
import { report, type Report } from "./report.ts";
import { routeDue } from "./route-due.ts";
import { route } from "./route.ts";
import { runApply } from "./run-apply.ts";
import { failedDraft, runPlan } from "./run-plan.ts";
import { blankTally, count, totalOf } from "./tally.ts";
import { threadsAwaiting } from "./awaiting.ts";
import type { Done, Work } from "./work.ts";

/** Work that keeps coming is left to the runs that its own events start. */
export const ROUNDS = 10;

export type PlanWork = Extract<Work, { phase: "plan" }>;

export async function run(hub: Hub, work: Work): Promise<Done | undefined> {
  if (work.phase === "apply") return runApply(hub, work.cluster, work.since);
  return doneOf(work, await runPlan(hub, work.cluster, work.job));
}

/** All but the plan itself comes from the work, so a plan has no say in who is asked, or about what. */
export function doneOf(work: PlanWork, { result, drafted }: { result: ClusterResult; drafted?: Drafted }): Done {
  return { result, drafted, seats: [], question: work.question };
}

/** Work that came to nothing. `threads` are told of an apply; it is not parked, and so stays due. */
export function undone(work: Work, problem: Problem, threads: number[] = []): Done {
  if (work.phase === "apply") return { result: interrupted(work.cluster, problem), seats: [], also: threads };
  const drafted = failedDraft(work.cluster, problem);
  return doneOf(work, { result: resultOfPlan(drafted.plan, work.job.protection), drafted });
}

/** `mode: auto`: route, run and report in one process, and then look again for work that came up meanwhile. */
export async function reconcile(hub: Hub, trigger: Trigger): Promise<Report & { note?: string }> {
  const tally = blankTally();
  let routed = await route(hub, trigger);
  const { note } = routed;
  for (let round = 1; ; round++) {
    count(tally, await report(hub, routed, await runAll(hub, routed.work), tally.resumed));
    if (!routed.looksAgain || routed.work.length + routed.done.length === 0) break;
    if (round >= ROUNDS || hub.host.signal.aborted) break;
    routed = await routeDue(hub, await tipOf(hub), { skip: tally.skip });
  }
  return { ...totalOf(tally), note };
}

/** Waves of `after` follow each other. */
async function runAll(hub: Hub, all: Work[]): Promise<Done[]> {
  const limit = pLimit(hub.parallel);
  const finished: (Done | undefined)[] = [];
  for (const wave of [...new Set(all.map((work) => work.wave))].sort((a, b) => a - b)) {
    const own = all.filter((work) => work.wave === wave);
    finished.push(...(await limit.map(own, async (work) => (await refused(hub, work)) ?? run(hub, work))));
  }
  return finished.filter((done) => done !== undefined);
}

/** One job cannot enter an environment. A plan is refused for its apply's too, so that it is known before the merge. */
async function refused(hub: Hub, work: Work): Promise<Done | undefined> {
  const policy = work.phase === "plan" && (await governanceAt(hub, work.job.base)).governance.policy;
  const environment = work.environment ?? (policy ? rulesFor(policy, work.cluster, []).environment : undefined);
  if (!environment) return undefined;
  const problem = new Problem({
    what: `The policy gives ${work.cluster} the environment "${environment}", which \`mode: auto\` cannot enter.`,
    fix: "Use the workflow of `slipway init --fleet`, or take `environment` and `planEnvironment` out of the policy.",
  });
  return undone(work, problem, (await threadsAwaiting(hub, [work]))[work.cluster]);
}
