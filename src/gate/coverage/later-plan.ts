import type { ApprovedPlan, UncoveredChange } from "../../model/approval.ts";
import type { JournalEntry } from "../../model/ledger.ts";
import type { PlanRecord } from "../../model/plan-record.ts";
import { findUncovered } from "./coverage.ts";
import { findUnapprovedTogether } from "./together.ts";

/* Compares a later plan of the same edits with an approved one, before anything is applied. */

type LaterPlan = Pick<PlanRecord, "plan" | "seq">;

/** Whether the approval carries over to the later plan. */
export function staysWithin(later: LaterPlan, approvedPlan: ApprovedPlan, journal: JournalEntry[]): boolean {
  const sameStages = later.plan.stages.every((stage) => {
    const approved = approvedPlan.plan.stages.find(({ name }) => name === stage.name);
    if (stage.kind === "failed" || !approved || approved.kind === "failed") return false;
    if (stage.kind === "deferred" && approved.kind !== "deferred") return false;
    return Object.entries(stage.pins).every(([name, version]) => (approved.pins[name] ?? version) === version);
  });
  return sameStages && findAddedChanges(later, approvedPlan, journal).length === 0;
}

export function findAddedChanges(
  later: LaterPlan,
  approvedPlan: ApprovedPlan,
  journal: JournalEntry[],
): UncoveredChange[] {
  const context = {
    approvedPlans: [approvedPlan],
    journal: journal.filter(({ seq }) => seq <= later.seq),
    isProtected: () => true,
  };
  return later.plan.stages.flatMap((stage) => {
    if (stage.kind !== "planned") return [];
    const uncovered = findUncovered(stage.name, stage.changes, context);
    return uncovered.length > 0 ? uncovered : findUnapprovedTogether(stage.name, stage, [approvedPlan]);
  });
}
