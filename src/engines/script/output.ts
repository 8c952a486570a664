import { realpathSync } from "node:fs";
import { stripVTControlCharacters } from "node:util";
import { splitAround } from "../../lib/spans.ts";
import type { StageContext } from "../../model/engine.ts";

/**
 * A command's non-empty lines, as they would read in any checkout, with no colour. Secrets are still in them, so that
 * the approval can bind to those too. One that has several lines is kept whole, so that it is found again.
 */
export function normalizeOutput(output: string, { root, scratch, secrets }: StageContext): string[] {
  const text = stripVTControlCharacters(output);
  const hidden = secrets.find(text);
  const placeholders = listPathPlaceholders({ ".": root, "<scratch>": scratch });
  const lines: string[] = [];
  for (const [index, part] of splitAround(text, hidden).entries()) {
    const span = hidden[index - 1];
    const [first = "", ...others] = replacePaths(part, placeholders).split(/[\r\n]/);
    lines.push((lines.pop() ?? "") + (span ? text.slice(...span) : "") + first);
    for (const line of others) lines.push(line);
  }
  return lines.map((line) => line.trimEnd()).filter(Boolean);
}

function replacePaths(text: string, placeholders: [string, string][]): string {
  return placeholders.reduce(
    (plain, [path, name]) => plain.replace(new RegExp(`${escapeRegExp(path)}(?![\\w-])`, "g"), name),
    text,
  );
}

/** Longest first, since one path may hold another. A tool may print a path with its symlinks resolved. */
function listPathPlaceholders(paths: Record<string, string>): [string, string][] {
  return Object.entries(paths)
    .flatMap(([name, path]) => [path, realpathSync(path)].map((form): [string, string] => [form, name]))
    .sort(([a], [b]) => b.length - a.length);
}

function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

const SHELL_ERROR =
  /^\S+: (?:-c: )?(?:line )?\d+: (?:\S+: )?(?:syntax error|unexpected EOF|bad substitution|illegal (?:option|number)|cannot (?:open|create)|can't (?:cd|open)|parameter not set)/i;

/** A shell exits with 2 on an error in its script, and so does a Go program that panics. Neither means "has changes". */
export function looksLikeCrash(lines: string[]): boolean {
  if (lines.slice(-2).some((line) => SHELL_ERROR.test(line))) return true;
  return lines.some((line) => line.startsWith("panic: ")) && lines.some((line) => /^goroutine \d+ \[/.test(line));
}
