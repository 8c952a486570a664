import { canonical } from "../../lib/digest.ts";
import type { Cluster } from "../../model/cluster.ts";
import { PLAN_KINDS, type PlanKind } from "../../model/plan-kind.ts";
import type { RulesInForce, Timing } from "../../model/policy.ts";
import { firstEnvironments, hasPlanRules, strictestProtection, strictestTiming } from "../../spec/rules.ts";
import type { ActionContext } from "../action-context.ts";
import { fetchGovernance, fetchRules } from "../fetch-policy.ts";

/** For each kind of plan that has another soak or other windows: those, and the widest kind that has the same. */
export type TimingByPlan = Partial<Record<PlanKind, { timing: Timing; reliesOn: PlanKind }>>;

/**
 * One job applies all the changes, so it has one environment: that of the rules which match all their authors, else
 * the first that any one change has.
 */
export async function fetchTipRules(
  context: ActionContext,
  cluster: Cluster,
  tip: string,
  authorsOfEach: string[][],
  plan?: PlanKind,
): Promise<RulesInForce> {
  // A change whose author is not known matches no rule with `authors`.
  const everyone = authorsOfEach.some((authors) => authors.length === 0) ? [] : authorsOfEach.flat();
  const together = await fetchRules(context, tip, cluster, everyone, plan);
  const all = [
    together,
    ...(await Promise.all(authorsOfEach.map((authors) => fetchRules(context, tip, cluster, authors, plan)))),
  ];
  return { ...together, ...strictestProtection(all), ...firstEnvironments(all), ...strictestTiming(all) };
}

export async function fetchTimingByPlan(
  context: ActionContext,
  cluster: Cluster,
  tip: string,
  authorsOfEach: string[][],
): Promise<TimingByPlan | undefined> {
  if (!hasPlanRules((await fetchGovernance(context, tip)).governance.policy)) return undefined;
  const timingOf = async (plan?: PlanKind) =>
    strictestTiming([await fetchTipRules(context, cluster, tip, authorsOfEach, plan)]);
  const all: TimingByPlan = {};
  let [wider, reliesOn]: [Timing, PlanKind?] = [await timingOf()];
  for (const plan of PLAN_KINDS) {
    const timing = await timingOf(plan);
    if (canonical(timing) !== canonical(wider)) [wider, reliesOn] = [timing, plan];
    if (reliesOn) all[plan] = { timing, reliesOn };
  }
  return all;
}
