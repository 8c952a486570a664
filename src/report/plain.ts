import { stripVTControlCharacters } from "node:util";

/** Control characters, and those that hide or reorder their neighbours. */
const INVISIBLE = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;

/** Replaces each invisible character with its escape, so that nothing hides in a name or a value. */
export function escapeInvisible(text: string): string {
  if (/^[ -~]*$/.test(text)) return text;
  return text.replace(INVISIBLE, (char) => (char === "\t" ? "  " : `\\u{${char.codePointAt(0)?.toString(16)}}`));
}

/** A tool's text as lines, without its colours. */
export function splitToolOutput(text: string): string[] {
  return stripVTControlCharacters(text)
    .split(/\r\n|[\r\n]/)
    .map(escapeInvisible);
}

export function truncate(text: string, max: number): string {
  return text.length <= max ? text : `${text.slice(0, max - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

export function oneLine(text: string, max = 500): string {
  const joined = splitToolOutput(truncate(text, max * 4))
    .map((line) => line.trim())
    .filter(Boolean)
    .join(" ");
  return truncate(joined, max);
}

/**
 * Stops the Actions runner from reading a line as a workflow command: `::` after any indent, or `##[` anywhere. The
 * escape is a visible backslash, because the runner skips invisible characters when it compares text.
 */
export function escapeWorkflowCommands(line: string): string {
  if (!/::|##\[/.test(line)) return line;
  return line.replace(/^(\s*)::/, "$1\\::").replaceAll("##[", "##\\[");
}

/** A line of a terminal for each row. */
export function alignColumns(rows: string[][]): string[] {
  const cells = rows.map((row) => row.map(escapeInvisible));
  const widths: number[] = [];
  for (const row of cells) row.forEach(({ length }, index) => (widths[index] = Math.max(widths[index] ?? 0, length)));
  const align = (row: string[]) => row.flatMap((cell, index) => (widths[index] ? cell.padEnd(widths[index]) : []));
  return cells.map((row) => escapeWorkflowCommands(align(row).join("  ").trimEnd()));
}
