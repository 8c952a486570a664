import { matchesPattern } from "../lib/pattern.ts";
import { decodeText } from "../lib/text.ts";
import type { Finding } from "../model/problem.ts";
import { LIMITS } from "./limits.ts";
import { normaliseOwner } from "./policy-schema.ts";
import { quote } from "./suggest.ts";

export interface CodeownersRule {
  /** The pattern's path segments, from the root. `**` stands for any number of them. */
  segments: string[];
  owners: string[];
}

/** Runs of letters are taken at once, since each turn of a group costs stack. */
const WORD = /(?:[^\s\\]+|\\.?)+/g;
const HANDLE = /^@\w[\w-]*(?:\[bot\]|\/[\w.-]+)?$/;
const EMAIL = /^[^@\s,]+@[^@\s,]+\.\w+$/;

/** GitHub skips a line that it cannot read. Here that would open the gate, so it is a finding. */
export function parseCodeowners(file: string, bytes: Uint8Array): { rules: CodeownersRule[]; findings: Finding[] } {
  const rules: CodeownersRule[] = [];
  const findings: Finding[] = [];
  const report = (line: number, what: string, fix: string) => findings.push({ at: { file, line }, what, fix });
  if (bytes.length > LIMITS.codeownersBytes) {
    report(1, "The file is larger than GitHub's limit of 3 MB.", "Join lines with wildcards.");
    return { rules, findings };
  }
  for (const [index, line] of decodeText(bytes).split("\n").entries()) {
    if (findings.length >= LIMITS.findingsPerFile) {
      report(index + 1, "The file was not read from here on, because so many lines are wrong.", "Correct those first.");
      break;
    }
    const [pattern, ...owners] = line.replace(/(?:^|\s)#.*/, "").match(WORD) ?? [];
    if (pattern === undefined) continue;
    if (/^(?:!|\\#)|(?<!\\)[[\]]|\*\*\*/.test(pattern)) {
      report(
        index + 1,
        `GitHub cannot read the pattern ${quote(pattern)}.`,
        'Write it without "!", "[ ]", "\\#" or "***".',
      );
    } else if (HANDLE.test(pattern) && owners.length === 0) {
      report(index + 1, `${quote(pattern)} has no pattern before it.`, `Write "* ${pattern}" for every file.`);
    }
    const wrong = owners.filter((name) => !HANDLE.test(name) && !EMAIL.test(name));
    for (const owner of wrong.slice(0, LIMITS.findingsPerFile)) {
      const fix = "Write @login or @org/team, with spaces between owners and a backslash before a space in a path.";
      report(index + 1, `${quote(owner)} is not an owner.`, fix);
    }
    // An email cannot be matched to a login. It is kept only on a line with no login, so that the file has an owner.
    const handles = owners.filter((name) => HANDLE.test(name));
    rules.push({
      segments: splitPattern(pattern),
      owners: [...new Set((handles[0] ? handles : owners).map(normaliseOwner))],
    });
  }
  return { rules, findings };
}

function splitPattern(pattern: string): string[] {
  const segments = pattern.replace(/\\(.)/g, "$1").normalize("NFC").split("/").filter(Boolean);
  if (!pattern.slice(0, -1).includes("/")) segments.unshift("**");
  if (pattern.endsWith("/") || segments.at(-1) === "**") return [...segments, "*", "**"];
  // A name also matches everything below it, but `docs/*` does not.
  return segments.at(-1) === "*" ? segments : [...segments, "**"];
}

/** The last line that matches wins. */
export function findCodeowners(rules: CodeownersRule[], path: string): string[] {
  const names = path.normalize("NFC").split("/");
  return rules.findLast(({ segments }) => matchWildcards(segments, names, "**", matchesName))?.owners ?? [];
}

function matchesName(segment: string, name: string): boolean {
  if (!segment.includes("?")) return matchesPattern(segment, name);
  return matchWildcards([...segment], [...name], "*", (wanted, letter) => wanted === "?" || wanted === letter);
}

/** Wildcard matching that backtracks only to the last wildcard, so no pattern can make it slow. */
function matchWildcards(
  segments: string[],
  items: string[],
  wildcard: string,
  fits: (segment: string, item: string) => boolean,
): boolean {
  let [segment, item, lastWildcard, resume] = [0, 0, -1, 0];
  while (item < items.length) {
    const wanted = segments[segment];
    if (wanted === wildcard) [lastWildcard, resume] = [segment++, item];
    else if (wanted !== undefined && fits(wanted, items[item] ?? "")) [segment, item] = [segment + 1, item + 1];
    else if (lastWildcard >= 0) [segment, item] = [lastWildcard + 1, ++resume];
    else return false;
  }
  return segments.slice(segment).every((rest) => rest === wildcard);
}
