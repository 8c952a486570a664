import { stripVTControlCharacters } from "node:util";

/** Control characters, and those that hide or reorder their neighbours. */
const UNSEEN = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;

/** Spells out every character that a reader could not see, so that nothing hides in a name or a value. */
export function visible(text: string): string {
  return text.replace(UNSEEN, (char) => (char === "\t" ? "  " : `\\u{${char.codePointAt(0)?.toString(16)}}`));
}

/** A tool's text as lines, without its colours. */
export function linesOf(text: string): string[] {
  return stripVTControlCharacters(text)
    .split(/\r\n|[\r\n]/)
    .map(visible);
}

export function cut(text: string, max: number): string {
  return text.length <= max ? text : `${text.slice(0, max - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

export function oneLine(text: string, max = 500): string {
  const joined = linesOf(cut(text, max * 4))
    .map((line) => line.trim())
    .filter(Boolean)
    .join(" ");
  return cut(joined, max);
}

/**
 * A line that no runner takes for a command. It reads `::` after any indent, and `##[` anywhere. The mark that breaks
 * them is a visible one, because the runner compares text in a way that skips invisible characters.
 */
export function inert(line: string): string {
  return line.replace(/^(\s*)::/, "$1\\::").replaceAll("##[", "##\\[");
}
