import type { Blocker, ClusterGate } from "../model/approval.ts";
import type { Diagnostic } from "../model/diagnostic.ts";
import { GOVERNANCE, isAppliedOnMerge } from "../model/plan-record.ts";
import { hasWork, NO_STAGE } from "../model/plan.ts";
import { describeLapse, explainBlocker, explanationText } from "./blocker.ts";
import { dependantLines, explainDeferral } from "./dependants.ts";
import { diagnosticLines, findingLine } from "./finding.ts";
import type { Formatter } from "./formatter.ts";
import { groupBy } from "./group-by.ts";
import { exclusionLines, observationLines } from "./inputs.ts";
import { alertBlock, codeBlock, codeSpan, escapeBlockLine, escapeName, joinBlocks } from "./markdown.ts";
import { joinList, joinSentences, nonEmpty, plural } from "./phrases.ts";
import { truncate } from "./plain.ts";
import { isNewCluster } from "./plan-table.ts";
import { byteLength, shareBytes, takeBlocks, takeLines, type SizedWriter } from "./size-limit.ts";

/** A tool's errors in a code block, under a title. */
export function errorWriter(title: string, diagnostics: Diagnostic[]): SizedWriter {
  const lines = diagnostics
    .flatMap((diagnostic, index) => [
      ...(index > 0 ? [""] : []),
      ...takeLines(
        diagnosticLines(diagnostic).map((line) => truncate(line, 600)),
        6000,
      ),
    ])
    .map(escapeBlockLine);
  return (maxBytes) => joinBlocks(title, codeBlock(takeLines(lines, maxBytes - byteLength(title) - 16)));
}

/** Clusters that fail in the same way share one report. */
export function failuresText(clusterGates: ClusterGate[], maxBytes: number): string {
  const failures = clusterGates.flatMap(({ cluster, record }) =>
    record.plan.stages.flatMap((stage) => (stage.kind === "failed" ? [{ cluster, stage }] : [])),
  );
  const writers = [...groupBy(failures, ({ stage }) => JSON.stringify(stage)).values()].flatMap((group) => {
    const names = joinList(group, ({ cluster }) => escapeName(cluster));
    return group.slice(0, 1).map(({ stage }) => {
      const ofStage = stage.name === NO_STAGE ? "" : ` of stage ${escapeName(stage.name)}`;
      return errorWriter(`**${names}: the plan${ofStage} failed.**`, stage.diagnostics);
    });
  });
  return joinBlocks(...shareBytes(writers.slice(0, Math.max(1, maxBytes / 400)), maxBytes));
}

export function blockerWriter(blocker: Blocker, format: Formatter): SizedWriter {
  const explanation = explainBlocker(blocker, format);
  const opening = byteLength(explanationText(explanation, 0));
  return (maxBytes) => explanationText(explanation, maxBytes - opening - 1);
}

/** The blockers that neither the table nor the destructions show. */
export function blockersText(blockers: Blocker[], format: Formatter, maxBytes: number): string {
  const shownElsewhere: Blocker["kind"][] = ["needs-approval", "needs-lgtm", "needs-apply", "plan-failed"];
  const writers = blockers.flatMap((blocker): SizedWriter[] => {
    if (blocker.kind === "needs-allow-destroy") {
      return blocker.maxDeletes === undefined ? [] : [() => explainBlocker(blocker, format).what];
    }
    if (blocker.kind === "not-applied" && blocker.progress === "unasked") return [];
    return shownElsewhere.includes(blocker.kind) ? [] : [blockerWriter(blocker, format)];
  });
  const each = Math.max(800, maxBytes / (writers.length + 1));
  return takeBlocks([...new Set(writers.map((write) => write(each)))], maxBytes);
}

/** An alert for what the counts do not show: a new cluster, or an edit to the approval rules. */
export function importantText(clusterGates: ClusterGate[]): string {
  const fresh = clusterGates
    .filter(({ record }) => isNewCluster(record.plan) && !record.previewOf)
    .map(({ cluster }) => cluster);
  const rules = clusterGates.find(({ cluster }) => cluster === GOVERNANCE)?.record;
  const governs = rules?.governs?.length ? ` to ${joinList(rules.governs, escapeName)}` : "";
  return alertBlock(
    "IMPORTANT",
    joinBlocks(
      fresh.length > 0 &&
        `**NEW CLUSTER${fresh.length > 1 ? "S" : ""}: ${joinList(fresh, escapeName, "and", 20)}.** The state is empty, so everything is created. If you expected existing objects, check the backend and the workspace.`,
      rules &&
        `**This edits the rules on who may approve changes${governs}:** ${joinList(rules.edits.files, codeSpan)}. It needs approval under the current rules, not the new ones.`,
    ),
  );
}

function deferredLines({ cluster, record }: ClusterGate): string[] {
  return record.plan.stages.flatMap((stage) =>
    stage.kind === "deferred"
      ? joinSentences(
          `Stage ${escapeName(stage.name)} of ${escapeName(cluster)} is **deferred**: it depends on ${joinList(stage.waitsFor, codeSpan)}, so it is planned during the apply.`,
          explainDeferral(stage),
          stage.because
            ? "Your approval covers what it creates. For any other change, Slipway asks again here after the merge."
            : "Your approval covers what it creates, and any updates if the cluster is new. Other changes need another approval.",
        )
      : [],
  );
}

/** The notes below the table: unchanged clusters, lapsed approvals, warnings and deferred stages. */
export function planNotes(clusterGates: ClusterGate[], unchanged: ClusterGate[], format: Formatter): string[] {
  const names = (some: ClusterGate[], max?: number): string =>
    joinList(some, ({ cluster }) => escapeName(cluster), "and", max);
  const lapses = clusterGates.flatMap(({ cluster, blockers }) =>
    blockers.flatMap((one) => (one.kind === "needs-approval" ? one.lapsed : [])).map((lapse) => ({ cluster, lapse })),
  );
  const empty = clusterGates.filter(
    ({ record, blockers }) =>
      isAppliedOnMerge(record) && !hasWork(record.plan) && blockers.some(({ kind }) => kind === "needs-approval"),
  );
  return nonEmpty([
    ...clusterGates.flatMap(({ cluster, record }) => exclusionLines(cluster, record.edits, format)),
    ...dependantLines(clusterGates),
    unchanged.length > 0 && `No changes in ${names(unchanged, 30)}.`,
    ...[...groupBy(lapses, ({ lapse }) => describeLapse(lapse, format))].map(([line, group]) =>
      joinSentences(clusterGates.length > 1 && `**${joinList(group, ({ cluster }) => format.name(cluster))}:**`, line),
    ),
    empty.length > 0 &&
      `The plan for ${names(empty)} is empty, but the edits still need approval: provisioners, Helm hooks and values that are known only after apply do not show in a plan.`,
    ...clusterGates.flatMap(({ cluster, record }) =>
      record.plan.warnings.map((warning) => `**Warning** for ${format.name(cluster)}: ${findingLine(warning, format)}`),
    ),
    ...clusterGates.flatMap(deferredLines),
    ...clusterGates.flatMap(({ cluster, record }) => observationLines(cluster, record.observation, format)),
  ]);
}

export function moreNotes(count: number): string {
  return `… and ${plural(count, "more note")}.`;
}
