import { isScriptOutput, type Action, type Change } from "./change.ts";
import type { Edits } from "./plan-record.ts";
import type { ClusterPlan, PlannedStage, StagePlan } from "./plan.ts";

/** What a rule's `plan` selects, from the wider to the narrower: an empty plan destroys nothing either. */
export const PLAN_KINDS = ["no-destroy", "empty"] as const;
export type PlanKind = (typeof PLAN_KINDS)[number];

/** An apply may go ahead under this thread only while its fresh plans are of this kind. */
export interface PlanCondition {
  thread: number;
  plan: PlanKind;
}

/** Nobody can tell what an invoked or unknown action does, and a forgotten object is lost to git. */
const HARMLESS: Action[] = ["create", "update", "move", "import"];

const rankOf = (kind: PlanKind | undefined) => (kind ? PLAN_KINDS.indexOf(kind) : -1);

export function isOfKind(kind: PlanKind | undefined, wanted: PlanKind | undefined): boolean {
  return rankOf(kind) >= rankOf(wanted);
}

/** The narrowest kind that they are all of. */
export function commonKind(kinds: (PlanKind | undefined)[]): PlanKind | undefined {
  return kinds.length === 0 ? undefined : PLAN_KINDS[Math.min(...kinds.map(rankOf))];
}

/** Changed outputs reach into other stages and clusters, and an abandoned stage's plan is empty without having looked. */
export function kindOfChanges(
  stage: Pick<PlannedStage<unknown>, "abandoned" | "outputs" | "changes">,
): PlanKind | undefined {
  if (stage.abandoned || stage.outputs.length > 0) return undefined;
  const isHarmless = (change: Change<unknown>) => HARMLESS.includes(change.action) && !isScriptOutput(change);
  if (!stage.changes.every(isHarmless)) return undefined;
  return stage.changes.length === 0 ? "empty" : "no-destroy";
}

export function kindOfStage(stage: StagePlan<unknown>): PlanKind | undefined {
  return stage.kind === "planned" ? kindOfChanges(stage) : undefined;
}

/** An edit to the policy has no stage, and so no kind. One to `ignore` or `volatile` hides later changes from review. */
export function kindOfPlan({
  plan: { stages = [], part },
  edits: { exclusions = [] },
}: {
  plan: Partial<ClusterPlan<unknown>>;
  edits: Pick<Edits, "exclusions">;
}): PlanKind | undefined {
  return part || exclusions.length > 0 ? undefined : commonKind(stages.map(kindOfStage));
}
