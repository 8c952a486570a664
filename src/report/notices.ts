import type { Blocker, ClusterGate } from "../model/approval.ts";
import type { Diagnostic } from "../model/diagnostic.ts";
import { GOVERNANCE, hasWork } from "../model/plan.ts";
import { explain, explanationText, lapseLine } from "./blocker.ts";
import { bytes, share, take, takeBlocks, type Writer } from "./budget.ts";
import { alert, blocks, code, fence, fenced, name } from "./markdown.ts";
import { cut } from "./plain.ts";
import { isNew } from "./table.ts";
import { diagnosticLines, findingLine, type Voice } from "./voice.ts";
import { groupBy, plural, present, sentences, series } from "./words.ts";

/** A tool's errors under a line that says whose they are. */
export function errorWriter(title: string, diagnostics: Diagnostic[]): Writer {
  const lines = diagnostics
    .flatMap((diagnostic, index) => [
      ...(index > 0 ? [""] : []),
      ...take(
        diagnosticLines(diagnostic).map((line) => cut(line, 600)),
        6000,
      ),
    ])
    .map(fenced);
  return (room) => blocks(title, fence(take(lines, room - bytes(title) - 16)));
}

/** Clusters that fail in the same way share one report. */
export function failuresText(standings: ClusterGate[], room: number): string {
  const failures = standings.flatMap(({ cluster, record }) =>
    record.plan.stages.flatMap((stage) => (stage.kind === "failed" ? [{ cluster, stage }] : [])),
  );
  const writers = [...groupBy(failures, ({ stage }) => JSON.stringify(stage)).values()].flatMap((group) => {
    const names = series(group, ({ cluster }) => name(cluster));
    return group
      .slice(0, 1)
      .map(({ stage }) =>
        errorWriter(`**${names}: the plan of stage ${name(stage.name)} failed.**`, stage.diagnostics),
      );
  });
  return blocks(...share(writers.slice(0, Math.max(1, room / 400)), room));
}

export function blockerWriter(blocker: Blocker, voice: Voice): Writer {
  const explanation = explain(blocker, voice);
  const opening = bytes(explanationText(explanation, 0));
  return (room) => explanationText(explanation, room - opening - 1);
}

/** The blockers that neither the table nor the destructions show. */
export function blockersText(blockers: Blocker[], voice: Voice, room: number): string {
  const shownElsewhere: Blocker["kind"][] = ["needs-approval", "needs-lgtm", "needs-apply", "plan-failed"];
  const writers = blockers.flatMap((blocker): Writer[] => {
    if (blocker.kind === "needs-allow-destroy") {
      return blocker.maxDeletes === undefined ? [] : [() => explain(blocker, voice).what];
    }
    return shownElsewhere.includes(blocker.kind) ? [] : [blockerWriter(blocker, voice)];
  });
  const each = Math.max(800, room / (writers.length + 1));
  return takeBlocks([...new Set(writers.map((write) => write(each)))], room);
}

/** What a reviewer would not guess from the counts. */
export function importantText(standings: ClusterGate[]): string {
  const fresh = standings.filter(({ record }) => isNew(record.plan)).map(({ cluster }) => cluster);
  const rules = standings.find(({ cluster }) => cluster === GOVERNANCE)?.record;
  const governs = rules?.governs?.length ? ` to ${series(rules.governs, name)}` : "";
  return alert(
    "IMPORTANT",
    blocks(
      fresh.length > 0 &&
        `**NEW CLUSTER${fresh.length > 1 ? "S" : ""}: ${series(fresh, name, "and", 20)}.** The state is empty, so everything is created. If you expected existing objects, check the backend and the workspace.`,
      rules &&
        `**This edits the rules on who may approve changes${governs}:** ${series(rules.edits.files, code)}. It needs approval under the current rules, not the new ones.`,
    ),
  );
}

function deferredLines({ cluster, record }: ClusterGate): string[] {
  return record.plan.stages.flatMap((stage) =>
    stage.kind === "deferred"
      ? `Stage ${name(stage.name)} of ${name(cluster)} is **deferred**: it depends on ${series(stage.waitsFor, code)}, so it is planned during the apply. Your approval covers what it creates, and any updates if the cluster is new. Other changes need another approval.`
      : [],
  );
}

/** The small print below the table. */
export function remarksOf(standings: ClusterGate[], unchanged: ClusterGate[], voice: Voice): string[] {
  const names = (some: ClusterGate[], max?: number): string => series(some, ({ cluster }) => name(cluster), "and", max);
  const lapses = standings.flatMap(({ cluster, blockers }) =>
    blockers.flatMap((one) => (one.kind === "needs-approval" ? one.lapsed : [])).map((lapse) => ({ cluster, lapse })),
  );
  const empty = standings.filter(
    ({ cluster, record, blockers }) =>
      cluster !== GOVERNANCE && !hasWork(record.plan) && blockers.some(({ kind }) => kind === "needs-approval"),
  );
  return present([
    unchanged.length > 0 && `No changes in ${names(unchanged, 30)}.`,
    ...[...groupBy(lapses, ({ lapse }) => lapseLine(lapse, voice))].map(([line, group]) =>
      sentences(standings.length > 1 && `**${series(group, ({ cluster }) => voice.name(cluster))}:**`, line),
    ),
    empty.length > 0 &&
      `The plan for ${names(empty)} is empty, but the edits still need approval: provisioners, Helm hooks and values that are known only after apply do not show in a plan.`,
    ...standings.flatMap(({ cluster, record }) =>
      record.plan.warnings.map((warning) => `**Warning** for ${voice.name(cluster)}: ${findingLine(warning, voice)}`),
    ),
    ...standings.flatMap(deferredLines),
  ]);
}

export function moreRemarks(count: number): string {
  return `… and ${plural(count, "more note")}.`;
}
