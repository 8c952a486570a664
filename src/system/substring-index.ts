import type { Span } from "../lib/spans.ts";

/** Anything shorter occurs by chance all the time. It is still redacted where an engine marks it. */
export const MIN_SECRET_LENGTH = 4;
/** Anything shorter counts only as a whole word, so that "prod" does not redact part of "product". */
const MIN_LENGTH_INSIDE_WORDS = 6;
const WORD = /[\p{L}\p{N}]/u;

/** Finds many strings in one pass over a text, at a cost that does not grow with their number. */
export class SubstringIndex {
  private readonly strings = new Set<string>();
  /** The strings' lengths, longest first, by the hash of their first characters. */
  private readonly lengths = new Map<number, number[]>();

  add(string: string): void {
    if (string.length < MIN_SECRET_LENGTH) return;
    this.strings.add(string);
    const prefix = hashPrefix(string, 0);
    const lengths = this.lengths.get(prefix) ?? [];
    if (lengths.includes(string.length)) return;
    this.lengths.set(
      prefix,
      [...lengths, string.length].sort((a, b) => b - a),
    );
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
      const length = this.lengths.get(hashPrefix(text, at))?.find((length) => this.matches(text, at, at + length));
      if (length !== undefined) spans.push([at, at + length]);
    }
    return spans;
  }

  private matches(text: string, start: number, end: number): boolean {
    if (end > text.length || !this.strings.has(text.slice(start, end))) return false;
    return end - start >= MIN_LENGTH_INSIDE_WORDS || !WORD.test(text.charAt(start - 1) + text.charAt(end));
  }
}

function hashPrefix(text: string, at: number): number {
  let hash = 0;
  for (let index = at; index < at + MIN_SECRET_LENGTH; index++)
    hash = ((hash << 7) ^ text.charCodeAt(index)) & 0x3fffffff;
  return hash;
}
