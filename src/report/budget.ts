import { blocks } from "./markdown.ts";
import { number } from "./words.ts";

/** GitHub takes 65,536 characters, and may count them in bytes. The rest is left for a marker that the caller adds. */
export const COMMENT_LIMIT = 64_000;

export function bytes(text: string): number {
  return Buffer.byteLength(text);
}

export function sizeOf(lines: readonly string[]): number {
  return lines.reduce((sum, line) => sum + bytes(line) + 1, 0);
}

export function andMore(count: number): string {
  return `… and ${number(count)} more`;
}

/** The first items that fit in `room` bytes with a line break after each, and then a count of the others. */
export function take(items: readonly string[], room: number, more: (count: number) => string = andMore): string[] {
  if (sizeOf(items) <= room) return [...items];
  let left = room - bytes(more(items.length)) - 1;
  if (left < 0) return [];
  const kept: string[] = [];
  for (const item of items) {
    left -= bytes(item) + 1;
    if (left < 0) break;
    kept.push(item);
  }
  return [...kept, more(items.length - kept.length)];
}

/** Whole blocks of Markdown, as many as fit. */
export function takeBlocks(items: readonly string[], room: number, more: (count: number) => string = andMore): string {
  const spaced = items.map((item) => `${item}\n`);
  return take(spaced, room, more).join("\n").trimEnd();
}

export type Writer = (room: number) => string;

/** Shares `room` evenly among writers; what a short one does not need goes to the longer ones. */
export function share(writers: Writer[], room: number): string[] {
  const parts = writers.map((write) => ({ write, text: write(Infinity) }));
  const bySize = parts.map((part) => ({ part, size: bytes(part.text) })).sort((a, b) => a.size - b.size);
  let left = room;
  bySize.forEach(({ part, size }, index) => {
    const fair = Math.floor(left / (bySize.length - index)) - 2;
    if (size > fair) part.text = within(part.write, fair);
    if (part.text) left -= bytes(part.text) + 2;
  });
  return parts.map(({ text }) => text);
}

function within(write: Writer, room: number): string {
  const text = write(room);
  return bytes(text) <= room ? text : "";
}

export interface Section {
  /** A lower rank gets its room first. */
  rank: number;
  write: Writer;
  /** Bytes that it gets before any section gets all that it wants. */
  floor?: number;
}

/** A short section that always comes first for room. */
export function fixed(text: string): Section {
  return { rank: 0, floor: bytes(text), write: () => text };
}

/** The sections in their order, in at most `limit` bytes. A section shortens itself, so no markup is ever cut open. */
export function fit(sections: Section[], limit = COMMENT_LIMIT): string {
  const parts = sections.map((section) => ({ ...section, text: "" }));
  const byRank = parts.toSorted((a, b) => a.rank - b.rank);
  let left = limit;
  const grow = (part: (typeof parts)[number], most: number): void => {
    if (part.text) left += bytes(part.text) + 2;
    part.text = within(part.write, Math.min(most, left - 2)) || part.text;
    if (part.text) left -= bytes(part.text) + 2;
  };
  for (const part of byRank) if (part.floor) grow(part, part.floor);
  for (const part of byRank) grow(part, Infinity);
  return `${blocks(...parts.map(({ text }) => text))}\n`;
}
