import type { Span } from "../lib/spans.ts";

/** Anything shorter occurs by chance all the time. It is still redacted where an engine marks it. */
export const MIN_SECRET_LENGTH = 4;
/** Anything shorter counts only as a whole word, so that "prod" does not redact part of "product". */
const MIN_LENGTH_INSIDE_WORDS = 6;
const LONG = 16;
const WORD = /[\p{L}\p{N}]/u;

/** Finds many strings in one pass over a text, at a cost that does not grow with their number. */
export class SubstringIndex {
  private readonly strings = new Set<string>();
  /** The short strings' lengths, longest first, by the hash of the first characters. Every string has an entry. */
  private readonly shortLengths = new Map<number, number[]>();
  /** Many lines of one file begin alike, so the long strings are told apart by more of their characters. */
  private readonly longLengths = new Map<number, number[]>();

  add(string: string): void {
    if (string.length < MIN_SECRET_LENGTH) return;
    this.strings.add(string);
    const short = listAt(this.shortLengths, hashOf(string, 0, MIN_SECRET_LENGTH));
    const lengths = string.length < LONG ? short : listAt(this.longLengths, hashOf(string, 0, LONG));
    if (lengths.includes(string.length)) return;
    lengths.push(string.length);
    lengths.sort((a, b) => b - a);
  }

  has(string: string): boolean {
    return this.strings.has(string);
  }

  get isEmpty(): boolean {
    return this.strings.size === 0;
  }

  /** The longest match at each position. They may overlap. */
  findAll(text: string): Span[] {
    const spans: Span[] = [];
    if (this.isEmpty) return spans;
    for (let at = 0; at + MIN_SECRET_LENGTH <= text.length; at++) {
      const short = this.shortLengths.get(hashOf(text, at, MIN_SECRET_LENGTH));
      if (!short) continue;
      const fits = (length: number) => this.matches(text, at, at + length);
      const length = this.longLengths.get(hashOf(text, at, LONG))?.find(fits) ?? short.find(fits);
      if (length !== undefined) spans.push([at, at + length]);
    }
    return spans;
  }

  private matches(text: string, start: number, end: number): boolean {
    if (end > text.length || !this.strings.has(text.slice(start, end))) return false;
    return end - start >= MIN_LENGTH_INSIDE_WORDS || !WORD.test(text.charAt(start - 1) + text.charAt(end));
  }
}

function listAt(lists: Map<number, number[]>, key: number): number[] {
  const list = lists.get(key) ?? [];
  lists.set(key, list);
  return list;
}

function hashOf(text: string, at: number, length: number): number {
  let hash = 0;
  for (let index = at; index < at + length; index++)
    hash = (Math.imul(hash, 131) ^ text.charCodeAt(index)) & 0x3fffffff;
  return hash;
}
