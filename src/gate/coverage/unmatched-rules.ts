import { isOfKind, kindOfChanges, type PlanCondition } from "../../model/plan-kind.ts";
import type { PlannedStage } from "../../model/plan.ts";
import type { HashedChange } from "./change-rules.ts";
import { findUncovered, type CoverageContext } from "./coverage.ts";

/**
 * The conditions that a stage's fresh plan does not meet. What a thread with no condition has had approved is left
 * out, or a bump that waits with an empty plan would stop each change that is merged after it.
 */
export function findUnmetConditions(
  stage: string,
  fresh: Pick<PlannedStage<unknown>, "abandoned" | "outputs"> & { changes: HashedChange[] },
  conditions: PlanCondition[],
  context: CoverageContext,
): PlanCondition[] {
  if (conditions.length === 0) return [];
  const approvedPlans = context.approvedPlans.filter(({ source }) =>
    conditions.every(({ thread }) => String(thread) !== source),
  );
  const uncovered = new Set(
    findUncovered(stage, fresh.changes, { ...context, approvedPlans }).map(({ address }) => address),
  );
  const shownOutputs = approvedPlans
    .flatMap(({ plan }) => plan.stages)
    .flatMap((one) => (one.name === stage && one.kind === "planned" ? one.outputs : []))
    .map(({ path }) => path[0]);
  const kind = kindOfChanges({
    abandoned: fresh.abandoned,
    changes: fresh.changes.filter(({ address }) => uncovered.has(address)),
    outputs: fresh.outputs.filter(({ path }) => !shownOutputs.includes(path[0])),
  });
  return conditions.filter(({ plan }) => !isOfKind(kind, plan));
}
