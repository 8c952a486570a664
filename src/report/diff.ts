import { diffArrays } from "diff";
import type { Attribute } from "../model/change.ts";
import { sameValue } from "../model/value.ts";
import { cut } from "./plain.ts";
import { inline, pathText, valueLines } from "./value.ts";
import { plural, series } from "./words.ts";

const WIDTH = 160;
const CONTEXT = 2;
const MAX_RUN = 60;
const MAX_LINES = 300;
/** Past this many edits the search for the shortest diff stops, so that its time stays linear. */
const MAX_EDITS = 200;

interface Run {
  sign: " " | "-" | "+";
  lines: string[];
}

function sharedStart<T>(a: ArrayLike<T>, b: ArrayLike<T>): number {
  let count = 0;
  while (count < a.length && a[count] === b[count]) count++;
  return count;
}

function runsBetween(before: string[], after: string[]): Run[] {
  const parts = diffArrays(before, after, { maxEditLength: MAX_EDITS });
  if (parts)
    return parts.map(({ added, removed, value }) => ({ sign: added ? "+" : removed ? "-" : " ", lines: value }));
  const start = sharedStart(before, after);
  return [
    { sign: " ", lines: before.slice(0, start) },
    { sign: "-", lines: before.slice(start) },
    { sign: "+", lines: after.slice(start) },
  ];
}

/** Cuts a long line so that the place where it differs from `other` stays in sight. */
function cutAround(line: string, other = ""): string {
  const same = sharedStart(line, other);
  if (Math.max(line.length, other.length) <= WIDTH || same < WIDTH - 40) return cut(line, WIDTH);
  return cut(line, 60) + cut(line.slice(same - 20), WIDTH - 60);
}

function contextLines(lines: string[], first: boolean, last: boolean): string[] {
  // The very first line names the attribute.
  const head = first ? 1 : CONTEXT;
  const tail = last ? 0 : CONTEXT;
  const show = (line: string): string => `    ${cut(line, WIDTH)}`;
  const hidden = lines.length - head - tail;
  if (hidden <= 3) return lines.map(show);
  const gap = `#     … ${plural(hidden, "unchanged line")}`;
  return [...lines.slice(0, head).map(show), gap, ...lines.slice(head + hidden).map(show)];
}

function runLines({ sign, lines }: Run, index: number, runs: Run[]): string[] {
  if (sign === " ") return contextLines(lines, index === 0, index === runs.length - 1);
  const neighbour = runs[sign === "-" ? index + 1 : index - 1];
  const others = neighbour?.sign === " " ? [] : (neighbour?.lines ?? []);
  // Lines that replace others leave room for them; a value that is new or gone may take all that there is.
  const max = others.length > 0 ? MAX_RUN : MAX_LINES - 1;
  const shown = lines.slice(0, max).map((line, at) => `${sign}   ${cutAround(line, others[at])}`);
  return lines.length > max ? [...shown, `${sign}     … ${plural(lines.length - max, "more line")}`] : shown;
}

function attributeLines({ path, before, after, forces }: Attribute): string[] {
  const head = `${pathText(path)} = `;
  const from = before.kind === "absent" ? [] : valueLines(head, before);
  const to = after.kind === "absent" ? [] : valueLines(head, after);
  const runs = runsBetween(from, to);
  const lines = runs.some(({ sign }) => sign !== " ") ? runs.flatMap(runLines) : [`~   ${head}${unseenChange(after)}`];
  const marked = lines[0]?.startsWith("-") && lines[1]?.startsWith(`+   ${head}`) ? 1 : 0;
  return lines.map((line, index) => (forces && index === marked ? `${line}  # forces replacement` : line));
}

/** Why two values that may differ look the same. */
function unseenChange(after: Attribute["after"]): string {
  if (after.kind === "secret" || after.kind === "unknown") return inline(after);
  const shown = inline(after);
  if (shown.includes("(sensitive)")) return "(only its sensitive parts can differ)";
  return after.kind === "known" && !shown.includes("\\n") && !/^"\s*[[{]/.test(shown)
    ? cut(shown, WIDTH)
    : "(differs only in formatting or nulls, or is nested too deeply to show)";
}

/** The diff of one object. On a new object, all that is merely computed shares a line. */
export function diffLines(attributes: Attribute[], isNew = false): string[] {
  const changed = attributes.filter(({ before, after }) => !sameValue(before, after));
  const isComputed = ({ after, forces }: Attribute): boolean => isNew && after.kind === "unknown" && !forces;
  const shown = changed.filter((attribute) => !isComputed(attribute)).sort((a, b) => +b.forces - +a.forces);
  const lines: string[] = [];
  for (const [index, attribute] of shown.entries()) {
    if (lines.length >= MAX_LINES) {
      lines.push(`#   … ${plural(shown.length - index, "more attribute")}`);
      break;
    }
    const own = attributeLines(attribute);
    lines.push(...own.slice(0, MAX_LINES));
    if (own.length > MAX_LINES) lines.push(`#     … ${plural(own.length - MAX_LINES, "more line")}`);
  }
  const computed = series(changed.filter(isComputed), ({ path }) => pathText(path));
  return computed ? [...lines, `#   known after apply: ${computed}`] : lines;
}
