import { changeKey, isScriptOutput, type Attribute, type Change } from "../model/change.ts";
import type { ClusterPlan } from "../model/plan.ts";
import { keysOf } from "../model/value.ts";
import type { ChangeView, ClusterView, Listing, StageView } from "../model/view.ts";
import { changeHeadline, riskiestFirst } from "./change.ts";
import { diffLines } from "./diff.ts";
import { escapeInvisible, truncate } from "./plain.ts";
import { andMore, byteLength } from "./size-limit.ts";
import { inlineValue, pathText, shownText } from "./value.ts";

/** Byte limits for one cluster's view, as JSON. Each kind has its own, so that one cannot crowd out the others. */
export const VIEW_BYTES = { changes: 200_000, outputs: 15_000, drift: 25_000, preview: 40_000 };

/** Keeps items until one does not fit. After that, it does not even render them. */
class ByteBudget {
  private left: number;

  constructor(size: number) {
    this.left = size;
  }

  keep<T>(render: () => T): T[] {
    if (this.left <= 0) return [];
    const item = render();
    this.left -= byteLength(JSON.stringify(item)) + 1;
    return this.left >= 0 ? [item] : [];
  }
}

function toForcedBy({ path, before, after }: Attribute): NonNullable<ChangeView["forcedBy"]>[number] {
  const [from, to] = [inlineValue(before), inlineValue(after)];
  const brief = from !== to && Math.max(from.length, to.length) <= 60;
  return brief ? { path: pathText(path), before: from, after: to } : { path: pathText(path) };
}

const MAX_SCRIPT_LINES = 400;

/** A script's plan is its own diff, and is what the approval binds to. */
function scriptLines({ after }: Attribute): string[] {
  const lines = ("items" in after ? after.items : [after]).map((line) => {
    const text = truncate(escapeInvisible(shownText(line) ?? inlineValue(line)), 300);
    return /^[-+!~]/.test(text) ? text : `    ${text}`;
  });
  return lines.length > MAX_SCRIPT_LINES
    ? [...lines.slice(0, MAX_SCRIPT_LINES), `# ${andMore(lines.length - MAX_SCRIPT_LINES)}`]
    : lines;
}

/** Providers store an unset attribute as "" or as empty, and a replacement then seems to remove it. */
function isEmptyPlaceholder({ before, after, forces }: Attribute): boolean {
  const empty =
    before.kind === "known"
      ? before.leaf === ""
      : ["list", "set", "map"].includes(before.kind) && keysOf(before).length === 0;
  return empty && after.kind === "absent" && !forces;
}

function changeLines(change: Change): string[] {
  const { action, attributes } = change;
  if (isScriptOutput(change)) return attributes.flatMap(scriptLines);
  const shown = action === "replace" ? attributes.filter((attribute) => !isEmptyPlaceholder(attribute)) : attributes;
  return diffLines(shown, action === "create" || action === "replace");
}

function changeView(change: Change): ChangeView {
  const forcedBy = change.attributes.filter(({ forces }) => forces).map(toForcedBy);
  return { key: changeKey(change), lines: changeLines(change), ...(forcedBy.length > 0 && { forcedBy }) };
}

function driftHeadline({ action, address }: Change): string {
  return `${action === "delete" ? "- gone" : "~ changed"} ${truncate(address, 300)}`;
}

function buildListing(changes: Change[], title: (change: Change) => string, budget: ByteBudget): Listing {
  const kept = riskiestFirst(changes).flatMap((change) => budget.keep(() => [title(change), ...changeLines(change)]));
  const rest = kept.length < changes.length ? [`# ${andMore(changes.length - kept.length)}`] : [];
  return { count: changes.length, lines: [...kept.flat(), ...rest] };
}

/** Renders the diffs that are stored with a plan. `plan` must still have its values, with secrets already redacted. */
export function buildView(plan: ClusterPlan): ClusterView {
  const outputs = new ByteBudget(VIEW_BYTES.outputs);
  const drift = new ByteBudget(VIEW_BYTES.drift);
  const preview = new ByteBudget(VIEW_BYTES.preview);
  const stages = plan.stages.map((stage) => {
    const planned = stage.kind === "planned" ? stage : { changes: [], outputs: [], drift: [] };
    const kept = planned.outputs.flatMap((output) => outputs.keep(() => diffLines([output])));
    const rest = planned.outputs.length - kept.length;
    const view: StageView = {
      name: stage.name,
      changes: [],
      outputs: [...kept.flat(), ...(rest > 0 ? [`#   ${andMore(rest)}`] : [])],
      drift: buildListing(planned.drift, driftHeadline, drift),
      preview: buildListing(stage.kind === "deferred" ? stage.preview : [], changeHeadline, preview),
    };
    return { view, changes: planned.changes.map((change) => ({ action: change.action, change, view })) };
  });
  // Across stages, so that an early stage's creations do not crowd out a later one's replacement.
  const budget = new ByteBudget(VIEW_BYTES.changes);
  for (const { change, view } of riskiestFirst(stages.flatMap(({ changes }) => changes))) {
    if (change.attributes.length > 0) view.changes.push(...budget.keep(() => changeView(change)));
  }
  return { stages: stages.map(({ view }) => view) };
}
