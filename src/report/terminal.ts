import type { Blocker } from "../model/approval.ts";
import type { Diagnostic } from "../model/diagnostic.ts";
import type { PlanRecord } from "../model/plan-record.ts";
import { hasFailed, hasWork } from "../model/plan.ts";
import type { Finding } from "../model/problem.ts";
import type { ClusterResult, Progress, StageResult } from "../model/result.ts";
import { explainBlocker } from "./blocker.ts";
import { changeHeadline } from "./change.ts";
import { checkHeadline } from "./checks.ts";
import {
  assetsLines,
  describePostponed,
  resultLabel,
  retryLines,
  summariseChanges,
  unconvergedHeading,
  VOLATILE_ADVICE,
  volatileLines,
} from "./cluster-result.ts";
import { describeReads, explainDeferral } from "./dependants.ts";
import { describeCause, describeDestruction, listDestructions } from "./destructions.ts";
import { halfDoneLines } from "./endings.ts";
import { diagnosticLines, findingLine, locationText } from "./finding.ts";
import { CLI_FORMATTER, plainFormatter } from "./formatter.ts";
import { describeParked } from "./parked.ts";
import { describePart, describePartlyApplied } from "./part.ts";
import { joinList, joinSentences, nonEmpty } from "./phrases.ts";
import { describeSkew } from "./skew.ts";
import { escapeWorkflowCommands, splitToolOutput, escapeInvisible } from "./plain.ts";
import { detailSections, previewNote, summarisePlan } from "./plan-details.ts";
import { isNewCluster } from "./plan-table.ts";
import { describeProgress } from "./progress.ts";

const STYLES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33 };
type TerminalStyle = keyof typeof STYLES;
const SIGNS: Record<string, TerminalStyle> = { "+": "green", "-": "red", "!": "red", "~": "yellow", "#": "dim" };

type TerminalLine = string | { text: string; style: TerminalStyle | undefined };

/** All terminal output passes through here, so that it holds no escape sequences but Slipway's own colours. */
function renderLines(lines: TerminalLine[], colour = false): string {
  const paint = (line: TerminalLine): string => {
    const { text, style } = typeof line === "string" ? { text: line, style: undefined } : line;
    const safe = escapeWorkflowCommands(escapeInvisible(text));
    return colour && style ? `\x1b[${STYLES[style]}m${safe}\x1b[0m` : safe;
  };
  return lines.map(paint).join("\n");
}

function separateGroups(groups: TerminalLine[][]): TerminalLine[] {
  return groups.filter((group) => group.length > 0).flatMap((group, index) => (index > 0 ? ["", ...group] : group));
}

function errorLines(stage: string, diagnostics: Diagnostic[]): TerminalLine[] {
  const lines = diagnostics.flatMap(diagnosticLines).map((line) => `    ${line}`);
  return [{ text: `  Stage ${stage} failed.`, style: "red" }, ...lines];
}

function recordLines(record: PlanRecord, protectedAddresses: string[]): TerminalLine[] {
  const { plan } = record;
  const parts = detailSections(record, protectedAddresses);
  const stages = plan.stages.flatMap((stage): TerminalLine[] => {
    if (stage.kind === "failed") return errorLines(stage.name, stage.diagnostics);
    const own = parts.filter((part) => part.stage === stage.name);
    const lines = own.flatMap(({ title, previewAfter, isDiff, entries }): TerminalLine[] => [
      previewAfter ? `  ${previewNote(previewAfter, String)}` : `  ${title} (stage ${stage.name}):`,
      ...entries
        .flatMap(({ head, body }) => [head, ...body])
        .map((line) => ({ text: `    ${line}`, style: isDiff ? SIGNS[line.charAt(0)] : undefined })),
    ]);
    if (stage.kind === "planned") return lines;
    const deferred = `Stage ${stage.name} is deferred: it depends on ${joinList(stage.waitsFor, String)}.`;
    return [`  ${joinSentences(deferred, explainDeferral(stage))}`, ...lines];
  });
  const finding = (label: string, style: TerminalStyle) => (one: Finding) => ({
    text: `  ${label}: ${findingLine(one, CLI_FORMATTER)}`,
    style,
  });
  const reads = describeReads(record, [plan.cluster], String);
  const body = [
    ...(plan.part ? [`  Partial plan: only ${describePart(plan.part, CLI_FORMATTER)}.`] : []),
    ...(reads ? [`  ${reads}`] : []),
    ...stages,
    ...(record.view.checks ?? []).flatMap((report) => [
      `  ${checkHeadline(report, `stage ${report.stage}`, String)}`,
      ...nonEmpty(report.text.split("\n")).map((line) => `    ${line}`),
    ]),
    ...plan.warnings.map(finding("Warning", "yellow")),
    ...(plan.skew ?? []).map((one): TerminalLine => ({
      text: `  Needs --allow-skew: ${describeSkew(one, CLI_FORMATTER)}`,
      style: "red",
    })),
    ...plan.objections.map(finding("Check failed", "red")),
  ];
  return body.length > 0 ? [{ text: `Cluster ${plan.cluster}`, style: "bold" }, ...body] : [];
}

