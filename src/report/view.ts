import { changeKey, type Attribute, type Change } from "../model/change.ts";
import type { ClusterPlan } from "../model/plan.ts";
import { keysOf } from "../model/value.ts";
import type { ChangeView, ClusterView, Listing, StageView } from "../model/view.ts";
import { headline, riskiestFirst } from "./actions.ts";
import { andMore, bytes } from "./budget.ts";
import { diffLines } from "./diff.ts";
import { cut, visible } from "./plain.ts";
import { inline, pathText } from "./value.ts";

/** Bytes of JSON for one cluster, by what they are spent on, so that a flood of one kind leaves room for the others. */
export const VIEW_BYTES = { changes: 200_000, outputs: 15_000, drift: 25_000, preview: 40_000 };

/** Keeps what it is offered until something does not fit, and from then on renders nothing more. */
class Allowance {
  private left: number;

  constructor(size: number) {
    this.left = size;
  }

  keep<T>(render: () => T): T[] {
    if (this.left <= 0) return [];
    const item = render();
    this.left -= bytes(JSON.stringify(item)) + 1;
    return this.left >= 0 ? [item] : [];
  }
}

function forcing({ path, before, after }: Attribute): NonNullable<ChangeView["forcedBy"]>[number] {
  const [from, to] = [inline(before), inline(after)];
  const brief = from !== to && Math.max(from.length, to.length) <= 60;
  return brief ? { path: pathText(path), before: from, after: to } : { path: pathText(path) };
}

const MOST_SCRIPT_LINES = 400;

/** A script's plan is its own diff, and is what the approval binds to. */
function scriptLines({ after }: Attribute): string[] {
  const lines = ("items" in after ? after.items : [after]).map((line) => {
    const text = line.kind === "known" ? cut(visible(String(line.leaf)), 300) : inline(line);
    return /^[-+!~]/.test(text) ? text : `    ${text}`;
  });
  return lines.length > MOST_SCRIPT_LINES
    ? [...lines.slice(0, MOST_SCRIPT_LINES), `# ${andMore(lines.length - MOST_SCRIPT_LINES)}`]
    : lines;
}

/** Providers store an unset attribute as "" or as empty, and a replacement then seems to remove it. */
function isFiller({ before, after, forces }: Attribute): boolean {
  const empty =
    before.kind === "known"
      ? before.leaf === ""
      : ["list", "set", "map"].includes(before.kind) && keysOf(before).length === 0;
  return empty && after.kind === "absent" && !forces;
}

function linesOf({ action, attributes, type }: Change): string[] {
  if (type === "script") return attributes.flatMap(scriptLines);
  const shown = action === "replace" ? attributes.filter((attribute) => !isFiller(attribute)) : attributes;
  return diffLines(shown, action === "create" || action === "replace");
}

function changeView(change: Change): ChangeView {
  const forcedBy = change.attributes.filter(({ forces }) => forces).map(forcing);
  return { key: changeKey(change), lines: linesOf(change), ...(forcedBy.length > 0 && { forcedBy }) };
}

function driftHeadline({ action, address }: Change): string {
  return `${action === "delete" ? "- gone" : "~ changed"} ${cut(address, 300)}`;
}

function listing(changes: Change[], title: (change: Change) => string, allowance: Allowance): Listing {
  const kept = riskiestFirst(changes).flatMap((change) => allowance.keep(() => [title(change), ...linesOf(change)]));
  const rest = kept.length < changes.length ? [`# ${andMore(changes.length - kept.length)}`] : [];
  return { count: changes.length, lines: [...kept.flat(), ...rest] };
}

/** `plan` is fresh, with its secrets already replaced and its text redacted. */
export function viewOf(plan: ClusterPlan): ClusterView {
  const outputs = new Allowance(VIEW_BYTES.outputs);
  const drift = new Allowance(VIEW_BYTES.drift);
  const preview = new Allowance(VIEW_BYTES.preview);
  const stages = plan.stages.map((stage) => {
    const planned = stage.kind === "planned" ? stage : { changes: [], outputs: [], drift: [] };
    const kept = planned.outputs.flatMap((output) => outputs.keep(() => diffLines([output])));
    const rest = planned.outputs.length - kept.length;
    const view: StageView = {
      name: stage.name,
      changes: [],
      outputs: [...kept.flat(), ...(rest > 0 ? [`#   ${andMore(rest)}`] : [])],
      drift: listing(planned.drift, driftHeadline, drift),
      preview: listing(stage.kind === "deferred" ? stage.preview : [], headline, preview),
    };
    return { view, changes: planned.changes.map((change) => ({ action: change.action, change, view })) };
  });
  // Across stages, so that an early stage's creations do not crowd out a later one's replacement.
  const allowance = new Allowance(VIEW_BYTES.changes);
  for (const { change, view } of riskiestFirst(stages.flatMap(({ changes }) => changes))) {
    if (change.attributes.length > 0) view.changes.push(...allowance.keep(() => changeView(change)));
  }
  return { stages: stages.map(({ view }) => view) };
}
