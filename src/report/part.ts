import type { ClusterGate } from "../model/approval.ts";
import type { PlanPart } from "../model/part.ts";
import type { ClusterResult } from "../model/result.ts";
import type { Formatter } from "./formatter.ts";
import { alertBlock, joinBlocks } from "./markdown.ts";
import { joinList } from "./phrases.ts";

/** "stage addons", or "`a.b` in stage infra, and whatever it depends on" */
export function describePart({ targets, stages }: PlanPart, { code, name }: Formatter): string {
  const where = `${stages.length > 1 ? "stages" : "stage"} ${joinList(stages, name)}`;
  if (targets.length === 0) return where;
  return `${joinList(targets, (target) => code(target, 200), "and", 10)} in ${where}, and whatever it depends on`;
}

export function partialPlansAlert(clusterGates: ClusterGate[], format: Formatter): string {
  const lines = clusterGates.flatMap(({ cluster, record: { plan } }) =>
    plan.part ? `**Partial plan of ${format.name(cluster)}:** only ${describePart(plan.part, format)}.` : [],
  );
  const isBeforeMerge = clusterGates.some(
    ({ record, beforeMerge = "left" }) => record.plan.part && beforeMerge !== "left",
  );
  const where = isBeforeMerge ? "an approval of its own" : "approval on a cluster issue";
  const rest = `The rest is neither shown nor applied. After the apply, it waits for ${where}.`;
  return alertBlock("WARNING", joinBlocks(...lines.slice(0, 5), lines.length > 0 && rest));
}

export function describePartlyApplied(
  { name, part, reservedBy }: ClusterResult,
  format: Formatter,
): string | undefined {
  if (!part) return undefined;
  const rest = format.cli
    ? `Run ${format.code(format.command("plan", name))} to see the rest.`
    : `The plan of the rest follows on ${reservedBy === undefined ? "its cluster issue" : "this pull request"}.`;
  return `Cluster ${format.name(name)} is partly applied: only ${describePart(part, format)}. ${rest}`;
}
