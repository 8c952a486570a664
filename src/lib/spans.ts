/** A part of a text, from `start` up to but not including `end`. */
export type Span = [start: number, end: number];

/** In order, with those that overlap or touch made one. */
export function mergeSpans(spans: Span[]): Span[] {
  const merged: Span[] = [];
  for (const [start, end] of spans.toSorted(([a], [b]) => a - b)) {
    const last = merged.at(-1);
    if (last && start <= last[1]) last[1] = Math.max(last[1], end);
    else merged.push([start, end]);
  }
  return merged;
}

/** The text before, between and after merged spans: one part more than there are spans. */
export function splitAround(text: string, spans: Span[]): string[] {
  const starts = [0, ...spans.map(([, end]) => end)];
  return starts.map((start, index) => text.slice(start, spans[index]?.[0]));
}

/** Searches the text with each match of `breaks` replaced by `joiner`, and gives the places in the text as it was. */
export function findAcross(text: string, breaks: RegExp, joiner: string, find: (text: string) => Span[]): Span[] {
  const shifts: { from: number; by: number }[] = [];
  let removed = 0;
  const joined = text.replace(breaks, (found: string, at: number) => {
    removed += found.length - joiner.length;
    shifts.push({ from: at + found.length - removed, by: removed });
    return joiner;
  });
  const original = (at: number) => at + (shifts.findLast(({ from }) => from <= at)?.by ?? 0);
  return shifts.length === 0 ? [] : find(joined).map(([start, end]) => [original(start), original(end - 1) + 1]);
}

/** The reverse of `splitAround`: what stands between these parts, if the text has them all, with something between. */
export function findBetween(text: string, around: string[]): Span[] | undefined {
  const [first = "", ...others] = around;
  if (!text.startsWith(first) || !text.endsWith(around.at(-1) ?? "")) return undefined;
  const spans: Span[] = [];
  let start = first.length;
  for (const [index, part] of others.entries()) {
    const end = index === others.length - 1 ? text.length - part.length : text.indexOf(part, start + 1);
    if (end <= start) return undefined;
    spans.push([start, end]);
    start = end + part.length;
  }
  return spans;
}
