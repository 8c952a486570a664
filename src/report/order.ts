import { phasesOf, type RolloutPhase } from "../apply/phases.ts";
import type { ClusterGate } from "../model/approval.ts";
import type { ClusterPlan } from "../model/plan.ts";
import { blocks, fence, name } from "./markdown.ts";

const MOST_STEPS = 12;
const MOST_DIAGRAMS = 3;

function phaseWords({ kind, name: group = "" }: RolloutPhase): string {
  return {
    "control-plane": "control plane",
    "new-groups": "new node groups",
    group,
    rest: "removals and other changes",
  }[kind];
}

/** The steps of an apply, in order: each stage that has work, or each of its phases. */
export function stepsOf({ stages }: ClusterPlan<unknown>): string[] {
  const busy = stages.filter(
    (stage) => stage.kind === "deferred" || (stage.kind === "planned" && stage.changes.length > 0),
  );
  return busy.flatMap((stage) => {
    const phases = stage.kind === "planned" ? phasesOf(stage) : [];
    if (phases.length === 0) return [stage.kind === "deferred" ? `${stage.name}, deferred` : stage.name];
    return phases.map((phase) => `${busy.length > 1 ? `${stage.name}: ` : ""}${phaseWords(phase)}`);
  });
}

/** Mermaid reads `#35;` as a character, so that a label can hold any and none takes effect. */
function label(text: string): string {
  const short = text.length > 60 ? `…${text.slice(-59)}` : text;
  return short.replace(/[^\w .,:…-]/gu, (char) => `#${char.codePointAt(0)};`);
}

function diagram(all: string[]): string {
  const steps =
    all.length > MOST_STEPS
      ? [...all.slice(0, MOST_STEPS - 2), `… ${all.length - MOST_STEPS + 1} more`, ...all.slice(-1)]
      : all;
  const nodes = steps.map((step, index) => `s${index + 1}["${label(step)}"]`);
  return fence([`flowchart ${steps.length > 4 ? "TD" : "LR"}`, `  ${nodes.join(" -->|ready| ")}`], "mermaid");
}

/** A small diagram for each cluster whose apply has more than one step. Clusters with one order share one. */
export function orderBlocks(standings: ClusterGate[]): string[] {
  const orders = new Map<string, string[]>();
  for (const { cluster, record } of standings) {
    const steps = stepsOf(record.plan);
    if (steps.length > 1) orders.set(diagram(steps), [...(orders.get(diagram(steps)) ?? []), cluster]);
  }
  return [...orders].slice(0, MOST_DIAGRAMS).map(([drawn, [first = "", ...others]]) => {
    return blocks(`**Order for ${name(first)}**${others.length > 0 ? ` and ${others.length} more` : ""}`, drawn);
  });
}
