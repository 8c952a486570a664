import { changeKey } from "../model/change.ts";
import { changesOf, hasFailed, type ClusterPlan, type PlanRecord } from "../model/plan.ts";
import type { StageView } from "../model/view.ts";
import { headline, isAmong, riskiestFirst, tally } from "./actions.ts";
import { andMore, bytes, share, sizeOf, take, type Writer } from "./budget.ts";
import { blocks, fence, fenced, fold, htmlName, name } from "./markdown.ts";
import { oneLine } from "./plain.ts";
import { pathText } from "./value.ts";
import { plural, present, series } from "./words.ts";

/** A line, and the lines below it that go first when room is short. */
export interface Entry {
  head: string;
  body: string[];
}

/** One part of what there is to know of a stage, for a comment and a terminal alike. */
export interface Part {
  stage: string;
  title: string;
  /** Set for the preview of a deferred stage: the stages that are applied before its real plan is made. */
  previewAfter?: string[];
  isDiff: boolean;
  entries: Entry[];
}

type Stage = ClusterPlan<unknown>["stages"][number];

/** `awaited` is `STAGE` or `STAGE.OUTPUT`, and a stage's name may itself have dots. */
function awaitedStage(awaited: string, { stages }: ClusterPlan<unknown>): string {
  const names = stages.map((stage) => stage.name).sort((a, b) => b.length - a.length);
  return names.find((stage) => `${awaited}.`.startsWith(`${stage}.`)) ?? awaited;
}

function stageParts(
  plan: ClusterPlan<unknown>,
  stage: Stage,
  view: StageView | undefined,
  guarded: Set<string>,
): Part[] {
  const part = (title: string, isDiff: boolean, lines: string[] = []): Part => {
    return { stage: stage.name, title, isDiff, entries: lines.map((head) => ({ head, body: [] })) };
  };
  if (stage.kind === "failed") return [];
  if (stage.kind === "deferred") {
    const previewAfter = [...new Set(stage.waitsFor.map((awaited) => awaitedStage(awaited, plan)))];
    return [{ ...part("Deferred", true, view?.preview.lines), previewAfter }];
  }
  const diffs = new Map(view?.changes.map(({ key, lines }) => [key, lines]));
  const entries = riskiestFirst(stage.changes).map((change) => ({
    head: headline(change, isAmong(guarded, change) && "protected"),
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

export function partsOf({ plan, view }: PlanRecord, protectedAddresses: string[]): Part[] {
  const guarded = new Set(protectedAddresses);
  const viewFor = (stage: Stage) => view.stages?.find((one) => one.name === stage.name);
  return plan.stages
    .flatMap((stage) => stageParts(plan, stage, viewFor(stage), guarded))
    .filter(({ entries }) => entries.length > 0);
}

/** "1 to replace, 2 outputs, 1 deferred stage" */
export function summaryOf({ plan, view }: PlanRecord): string {
  const planned = plan.stages.filter((stage) => stage.kind === "planned");
  const counted = (count: number, one: string, many?: string) => count > 0 && plural(count, one, many);
  const drift = (view.stages ?? []).reduce((sum, stage) => sum + stage.drift.count, 0);
  const work = present([
    hasFailed(plan) && "failed",
    tally(changesOf(plan)),
    counted(planned.flatMap(({ outputs }) => outputs).length, "output"),
    counted(plan.stages.filter(({ kind }) => kind === "deferred").length, "deferred stage"),
  ]);
  return present([
    work.join(", ") || "no changes",
    counted(planned.flatMap(({ hooks }) => hooks).length, "provisioner or hook", "provisioners or hooks"),
    counted(drift, "drifted object"),
  ]).join(", ");
}

/** Every entry's first line if there is room, and then the bodies, from the top. */
function entryLines(entries: Entry[], room: number): string[] {
  const heads = entries.map(({ head }) => head);
  const all = entries.flatMap(({ head, body }) => [head, ...body]);
  if (sizeOf(all) <= room) return all;
  const notice = "# … attributes omitted to fit";
  let left = room - sizeOf([...heads, notice]);
  if (left < 0) return take(heads, room, (count) => `# ${andMore(count)}`);
  const lines = entries.flatMap(({ head, body }) => {
    if (sizeOf(body) > left) return [head];
    left -= sizeOf(body);
    return [head, ...body];
  });
  return [...lines, notice];
}

export function previewNote(stages: string[], showName: (stage: string) => string): string {
  const names = series(stages, showName);
  return `Preview. The real plan is made after ${stages.length > 1 ? `stages ${names} are` : `stage ${names} is`} applied.`;
}

function partWriter({ stage, title, previewAfter, isDiff, entries }: Part, manyStages: boolean): Writer {
  const alone = title === "Changes" ? "" : `**${title}**`;
  const heading = manyStages && stage ? `**${title}** · stage ${name(stage)}` : alone;
  const label = blocks(heading, previewAfter && previewNote(previewAfter, name));
  // A blank line ends each object's attributes, so that the next object stands out.
  const safe = entries.map(({ head, body }, index) => ({
    head: fenced(head),
    body: [...body.map(fenced), ...(body.length > 0 && index < entries.length - 1 ? [""] : [])],
  }));
  return (room) => {
    const lines = entryLines(safe, room - bytes(label) - 16);
    return lines.length > 0 ? blocks(label, fence(lines, isDiff ? "diff" : "text")) : "";
  };
}

/** One cluster's folded diff. */
export function detailWriter(record: PlanRecord, protectedAddresses: string[], underReview: boolean): Writer {
  const { plan, edits } = record;
  const parts = partsOf(record, protectedAddresses);
  const listed = (title: string, lines: string[]): void => {
    if (lines.length > 0)
      parts.push({ stage: "", title, isDiff: false, entries: lines.map((head) => ({ head, body: [] })) });
  };
  // With no change to show, the edits are all that there is to review.
  if (underReview && changesOf(plan).length === 0 && !hasFailed(plan)) listed("Edited files", edits.files);
  if (parts.length === 0) return () => "";
  const pins = plan.stages.flatMap((stage) => (stage.kind === "failed" ? [] : Object.entries(stage.pins)));
  const versions = [...new Set(pins.map(([pin, version]) => oneLine(`${pin} ${version}`)))].sort();
  listed("Versions", versions);
  const summary = `<b>${htmlName(plan.cluster)}</b>: ${summaryOf(record)}`;
  const writers = parts.map((part) => partWriter(part, plan.stages.length > 1));
  return (room) => {
    const body = blocks(...share(writers, room - bytes(fold(summary, ""))));
    return body && fold(summary, body);
  };
}
