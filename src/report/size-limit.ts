import { joinBlocks } from "./markdown.ts";
import { formatCount } from "./phrases.ts";

/** GitHub allows 65,536 characters, and may count them in bytes. The difference leaves space for the hidden marker. */
export const COMMENT_LIMIT = 64_000;

export function byteLength(text: string): number {
  return Buffer.byteLength(text);
}

export function linesByteLength(lines: readonly string[]): number {
  return lines.reduce((sum, line) => sum + byteLength(line) + 1, 0);
}

export function andMore(count: number): string {
  return `… and ${formatCount(count)} more`;
}

/** The first items that fit in `maxBytes` bytes with a line break after each, and then a count of the others. */
export function takeLines(
  items: readonly string[],
  maxBytes: number,
  more: (count: number) => string = andMore,
): string[] {
  if (linesByteLength(items) <= maxBytes) return [...items];
  let left = maxBytes - byteLength(more(items.length)) - 1;
  if (left < 0) return [];
  const kept: string[] = [];
  for (const item of items) {
    left -= byteLength(item) + 1;
    if (left < 0) break;
    kept.push(item);
  }
  return [...kept, more(items.length - kept.length)];
}

/** Whole blocks of Markdown, as many as fit. */
export function takeBlocks(
  items: readonly string[],
  maxBytes: number,
  more: (count: number) => string = andMore,
): string {
  const spaced = items.map((item) => `${item}\n`);
  return takeLines(spaced, maxBytes, more).join("\n").trimEnd();
}

/** Renders a part of a comment, shortened to fit in `maxBytes`. */
export type SizedWriter = (maxBytes: number) => string;

/** Shares `maxBytes` evenly among writers; what a short one does not need goes to the longer ones. */
export function shareBytes(writers: SizedWriter[], maxBytes: number): string[] {
  const parts = writers.map((write) => ({ write, text: write(Infinity) }));
  const whole = parts.map(({ text }) => text);
  if (whole.every((text) => byteLength(text) + 3 <= maxBytes / whole.length)) return whole;
  const bySize = parts.map((part) => ({ part, size: byteLength(part.text) })).sort((a, b) => a.size - b.size);
  let left = maxBytes;
  bySize.forEach(({ part, size }, index) => {
    const fair = Math.floor(left / (bySize.length - index)) - 2;
    if (size > fair) part.text = writeIfFits(part.write, fair);
    if (part.text) left -= byteLength(part.text) + 2;
  });
  return parts.map(({ text }) => text);
}

function writeIfFits(write: SizedWriter, maxBytes: number): string {
  const text = write(maxBytes);
  return byteLength(text) <= maxBytes ? text : "";
}

export interface CommentSection {
  /** Sections with a lower rank get space first. */
  rank: number;
  write: SizedWriter;
  /** Bytes reserved for this section before any section is given its full size. */
  minBytes?: number;
}

/** A short section that is never shortened, and gets space first. */
export function fixedSection(text: string): CommentSection {
  return { rank: 0, minBytes: byteLength(text), write: () => text };
}

/** The sections in their order, in at most `limit` bytes. A section shortens itself, so no markup is left unclosed. */
export function fitSections(sections: CommentSection[], limit = COMMENT_LIMIT): string {
  return `${joinBlocks(...(writeIfShort(sections, limit) ?? writeByRank(sections, limit)))}\n`;
}

/** Most comments are so far below the limit that no section has to leave room for another. */
function writeIfShort(sections: CommentSection[], limit: number): string[] | undefined {
  const texts: string[] = [];
  let left = limit / 20;
  for (const { write } of sections) {
    const text = write(limit - 2);
    if (text) left -= byteLength(text) + 2;
    if (left < 0) return undefined;
    texts.push(text);
  }
  return texts;
}

function writeByRank(sections: CommentSection[], limit: number): string[] {
  const parts = sections.map((section) => ({ ...section, text: "" }));
  const byRank = parts.toSorted((a, b) => a.rank - b.rank);
  let left = limit;
  const grow = (part: (typeof parts)[number], most: number): void => {
    if (part.text) left += byteLength(part.text) + 2;
    part.text = writeIfFits(part.write, Math.min(most, left - 2)) || part.text;
    if (part.text) left -= byteLength(part.text) + 2;
  };
  for (const part of byRank) if (part.minBytes) grow(part, part.minBytes);
  for (const part of byRank) grow(part, Infinity);
  return parts.map(({ text }) => text);
}
