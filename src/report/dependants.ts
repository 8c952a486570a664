import type { ClusterGate } from "../model/approval.ts";
import type { ChangedOutputs } from "../model/dependency.ts";
import type { PlanRecord } from "../model/plan-record.ts";
import type { DeferredStage } from "../model/plan.ts";
import { groupBy } from "./group-by.ts";
import { codeSpan, escapeName } from "./markdown.ts";
import { joinList, joinSentences } from "./phrases.ts";

type Show = (text: string) => string;

const WHY_DEFERRED: Record<NonNullable<DeferredStage["because"]>, string> = {
  unknown: "The new value is known only after the apply.",
  sensitive: "A sensitive value is never handed from one plan to another.",
  unreachable: "It is read in a way that cannot be given a new value.",
};

/** For a stage that waits for another spec's output. */
export function explainDeferral({ because }: Pick<DeferredStage, "because">): string | undefined {
  return because && WHY_DEFERRED[because];
}

export function listChangedReads(upstream: ChangedOutputs[], code: Show): string {
  return joinList(
    upstream.flatMap(({ outputs }) => outputs),
    code,
    "and",
    6,
  );
}

/** Why a cluster is planned, when outputs that it reads are changing. `who` is its name, or several. */
export function describeReads({ upstream = [], plan }: PlanRecord, who: string[], code: Show): string | undefined {
  if (upstream.length === 0) return undefined;
  const isOne = upstream.flatMap(({ outputs }) => outputs).length === 1;
  const isPlanned = plan.stages.every(({ kind }) => kind === "planned");
  return joinSentences(
    `${joinList(who, String, "and", 20)} ${who.length > 1 ? "read" : "reads"} ${listChangedReads(upstream, code)}, which ${isOne ? "changes" : "change"}.`,
    isPlanned && `${who.length > 1 ? "They are" : "It is"} planned with the new ${isOne ? "value" : "values"}.`,
  );
}

/** Clusters with the same reason share a line. */
export function dependantLines(clusterGates: ClusterGate[]): string[] {
  const groups = groupBy(clusterGates, ({ record }) => describeReads(record, [], String) ?? "");
  return [...groups.values()].flatMap((group) => {
    const names = group.map(({ cluster }) => cluster).sort();
    return (group[0] && describeReads(group[0].record, names.map(escapeName), codeSpan)) ?? [];
  });
}

/** For the CLI, which applies only the clusters that were named. */
export function readersLeftText(names: string[]): string {
  const verb = names.length > 1 ? "read" : "reads";
  return `${joinList(names, String, "and", 20)} ${verb} outputs that have changed. Next: slipway apply ${names.join(" ")}`;
}
