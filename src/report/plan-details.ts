import { memoize } from "../lib/memoize.ts";
import { changeKey } from "../model/change.ts";
import type { PlanRecord } from "../model/plan-record.ts";
import { changesOf, hasFailed, type ClusterPlan } from "../model/plan.ts";
import type { StageView } from "../model/view.ts";
import { changeHeadline, isListed, riskiestFirst, summariseCounts } from "./change.ts";
import { codeBlock, detailsBlock, escapeBlockLine, escapeName, htmlName, joinBlocks } from "./markdown.ts";
import { joinList, nonEmpty, plural } from "./phrases.ts";
import { oneLine } from "./plain.ts";
import { andMore, byteLength, linesByteLength, shareBytes, takeLines, type SizedWriter } from "./size-limit.ts";
import { pathText } from "./value.ts";

/** A headline and its attribute lines. The attribute lines are dropped first when space is short. */
export interface DetailEntry {
  head: string;
  body: string[];
}

/** One section of a stage's plan, such as its changes, outputs or drift. Used in comments and in the terminal. */
export interface DetailSection {
  stage: string;
  title: string;
  /** Set for the preview of a deferred stage: the stages that are applied before its real plan is made. */
  previewAfter?: string[];
  isDiff: boolean;
  entries: DetailEntry[];
}

type PlanStage = ClusterPlan<unknown>["stages"][number];

function stageSections(stage: PlanStage, view: StageView | undefined, protectedSet: Set<string>): DetailSection[] {
  const part = (title: string, isDiff: boolean, lines: string[] = []): DetailSection => {
    return { stage: stage.name, title, isDiff, entries: lines.map((head) => ({ head, body: [] })) };
  };
  if (stage.kind === "failed") return [];
  if (stage.kind === "deferred") {
    // Each entry is `STAGE` or `STAGE.OUTPUT`.
    const previewAfter = [...new Set(stage.waitsFor.map((awaited) => awaited.replace(/\.[^./]*$/, "")))];
    return [{ ...part("Deferred", true, view?.preview.lines), previewAfter }];
  }
  const diffs = new Map(view?.changes.map(({ key, lines }) => [key, lines]));
  const entries = riskiestFirst(stage.changes).map((change) => ({
    head: changeHeadline(change, isListed(protectedSet, change) && "protected"),
    body: diffs.get(changeKey(change)) ?? (change.attributes.length > 0 ? ["#   … attributes not shown"] : []),
  }));
  const prose = (lines: string[]): string[] => lines.map((line) => oneLine(line));
  return [
    { ...part("Changes", true), entries },
    part("Outputs", true, view?.outputs ?? stage.outputs.map(({ path }) => `~   ${pathText(path)}`)),
    part("Provisioners and Helm hooks that will run", false, prose(stage.hooks)),
    part("Drift: changed outside git", true, view?.drift.lines),
    part("Notes", false, prose(stage.notes)),
  ];
}

export function detailSections({ plan, view }: PlanRecord, protectedAddresses: string[]): DetailSection[] {
  const protectedSet = new Set(protectedAddresses);
  const viewFor = (stage: PlanStage) => view.stages?.find((one) => one.name === stage.name);
  return plan.stages
    .flatMap((stage) => stageSections(stage, viewFor(stage), protectedSet))
    .filter(({ entries }) => entries.length > 0);
}

/** "1 to replace, 2 outputs, 1 deferred stage" */
export function summarisePlan({ plan, view, isTemplate }: PlanRecord): string {
  if (isTemplate) return "a template, with no plan";
  const planned = plan.stages.filter((stage) => stage.kind === "planned");
  const counted = (count: number, one: string, many?: string) => count > 0 && plural(count, one, many);
  const drift = (view.stages ?? []).reduce((sum, stage) => sum + stage.drift.count, 0);
  const work = nonEmpty([
    hasFailed(plan) && "failed",
    summariseCounts(changesOf(plan)),
    counted(planned.flatMap(({ outputs }) => outputs).length, "output"),
    counted(plan.stages.filter(({ kind }) => kind === "deferred").length, "deferred stage"),
  ]);
  return nonEmpty([
    work.join(", ") || "no changes",
    counted(planned.flatMap(({ hooks }) => hooks).length, "provisioner or hook", "provisioners or hooks"),
    counted(drift, "drifted object"),
  ]).join(", ");
}

