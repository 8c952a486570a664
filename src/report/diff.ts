import { diffArrays } from "diff";
import type { Attribute } from "../model/change.ts";
import { REDACTED } from "../model/secrets.ts";
import { sameValue } from "../model/value.ts";
import { truncate } from "./plain.ts";
import { inlineValue, pathText, valueLines } from "./value.ts";
import { plural, joinList } from "./phrases.ts";

const WIDTH = 160;
const CONTEXT = 2;
const MAX_HUNK_LINES = 60;
const MAX_LINES = 300;
/** Past this many edits the search for the shortest diff stops, so that its time stays linear. */
const MAX_EDITS = 200;

interface DiffHunk {
  sign: " " | "-" | "+";
  lines: string[];
}

function commonPrefixLength<T>(a: ArrayLike<T>, b: ArrayLike<T>): number {
  let count = 0;
  while (count < a.length && a[count] === b[count]) count++;
  return count;
}

function diffHunks(before: string[], after: string[]): DiffHunk[] {
  const parts = diffArrays(before, after, { maxEditLength: MAX_EDITS });
  if (parts)
    return parts.map(({ added, removed, value }) => ({ sign: added ? "+" : removed ? "-" : " ", lines: value }));
  const start = commonPrefixLength(before, after);
  return [
    { sign: " ", lines: before.slice(0, start) },
    { sign: "-", lines: before.slice(start) },
    { sign: "+", lines: after.slice(start) },
  ];
}

/** Truncates a long line, but keeps the part where it differs from `other`. */
function truncateAround(line: string, other = ""): string {
  const same = commonPrefixLength(line, other);
  if (Math.max(line.length, other.length) <= WIDTH || same < WIDTH - 40) return truncate(line, WIDTH);
  return truncate(line, 60) + truncate(line.slice(same - 20), WIDTH - 60);
}

function contextLines(lines: string[], first: boolean, last: boolean): string[] {
  // The very first line names the attribute.
  const head = first ? 1 : CONTEXT;
  const tail = last ? 0 : CONTEXT;
  const show = (line: string): string => `    ${truncate(line, WIDTH)}`;
  const hidden = lines.length - head - tail;
  if (hidden <= 3) return lines.map(show);
  const gap = `#     … ${plural(hidden, "unchanged line")}`;
  return [...lines.slice(0, head).map(show), gap, ...lines.slice(head + hidden).map(show)];
}

function hunkLines({ sign, lines }: DiffHunk, index: number, hunks: DiffHunk[]): string[] {
  if (sign === " ") return contextLines(lines, index === 0, index === hunks.length - 1);
  const neighbour = hunks[sign === "-" ? index + 1 : index - 1];
  const others = neighbour?.sign === " " ? [] : (neighbour?.lines ?? []);
  // A modified value shares the line limit between its old and new side. An added or removed one may use all of it.
  const max = others.length > 0 ? MAX_HUNK_LINES : MAX_LINES - 1;
  const shown = lines.slice(0, max).map((line, at) => `${sign}   ${truncateAround(line, others[at])}`);
  return lines.length > max ? [...shown, `${sign}     … ${plural(lines.length - max, "more line")}`] : shown;
}

function attributeLines({ path, before, after, forces }: Attribute): string[] {
  const head = `${pathText(path)} = `;
  const from = before.kind === "absent" ? [] : valueLines(head, before);
  const to = after.kind === "absent" ? [] : valueLines(head, after);
  const hunks = diffHunks(from, to);
  const lines = hunks.some(({ sign }) => sign !== " ")
    ? hunks.flatMap(hunkLines)
    : [`~   ${head}${describeInvisibleChange(after)}`];
  const marked = lines[0]?.startsWith("-") && lines[1]?.startsWith(`+   ${head}`) ? 1 : 0;
  return lines.map((line, index) => (forces && index === marked ? `${line}  # forces replacement` : line));
}

/** What to show when the old and new value render the same. */
function describeInvisibleChange(after: Attribute["after"]): string {
  const shown = inlineValue(after);
  if (after.kind === "unknown" || shown === "(sensitive)") return shown;
  if (shown.includes("(sensitive)") || shown.includes(REDACTED)) return "(only its sensitive parts can differ)";
  return after.kind === "known" && !shown.includes("\\n") && !/^"\s*[[{]/.test(shown)
    ? truncate(shown, WIDTH)
    : "(differs only in formatting or nulls, or is nested too deeply to show)";
}

/** The diff of one object. On a new object, the attributes that are known only after apply share one line. */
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
  const computed = joinList(changed.filter(isComputed), ({ path }) => pathText(path));
  return computed ? [...lines, `#   known after apply: ${computed}`] : lines;
}
