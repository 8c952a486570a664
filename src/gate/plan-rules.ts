import { PLAN_KINDS, type PlanKind } from "../model/plan-kind.ts";
import type { Governance } from "../model/policy.ts";
import { limitPlanRules } from "../spec/rules.ts";
import type { ReviewContext } from "./approvals.ts";

/** From no kind at all to the narrowest. */
export const KINDS_OR_NONE = [undefined, ...PLAN_KINDS];

export function limitGovernance(governance: Governance, kind: PlanKind | undefined): Governance {
  const policy = limitPlanRules(governance.policy, kind);
  return policy === governance.policy ? governance : { ...governance, policy };
}

/** A thread as it is judged if its plans are of this kind at best. */
export function limitToKind<Context extends ReviewContext>(context: Context, kind: PlanKind | undefined): Context {
  const { approverContext } = context;
  return {
    ...context,
    approverContext: { ...approverContext, governance: limitGovernance(approverContext.governance, kind) },
  };
}
