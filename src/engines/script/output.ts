import { realpathSync } from "node:fs";
import { stripVTControlCharacters } from "node:util";
import type { StageContext } from "../../model/engine.ts";

/** A command's non-empty lines, as they would read in any checkout, with no colour and no known secret. */
export function linesOf(text: string, { root, scratch, secrets }: StageContext): string[] {
  let plain = secrets.redact(stripVTControlCharacters(text));
  for (const [path, name] of placeholders({ ".": root, "<scratch>": scratch })) {
    plain = plain.replace(new RegExp(`${escaped(path)}(?![\\w-])`, "g"), name);
  }
  return plain
    .split(/[\r\n]/)
    .map((line) => line.trimEnd())
    .filter(Boolean);
}

/** Longest first, since one path may hold another. A tool may print a path with its symlinks resolved. */
function placeholders(paths: Record<string, string>): [string, string][] {
  return Object.entries(paths)
    .flatMap(([name, path]) => [path, realpathSync(path)].map((form): [string, string] => [form, name]))
    .sort(([a], [b]) => b.length - a.length);
}

function escaped(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

const SHELL_FAULTS =
  /^\S+: (?:-c: )?(?:line )?\d+: (?:\S+: )?(?:syntax error|unexpected EOF|bad substitution|illegal (?:option|number)|cannot (?:open|create)|can't (?:cd|open)|parameter not set)/i;

/** A shell exits with 2 on an error in its script, and so does a Go program that panics. Neither means "has changes". */
export function crashed(lines: string[]): boolean {
  if (lines.slice(-2).some((line) => SHELL_FAULTS.test(line))) return true;
  return lines.some((line) => line.startsWith("panic: ")) && lines.some((line) => /^goroutine \d+ \[/.test(line));
}
