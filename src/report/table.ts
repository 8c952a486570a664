import type { Blocker, ClusterGate } from "../model/approval.ts";
import type { Action } from "../model/change.ts";
import { changesOf, GOVERNANCE, hasFailed, hasWork, type ClusterPlan } from "../model/plan.ts";
import { countOf } from "./actions.ts";
import { andMore, sizeOf, take } from "./budget.ts";
import { name, row } from "./markdown.ts";
import { approversOf, type Voice } from "./voice.ts";
import { capitalised, number, present, series } from "./words.ts";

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
const ALWAYS = ["Add", "Change", "Replace", "Delete"];

/** Nothing is in its state yet, and the plan would put something there. */
export function isNew(plan: ClusterPlan<unknown>): boolean {
  const blank = plan.stages.every((stage) => stage.kind === "deferred" || (stage.kind === "planned" && stage.blank));
  return blank && changesOf(plan).length > 0;
}

export function isDeferred(plan: ClusterPlan<unknown>): boolean {
  return plan.stages.some(({ kind }) => kind === "deferred");
}

/** Failed plans, then by protected changes, destructions, updates and all changes. */
export function byRisk(standings: ClusterGate[]): ClusterGate[] {
  const scored = standings.map((standing) => {
    const { plan } = standing.record;
    const changes = changesOf(plan);
    const destroyed = countOf(changes, "delete") + countOf(changes, "replace");
    const score = [+hasFailed(plan), standing.protected.length, destroyed, countOf(changes, "update"), changes.length];
    return { standing, score };
  });
  scored.sort((a, b) => b.score.map((value, index) => value - (a.score[index] ?? 0)).find(Boolean) ?? 0);
  return scored.map(({ standing }) => standing);
}

function owedWords({ missing, from }: Extract<Blocker, { kind: "needs-approval" }>, voice: Voice): string {
  if (from.every((set) => set.length === 0))
    return `${missing > 1 ? `${missing} people` : "someone"} with write access`;
  return missing > 1 ? `${missing} approvals, from ${approversOf(from, voice)}` : approversOf(from, voice);
}

function approvalCell({ cluster, record, approvedBy, blockers, manual }: ClusterGate, voice: Voice): string {
  if (hasFailed(record.plan)) return "Cannot be approved";
  if (record.plan.objections.length > 0) return "Failed a check";
  const owed = blockers.find((blocker) => blocker.kind === "needs-approval");
  const guarded = blockers.some(({ kind }) => kind === "needs-allow-destroy");
  const needs = present([owed && owedWords(owed, voice), guarded && voice.code("--allow-destroy")]).join(", with ");
  const cell = present([
    approvedBy.length > 0 && `approved by ${series(approvedBy, voice.code, "and", 3)}`,
    needs && `needs ${needs}`,
  ]);
  if (cell.length === 0) cell.push(blockers.length > 0 ? "waiting" : "none needed");
  if (manual && cluster !== GOVERNANCE) cell.push(`waits for ${voice.command("apply")}`);
  return capitalised(cell.join("; "));
}

function clusterCell({ cluster, record: { plan } }: ClusterGate): string {
  if (cluster === GOVERNANCE) return "Approval rules";
  const changes = changesOf(plan);
  const deferred = isDeferred(plan);
  const remarks = present([
    isNew(plan) && "new",
    deferred && (changes.length > 0 ? "partly deferred" : "deferred"),
    !hasWork(plan) && "empty plan",
    hasWork(plan) && !hasFailed(plan) && !deferred && changes.length === 0 && "outputs only",
  ]);
  const risky = hasFailed(plan) || countOf(changes, "delete") + countOf(changes, "replace") > 0;
  return (risky ? `**${name(cluster)}**` : name(cluster)) + (remarks.length > 0 ? ` (${remarks.join(", ")})` : "");
}

/** A row for each cluster. With no voice there is no column for approvals. */
export function tableText(standings: ClusterGate[], voice: Voice | undefined, room: number): string {
  if (standings.length === 0) return "";
  const used = new Set(standings.flatMap(({ record }) => changesOf(record.plan).map(({ action }) => action)));
  const columns = Object.entries(COLUMNS).filter(
    ([title, actions]) => ALWAYS.includes(title) || actions.some((action) => used.has(action)),
  );
  const rows = standings.map((standing) => {
    const changes = changesOf(standing.record.plan);
    const counts = columns.map(([title, actions]) => {
      if (hasFailed(standing.record.plan)) return "failed";
      const count = actions.reduce((sum, action) => sum + countOf(changes, action), 0);
      if (count === 0) return isDeferred(standing.record.plan) && changes.length === 0 ? "?" : "–";
      return title === "Replace" || title === "Delete" ? `**${number(count)}**` : number(count);
    });
    return row([clusterCell(standing), ...counts, ...(voice ? [approvalCell(standing, voice)] : [])]);
  });
  const head = [
    row(["Cluster", ...columns.map(([title]) => title), ...(voice ? ["Approval"] : [])]),
    `|:--|${"--:|".repeat(columns.length)}${voice ? ":--|" : ""}`,
  ];
  const kept = take(rows, room - sizeOf(head), (count) => row([andMore(count)]));
  return kept.length > 0 ? [...head, ...kept].join("\n") : "";
}
