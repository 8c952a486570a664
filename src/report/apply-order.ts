import type { ClusterGate } from "../model/approval.ts";
import type { ClusterPlan } from "../model/plan.ts";
import { splitIntoPhases, type RolloutPart } from "../plan/phases.ts";
import { joinBlocks, codeBlock, escapeName } from "./markdown.ts";

const MAX_STEPS = 12;
export const MAX_EDGES = 30;
const MAX_DIAGRAMS = 3;

function describePart({ kind, name: group = "" }: RolloutPart): string {
  return {
    "control-plane": "control plane",
    "new-groups": "new node groups",
    group,
    rest: "removals and other changes",
  }[kind];
}

/** The steps of an apply, in order: each stage that has work, or each of its phases. */
export function listApplySteps({ stages }: ClusterPlan<unknown>): string[] {
  const withWork = stages.filter(
    (stage) => stage.kind === "deferred" || (stage.kind === "planned" && stage.changes.length > 0),
  );
  return withWork.flatMap((stage) => {
    const phases = stage.kind === "planned" ? splitIntoPhases(stage) : [];
    if (phases.length === 0) return [stage.kind === "deferred" ? `${stage.name}, deferred` : stage.name];
    return phases.map(
      ({ parts }) => `${withWork.length > 1 ? `${stage.name}: ` : ""}${parts.map(describePart).join(" with ")}`,
    );
  });
}

/** Escapes special characters as Mermaid entities, such as `#35;`, so that none is read as syntax. */
export function escapeLabel(text: string): string {
  const short = text.length > 60 ? `…${text.slice(-59)}` : text;
  return short.replace(/[^\w .,:…-]/gu, (char) => `#${char.codePointAt(0)};`);
}

function drawFlowchart(all: string[]): string {
  const steps =
    all.length > MAX_STEPS
      ? [...all.slice(0, MAX_STEPS - 2), `… ${all.length - MAX_STEPS + 1} more`, ...all.slice(-1)]
      : all;
  const nodes = steps.map((step, index) => `s${index + 1}["${escapeLabel(step)}"]`);
  return codeBlock([`flowchart ${steps.length > 4 ? "TD" : "LR"}`, `  ${nodes.join(" -->|ready| ")}`], "mermaid");
}

/** Which cluster is applied after which, where any of them reads outputs that change. */
export function clusterOrderBlock(clusterGates: ClusterGate[]): string {
  const ids = new Map(clusterGates.map(({ cluster }, index) => [cluster, `c${index + 1}`]));
  const node = (name: string) => `${ids.get(name)}["${escapeLabel(name)}"]`;
  if (!clusterGates.some(({ record }) => record.upstream?.some(({ cluster }) => ids.has(cluster)))) return "";
  const edges = clusterGates.flatMap(({ cluster, record: { after = [], upstream = [] } }) =>
    [...new Set([...upstream.map((one) => one.cluster), ...after])]
      .filter((other) => ids.has(other))
      .map((other) => `  ${node(other)} --> ${node(cluster)}`),
  );
  const more = edges.length > MAX_EDGES ? [`  more["… ${edges.length - MAX_EDGES} more"]`] : [];
  return joinBlocks(
    "**Order of clusters**",
    codeBlock(["flowchart LR", ...edges.slice(0, MAX_EDGES), ...more], "mermaid"),
  );
}

/** A small diagram for each cluster whose apply has more than one step. Clusters with the same steps share a diagram. */
export function orderBlocks(clusterGates: ClusterGate[]): string[] {
  const orders = new Map<string, string[]>();
  for (const { cluster, record } of clusterGates) {
    const steps = listApplySteps(record.plan);
    if (steps.length > 1) orders.set(drawFlowchart(steps), [...(orders.get(drawFlowchart(steps)) ?? []), cluster]);
  }
  return [...orders].slice(0, MAX_DIAGRAMS).map(([drawn, [first = "", ...others]]) => {
    return joinBlocks(
      `**Order for ${escapeName(first)}**${others.length > 0 ? ` and ${others.length} more` : ""}`,
      drawn,
    );
  });
}
