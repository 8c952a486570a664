import type { Blocker, ClusterGate } from "../model/approval.ts";
import type { Action } from "../model/change.ts";
import { GOVERNANCE } from "../model/plan-record.ts";
import { changesOf, hasFailed, hasWork, type ClusterPlan } from "../model/plan.ts";
import { countAction } from "./change.ts";
import { describeApprovers, type Formatter } from "./formatter.ts";
import { escapeName, tableRow } from "./markdown.ts";
import { capitalise, formatCount, joinList, nonEmpty } from "./phrases.ts";
import { andMore, linesByteLength, takeLines } from "./size-limit.ts";

const COLUMNS: Record<string, Action[]> = {
  Add: ["create"],
  Change: ["update"],
  Replace: ["replace"],
  Delete: ["delete"],
  Move: ["move"],
  Import: ["import"],
  Forget: ["forget"],
  Other: ["invoke", "unrecognised"],
};
const ALWAYS_SHOWN = ["Add", "Change", "Replace", "Delete"];

/** The state is empty, and the plan has changes. */
export function isNewCluster(plan: ClusterPlan<unknown>): boolean {
  const blank = plan.stages.every((stage) => stage.kind === "deferred" || (stage.kind === "planned" && stage.blank));
  return blank && changesOf(plan).length > 0;
}

export function hasDeferredStage(plan: ClusterPlan<unknown>): boolean {
  return plan.stages.some(({ kind }) => kind === "deferred");
}

/** Failed plans, then by protected changes, destructions, updates and all changes. */
export function sortByRisk(clusterGates: ClusterGate[]): ClusterGate[] {
  const scored = clusterGates.map((clusterGate) => {
    const { plan } = clusterGate.record;
    const changes = changesOf(plan);
    const destroyed = countAction(changes, "delete") + countAction(changes, "replace");
    const score = [
      +hasFailed(plan),
      clusterGate.protected.length,
      destroyed,
      countAction(changes, "update"),
      changes.length,
    ];
    return { clusterGate, score };
  });
  scored.sort((a, b) => b.score.map((value, index) => value - (a.score[index] ?? 0)).find(Boolean) ?? 0);
  return scored.map(({ clusterGate }) => clusterGate);
}

function describeMissingApprovals(
  { missing, from }: Extract<Blocker, { kind: "needs-approval" }>,
  format: Formatter,
): string {
  if (from.every((set) => set.length === 0))
    return `${missing > 1 ? `${missing} people` : "someone"} with write access`;
  return missing > 1
    ? `${missing} approvals, from ${describeApprovers(from, format)}`
    : describeApprovers(from, format);
}

function approvalCell({ cluster, record, approvedBy, blockers, manual }: ClusterGate, format: Formatter): string {
  if (hasFailed(record.plan)) return "Cannot be approved";
  if (record.plan.objections.length > 0) return "Failed a check";
  const needsApproval = blockers.find((blocker) => blocker.kind === "needs-approval");
  const needsAllowDestroy = blockers.some(({ kind }) => kind === "needs-allow-destroy");
  const needs = nonEmpty([
    needsApproval && describeMissingApprovals(needsApproval, format),
    needsAllowDestroy && format.code("--allow-destroy"),
    blockers.some(({ kind }) => kind === "needs-allow-skew") && format.code("--allow-skew"),
  ]).join(", with ");
  const cell = nonEmpty([
    approvedBy.length > 0 && `approved by ${joinList(approvedBy, format.code, "and", 3)}`,
    needs && `needs ${needs}`,
  ]);
  if (cell.length === 0) cell.push(blockers.length > 0 ? "waiting" : "none needed");
  if (manual && cluster !== GOVERNANCE) cell.push(`waits for ${format.command("apply")}`);
  return capitalise(cell.join("; "));
}

function clusterCell({ cluster, record: { plan, isTemplate, previewOf } }: ClusterGate): string {
  if (cluster === GOVERNANCE) return "Approval rules";
  if (isTemplate) return `${escapeName(cluster)} (template)`;
  const changes = changesOf(plan);
  const deferred = hasDeferredStage(plan);
  const notes = nonEmpty([
    previewOf && "preview",
    isNewCluster(plan) && "new",
    deferred && (changes.length > 0 ? "partly deferred" : "deferred"),
    !hasWork(plan) && "empty plan",
    hasWork(plan) && !hasFailed(plan) && !deferred && changes.length === 0 && "outputs only",
  ]);
  const risky = hasFailed(plan) || countAction(changes, "delete") + countAction(changes, "replace") > 0;
  return (
    (risky ? `**${escapeName(cluster)}**` : escapeName(cluster)) + (notes.length > 0 ? ` (${notes.join(", ")})` : "")
  );
}

/** A row for each cluster. Without `format`, the column for approvals is left out. */
export function tableText(clusterGates: ClusterGate[], format: Formatter | undefined, maxBytes: number): string {
  if (clusterGates.length === 0) return "";
  const used = new Set(clusterGates.flatMap(({ record }) => changesOf(record.plan).map(({ action }) => action)));
  const columns = Object.entries(COLUMNS).filter(
    ([title, actions]) => ALWAYS_SHOWN.includes(title) || actions.some((action) => used.has(action)),
  );
  const rows = clusterGates.map((clusterGate) => {
    const changes = changesOf(clusterGate.record.plan);
    const counts = columns.map(([title, actions]) => {
      if (hasFailed(clusterGate.record.plan)) return "failed";
      const count = actions.reduce((sum, action) => sum + countAction(changes, action), 0);
      if (count === 0) return hasDeferredStage(clusterGate.record.plan) && changes.length === 0 ? "?" : "–";
      return title === "Replace" || title === "Delete" ? `**${formatCount(count)}**` : formatCount(count);
    });
    return tableRow([clusterCell(clusterGate), ...counts, ...(format ? [approvalCell(clusterGate, format)] : [])]);
  });
  const head = [
    tableRow(["Cluster", ...columns.map(([title]) => title), ...(format ? ["Approval"] : [])]),
    `|:--|${"--:|".repeat(columns.length)}${format ? ":--|" : ""}`,
  ];
  const kept = takeLines(rows, maxBytes - linesByteLength(head), (count) => tableRow([andMore(count)]));
  return kept.length > 0 ? [...head, ...kept].join("\n") : "";
}
