import type { ClusterPlan } from "../model/plan.ts";
import type { Finding } from "../model/problem.ts";
import { listRollingGroups } from "./node-groups.ts";
import { ordersItself, splitIntoPhases, type PhasedPlan } from "./phases.ts";

const MAX_NAMES = 20;

/** Each set of running node groups that this plan changes at once, with no check between them. */
export function listGroupsTogether(plan: PhasedPlan): string[][] {
  if (plan.changes.some(ordersItself)) return [];
  const phases = splitIntoPhases(plan).map(({ parts }) => parts.flatMap(({ changes }) => changes));
  return (phases.length > 0 ? phases : [plan.changes]).map(listRollingGroups).filter(({ length }) => length > 1);
}

/** Whether these groups are fewer than two, or all in one of the sets. */
export function mayRollTogether(groups: string[], sets: string[][]): boolean {
  return groups.length < 2 || sets.some((set) => groups.every((group) => set.includes(group)));
}

export function warnOfGroupsTogether({ stages }: ClusterPlan<unknown>): Finding[] {
  return stages.flatMap((stage) =>
    (stage.kind === "planned" ? listGroupsTogether(stage) : []).map((groups) => {
      const names = groups.slice(0, MAX_NAMES).map((group) => `\`${group}\``);
      if (groups.length > MAX_NAMES) names.push(`${groups.length - MAX_NAMES} more`);
      const { why, fix } = explainTogether(stage as PhasedPlan);
      return { what: `These node groups roll together, with no check between them, ${why}: ${names.join(", ")}.`, fix };
    }),
  );
}

function explainTogether(plan: PhasedPlan): { why: string; fix: string } {
  const toSeparate = "To roll them one at a time,";
  if (!plan.phased) return { why: "since the stage has `rollout: single`", fix: `${toSeparate} remove that line.` };
  const unneeding = { ...plan, changes: plan.changes.map((change) => ({ ...change, needs: undefined })) };
  return splitIntoPhases(unneeding).length > 0
    ? {
        why: "since they depend on each other",
        fix: `${toSeparate} remove the dependency, or change each in a pull request of its own.`,
      }
    : {
        why: "since the plan makes the cluster, its network or its state anew",
        fix: "Expect all their nodes to be disturbed at once.",
      };
}