/** Keeps every headline that fits, then spends the remaining space on attribute lines, from the top. */
function entryLines(entries: DetailEntry[], maxBytes: number): string[] {
  const heads = entries.map(({ head }) => head);
  const all = entries.flatMap(({ head, body }) => [head, ...body]);
  if (linesByteLength(all) <= maxBytes) return all;
  const notice = "# … attributes omitted to fit";
  let left = maxBytes - linesByteLength([...heads, notice]);
  if (left < 0) return takeLines(heads, maxBytes, (count) => `# ${andMore(count)}`);
  const lines = entries.flatMap(({ head, body }) => {
    if (linesByteLength(body) > left) return [head];
    left -= linesByteLength(body);
    return [head, ...body];
  });
  return [...lines, notice];
}

export function previewNote(stages: string[], showName: (stage: string) => string): string {
  const names = joinList(stages, showName);
  return `Preview. The real plan is made after ${stages.length > 1 ? `stages ${names} are` : `stage ${names} is`} applied.`;
}

function sectionWriter(
  { stage, title, previewAfter, isDiff, entries }: DetailSection,
  manyStages: boolean,
): SizedWriter {
  const alone = title === "Changes" ? "" : `**${title}**`;
  const heading = manyStages && stage ? `**${title}** · stage ${escapeName(stage)}` : alone;
  const label = joinBlocks(heading, previewAfter && previewNote(previewAfter, escapeName));
  // A blank line ends each object's attributes, so that the next object stands out.
  const safe = entries.map(({ head, body }, index) => ({
    head: escapeBlockLine(head),
    body: [...body.map(escapeBlockLine), ...(body.length > 0 && index < entries.length - 1 ? [""] : [])],
  }));
  return (maxBytes) => {
    const lines = entryLines(safe, maxBytes - byteLength(label) - 16);
    return lines.length > 0 ? joinBlocks(label, codeBlock(lines, isDiff ? "diff" : "text")) : "";
  };
}

/** A run shows one plan several times: in each edit of the comment, and in the job summary. */
const writersByRecord = new WeakMap<PlanRecord, Map<string, SizedWriter>>();

/** One cluster's diff, in a collapsed block. */
export function detailWriter(record: PlanRecord, protectedAddresses: string[], underReview: boolean): SizedWriter {
  const known = memoize(writersByRecord, record, () => new Map<string, SizedWriter>());
  return memoize(known, JSON.stringify([protectedAddresses, underReview]), () => {
    const write = createDetailWriter(record, protectedAddresses, underReview);
    const whole = write(Infinity);
    return (maxBytes) => (maxBytes === Infinity ? whole : write(maxBytes));
  });
}

function createDetailWriter(record: PlanRecord, protectedAddresses: string[], underReview: boolean): SizedWriter {
  const { plan, edits } = record;
  const parts = detailSections(record, protectedAddresses);
  const listed = (title: string, lines: string[]): void => {
    if (lines.length > 0)
      parts.push({ stage: "", title, isDiff: false, entries: lines.map((head) => ({ head, body: [] })) });
  };
  // An empty plan leaves only the edited files to review.
  if (underReview && changesOf(plan).length === 0 && !hasFailed(plan)) listed("Edited files", edits.files);
  if (parts.length === 0) return () => "";
  const pins = plan.stages.flatMap((stage) => (stage.kind === "failed" ? [] : Object.entries(stage.pins)));
  const versions = [...new Set(pins.map(([pin, version]) => oneLine(`${pin} ${version}`)))].sort();
  listed("Versions", versions);
  const summary = `<b>${htmlName(plan.cluster)}</b>: ${summarisePlan(record)}`;
  const writers = parts.map((part) => sectionWriter(part, plan.stages.length > 1));
  return (maxBytes) => {
    const body = joinBlocks(...shareBytes(writers, maxBytes - byteLength(detailsBlock(summary, ""))));
    return body && detailsBlock(summary, body);
  };
}
