import type { ApprovedPlan, UncoveredChange } from "../../model/approval.ts";
import { findNodeGroups } from "../../plan/node-groups.ts";
import type { PhasedPlan } from "../../plan/phases.ts";
import { listGroupsTogether, mayRollTogether } from "../../plan/rolling-together.ts";

/** The changes of node groups that would roll together, where no approved plan said so. `rollout: single` says so. */
export function findUnapprovedTogether(
  stage: string,
  fresh: PhasedPlan,
  approvedPlans: ApprovedPlan[],
): UncoveredChange[] {
  const together = fresh.phased ? listGroupsTogether(fresh) : [];
  if (together.length === 0) return [];
  const approved = approvedPlans
    .flatMap(({ plan }) => plan.stages)
    .flatMap((one) => (one.name === stage && one.kind === "planned" ? listGroupsTogether(one) : []));
  const unapproved = new Set(together.filter((groups) => !mayRollTogether(groups, approved)).flat());
  return findNodeGroups(fresh.changes)
    .flatMap(([name, own]) => (unapproved.has(name) ? own : []))
    .map(({ address, action }) => ({ address, action, why: "rolls-together" }));
}
