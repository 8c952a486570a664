import type { Blocker } from "../model/approval.ts";
import type { Diagnostic } from "../model/diagnostic.ts";
import { hasFailed, hasWork, type PlanRecord } from "../model/plan.ts";
import type { Finding } from "../model/problem.ts";
import type { ClusterResult, Progress, StageResult } from "../model/result.ts";
import { headline } from "./actions.ts";
import { explain } from "./blocker.ts";
import { causeOf, destructionsOf, fateOf } from "./destructions.ts";
import { partsOf, previewNote, summaryOf } from "./detail.ts";
import { inert, linesOf, visible } from "./plain.ts";
import { progressWords } from "./progress.ts";
import * as words from "./result.ts";
import { isNew } from "./table.ts";
import { diagnosticLines, findingLine, placeOf, plainVoice, TERMINAL } from "./voice.ts";
import { present, sentences, series } from "./words.ts";

const STYLES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33 };
type Style = keyof typeof STYLES;
const SIGNS: Record<string, Style> = { "+": "green", "-": "red", "!": "red", "~": "yellow", "#": "dim" };

type Line = string | { text: string; style: Style | undefined };

/** Every line leaves through here, so that the only escapes in it are Slipway's own. */
function print(lines: Line[], colour = false): string {
  const paint = (line: Line): string => {
    const { text, style } = typeof line === "string" ? { text: line, style: undefined } : line;
    const safe = inert(visible(text));
    return colour && style ? `\x1b[${STYLES[style]}m${safe}\x1b[0m` : safe;
  };
  return lines.map(paint).join("\n");
}

function apart(groups: Line[][]): Line[] {
  return groups.filter((group) => group.length > 0).flatMap((group, index) => (index > 0 ? ["", ...group] : group));
}

function errorLines(stage: string, diagnostics: Diagnostic[]): Line[] {
  const lines = diagnostics.flatMap(diagnosticLines).map((line) => `    ${line}`);
  return [{ text: `  Stage ${stage} failed.`, style: "red" }, ...lines];
}

function recordLines(record: PlanRecord, guarded: string[]): Line[] {
  const { plan } = record;
  const parts = partsOf(record, guarded);
  const stages = plan.stages.flatMap((stage): Line[] => {
    if (stage.kind === "failed") return errorLines(stage.name, stage.diagnostics);
    const own = parts.filter((part) => part.stage === stage.name);
    const lines = own.flatMap(({ title, previewAfter, isDiff, entries }): Line[] => [
      previewAfter ? `  ${previewNote(previewAfter, String)}` : `  ${title} (stage ${stage.name}):`,
      ...entries
        .flatMap(({ head, body }) => [head, ...body])
        .map((line) => ({ text: `    ${line}`, style: isDiff ? SIGNS[line.charAt(0)] : undefined })),
    ]);
    if (stage.kind === "planned") return lines;
    return [`  Stage ${stage.name} is deferred: it depends on ${series(stage.waitsFor, String)}.`, ...lines];
  });
  const finding = (label: string, style: Style) => (one: Finding) => ({
    text: `  ${label}: ${findingLine(one, TERMINAL)}`,
    style,
  });
  const body = [
    ...stages,
    ...plan.warnings.map(finding("Warning", "yellow")),
    ...plan.objections.map(finding("Check failed", "red")),
  ];
  return body.length > 0 ? [{ text: `Cluster ${plan.cluster}`, style: "bold" }, ...body] : [];
}

