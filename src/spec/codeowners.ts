import { matchesPattern } from "../lib/pattern.ts";
import { decodeText } from "../lib/text.ts";
import type { Finding } from "../model/problem.ts";
import { LIMITS } from "./limits.ts";
import { normalOwner } from "./policy-schema.ts";
import { quote } from "./suggest.ts";

export interface CodeownersRule {
  /** The pattern's parts, from the root. `**` stands for any number of them. */
  steps: string[];
  owners: string[];
}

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
    const [pattern, ...owners] = line.replace(/(?:^|\s)#.*/, "").match(/(?:\\.|\S)+/g) ?? [];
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
    for (const owner of owners.filter((name) => !HANDLE.test(name) && !EMAIL.test(name))) {
      const fix = "Write @login or @org/team, with spaces between owners and a backslash before a space in a path.";
      report(index + 1, `${quote(owner)} is not an owner.`, fix);
    }
    // An address cannot be matched to a login. Where it stands alone it is kept, so that the file is not left unowned.
    const handles = owners.filter((name) => HANDLE.test(name));
    rules.push({ steps: stepsOf(pattern), owners: [...new Set((handles[0] ? handles : owners).map(normalOwner))] });
  }
  return { rules, findings };
}

function stepsOf(pattern: string): string[] {
  const steps = pattern.replace(/\\(.)/g, "$1").normalize("NFC").split("/").filter(Boolean);
  if (!pattern.slice(0, -1).includes("/")) steps.unshift("**");
  if (pattern.endsWith("/") || steps.at(-1) === "**") return [...steps, "*", "**"];
  // A name also takes in what is below it, but `docs/*` does not.
  return steps.at(-1) === "*" ? steps : [...steps, "**"];
}

/** The last line that matches wins. */
export function codeownersOf(rules: CodeownersRule[], path: string): string[] {
  const names = path.normalize("NFC").split("/");
  return rules.findLast(({ steps }) => matches(steps, names, "**", matchesName))?.owners ?? [];
}

function matchesName(step: string, name: string): boolean {
  if (!step.includes("?")) return matchesPattern(step, name);
  return matches([...step], [...name], "*", (wanted, letter) => wanted === "?" || wanted === letter);
}

/** Wildcard matching that goes back only to the last `any`, so no pattern can make it slow. */
function matches(
  steps: string[],
  items: string[],
  any: string,
  fits: (step: string, item: string) => boolean,
): boolean {
  let [step, item, lastAny, resume] = [0, 0, -1, 0];
  while (item < items.length) {
    const wanted = steps[step];
    if (wanted === any) [lastAny, resume] = [step++, item];
    else if (wanted !== undefined && fits(wanted, items[item] ?? "")) [step, item] = [step + 1, item + 1];
    else if (lastAny >= 0) [step, item] = [lastAny + 1, ++resume];
    else return false;
  }
  return steps.slice(step).every((rest) => rest === any);
}
