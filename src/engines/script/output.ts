import { realpathSync } from "node:fs";
import { stripVTControlCharacters } from "node:util";
import type { StageContext } from "../../model/engine.ts";

/** A command's non-empty lines, as they would read in any checkout, with no colour and no known secret. */
export function normalizeOutput(text: string, { root, scratch, secrets }: StageContext): string[] {
  let plain = secrets.redact(stripVTControlCharacters(text));
  for (const [path, name] of listPathPlaceholders({ ".": root, "<scratch>": scratch })) {
    plain = plain.replace(new RegExp(`${escapeRegExp(path)}(?![\\w-])`, "g"), name);
  }
  return plain
    .split(/[\r\n]/)
    .map((line) => line.trimEnd())
    .filter(Boolean);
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