/** The diffs come first, so that the destructions and each cluster's summary are what stays on screen. */
export function planText(
  records: PlanRecord[],
  options: { colour: boolean; protected?: Record<string, string[]> },
): string {
  if (records.length === 0) return "No cluster to plan.";
  const protectedByCluster = new Map(Object.entries(options.protected ?? {}));
  const clusterGates = records.map((record) => {
    return { cluster: record.plan.cluster, record, protected: protectedByCluster.get(record.plan.cluster) ?? [] };
  });
  const destructions = listDestructions(clusterGates).map((one): TerminalLine => {
    const sentence = `${one.cluster}: ${one.change.address} ${describeDestruction(one.change)}.`;
    return {
      text: joinSentences(sentence, describeCause(one, String), one.isProtected && "Needs --allow-destroy."),
      style: "red",
    };
  });
  const summaries = records.map((record): TerminalLine => {
    const { plan } = record;
    const text = `${plan.cluster}: ${summarisePlan(record)}${isNewCluster(plan) ? " (NEW CLUSTER: its state is empty)" : ""}`;
    return { text, style: hasFailed(plan) ? "red" : hasWork(plan) ? "bold" : "green" };
  });
  const diffs = clusterGates.map((clusterGate) => recordLines(clusterGate.record, clusterGate.protected));
  return renderLines(separateGroups([...diffs, destructions, summaries]), options.colour);
}

function blockerLines(blocker: Blocker, inJob = false): string[] {
  // In a workflow's log, a manual apply waits for a comment and the key is an input, unlike in the CLI.
  const {
    what,
    items = [],
    fix,
  } = explainBlocker(
    blocker,
    inJob && ["needs-apply", "key-mismatch"].includes(blocker.kind) ? plainFormatter("/") : CLI_FORMATTER,
  );
  return nonEmpty([`  ${what}`, ...items.map((item) => `    ${item}`), fix && !inJob && `  ${fix}`]);
}

function stageLines(stage: StageResult): TerminalLine[] {
  const yaml = volatileLines(stage);
  return [
    ...retryLines(stage, CLI_FORMATTER).map((line) => `  ${line}`),
    ...(stage.diagnostics.length > 0 ? errorLines(stage.name, stage.diagnostics) : []),
    ...(stage.unconverged.length > 0 ? [`  ${unconvergedHeading(stage, CLI_FORMATTER)}`] : []),
    ...stage.unconverged.map((change) => `    ${changeHeadline(change)}`),
    ...(yaml.length > 0 ? [`  ${VOLATILE_ADVICE}`, ...yaml.map((line) => `    ${line}`)] : []),
  ];
}

const RESULT_STYLES: Record<ClusterResult["result"], TerminalStyle> = {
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
  const lines = results.flatMap((result): TerminalLine[] => {
    const work = summariseChanges(result);
    const notes = [
      ...result.findings.map((finding) => findingLine(finding, CLI_FORMATTER)),
      ...(result.result === "postponed"
        ? [describePostponed(result, inJob ? plainFormatter("/") : CLI_FORMATTER)]
        : []),
      ...nonEmpty([
        describeParked(result, CLI_FORMATTER),
        describePartlyApplied(result, inJob ? plainFormatter("/") : CLI_FORMATTER),
      ]),
      ...assetsLines(result.assets, CLI_FORMATTER),
    ];
    return [
      {
        text: `${result.name}: ${resultLabel(result)}${work && ` (${work})`}`,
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
  const halfDone = halfDoneLines(results, CLI_FORMATTER).map((text): TerminalLine => ({ text, style: "red" }));
  return renderLines(separateGroups([halfDone, lines]), colour);
}

/** `file:line: key: what`, as editors read it, with the fix below. */
export function findingsText(findings: Finding[]): string {
  const lines = findings.flatMap(({ at, what, fix }) => {
    const [first, ...rest] = splitToolOutput(what);
    const below = nonEmpty([...rest, ...splitToolOutput(fix)]).map((line) => `  ${line}`);
    return [nonEmpty([at && locationText(at), at?.key, first]).join(": "), ...below];
  });
  return renderLines(lines);
}

export function progressLine(progress: Progress): string {
  const label = `[${nonEmpty([progress.cluster, progress.stage]).join("/")}]`;
  const lines =
    progress.kind === "output" ? splitToolOutput(progress.line) : [describeProgress(progress, CLI_FORMATTER)];
  return renderLines(lines.map((line) => `${label} ${line}`));
}