/** The diffs, and then what matters most, where the eye lands: the destructions and a line for each cluster. */
export function planText(
  records: PlanRecord[],
  options: { colour: boolean; protected?: Record<string, string[]> },
): string {
  if (records.length === 0) return "No cluster to plan.";
  const guarded = new Map(Object.entries(options.protected ?? {}));
  const standings = records.map((record) => {
    return { cluster: record.plan.cluster, record, protected: guarded.get(record.plan.cluster) ?? [] };
  });
  const destructions = destructionsOf(standings).map((one): Line => {
    const fate = `${one.cluster}: ${one.change.address} ${fateOf(one.change)}.`;
    return { text: sentences(fate, causeOf(one, String), one.isProtected && "Needs --allow-destroy."), style: "red" };
  });
  const summaries = records.map((record): Line => {
    const { plan } = record;
    const text = `${plan.cluster}: ${summaryOf(record)}${isNew(plan) ? " (NEW CLUSTER: its state is empty)" : ""}`;
    return { text, style: hasFailed(plan) ? "red" : hasWork(plan) ? "bold" : "green" };
  });
  const diffs = standings.map((standing) => recordLines(standing.record, standing.protected));
  return print(apart([...diffs, destructions, summaries]), options.colour);
}

function blockerLines(blocker: Blocker, inJob = false): string[] {
  // Only a comment can start a manual apply, also when this is read in a log.
  const {
    what,
    items = [],
    fix,
  } = explain(blocker, inJob && blocker.kind === "needs-apply" ? plainVoice("/") : TERMINAL);
  return present([`  ${what}`, ...items.map((item) => `    ${item}`), fix && !inJob && `  ${fix}`]);
}

function stageLines(stage: StageResult): Line[] {
  const yaml = words.volatileLines(stage);
  return [
    ...words.retryLines(stage, TERMINAL).map((line) => `  ${line}`),
    ...(stage.diagnostics.length > 0 ? errorLines(stage.name, stage.diagnostics) : []),
    ...(stage.unconverged.length > 0 ? [`  ${words.unconvergedLead(stage, TERMINAL)}`] : []),
    ...stage.unconverged.map((change) => `    ${headline(change)}`),
    ...(yaml.length > 0 ? [`  ${words.VOLATILE_ADVICE}`, ...yaml.map((line) => `    ${line}`)] : []),
  ];
}

const RESULT_STYLES: Record<ClusterResult["result"], Style> = {
  failed: "red",
  blocked: "yellow",
  postponed: "yellow",
  changes: "bold",
  applied: "green",
  "no-changes": "green",
};

/** `inJob` is for a workflow's log, whose reader acts through comments and not through flags. */
export function resultText(results: ClusterResult[], { colour, inJob }: { colour: boolean; inJob?: boolean }): string {
  if (results.length === 0) return "Nothing to do.";
  const lines = results.flatMap((result): Line[] => {
    const work = words.workOf(result);
    const notes = [
      ...result.findings.map((finding) => findingLine(finding, TERMINAL)),
      ...(result.result === "postponed" ? [words.postponedLine(result, inJob ? plainVoice("/") : TERMINAL)] : []),
      ...words.assetsLines(result.assets, TERMINAL),
    ];
    return [
      {
        text: `${result.name}: ${words.resultWord(result)}${work && ` (${work})`}`,
        style: RESULT_STYLES[result.result],
      },
      ...result.stages.flatMap(stageLines),
      ...result.blockers.flatMap((blocker) => blockerLines(blocker, inJob)),
      ...(inJob && result.blockers.length > 0
        ? ["  See the comment on the pull request or issue for the next step."]
        : []),
      ...notes.map((line) => `  ${line}`),
    ];
  });
  return print(lines, colour);
}

/** `file:line: key: what`, as editors read it, with the fix below. */
export function findingsText(findings: Finding[]): string {
  const lines = findings.flatMap(({ at, what, fix }) => {
    const [first, ...rest] = linesOf(what);
    const below = present([...rest, ...linesOf(fix)]).map((line) => `  ${line}`);
    return [present([at && placeOf(at), at?.key, first]).join(": "), ...below];
  });
  return print(lines);
}

export function progressLine(progress: Progress): string {
  const label = `[${present([progress.cluster, progress.stage]).join("/")}]`;
  const lines = progress.kind === "output" ? linesOf(progress.line) : [progressWords(progress, TERMINAL)];
  return print(lines.map((line) => `${label} ${line}`));
}
