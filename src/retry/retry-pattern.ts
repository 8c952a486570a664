import type { Diagnostic } from "../model/diagnostic.ts";
import { isUnrecognised, toSingleLine, type RetryOverrides } from "./classify.ts";

/* The `retry.on` pattern that a report offers for an error that is not recognised. */

const MAX_LENGTH = 100;
const MAX_PHRASES = 3;

/** Summaries that name no cause, above a command's output. */
const OVER_OUTPUT = /exited with code \d+$|failed with exit code \d+\.$|provisioner error$/;
/** A word with no digit, or a number as short as a status. An ID, a time, a path and a hidden secret are neither. */
const STABLE_WORD = /^[(["']*(?:[\p{L}_][\p{L}_.,:;!?'"=()[\]-]*|\d{1,3}[.,:;)\]"']*)$/u;

/** An error that comes with its fix needs no pattern. */
export function withRetryPatterns(diagnostics: Diagnostic[], policy: RetryOverrides): Diagnostic[] {
  return diagnostics.map((one) => (!one.fix && isUnrecognised(one, policy) ? withRetryPattern(one) : one));
}

/** The pattern is the end of the line that names the cause, less what would differ the next time. */
export function withRetryPattern(diagnostic: Diagnostic): Diagnostic {
  const retryOn = causeLines(diagnostic).map(patternOf).find(Boolean);
  return retryOn ? { ...diagnostic, retryOn } : diagnostic;
}

/** The likeliest first. */
function causeLines({ summary, detail = "" }: Diagnostic): string[] {
  const lines = detail.split("\n");
  if (!OVER_OUTPUT.test(summary)) return [...lines, summary];
  const lastFirst = lines.toReversed();
  const errors = lastFirst.filter((line) => /error|fail|fatal/i.test(line.replace(/^Error running command/, "")));
  return [...errors, ...lastFirst, summary];
}

function patternOf(line: string): string | undefined {
  const phrases: string[][] = [[]];
  let length = 0;
  for (const word of toSingleLine(line).split(" ").reverse()) {
    const isStable = word.length <= MAX_LENGTH && STABLE_WORD.test(word);
    if (isStable && (length += word.length + 1) > MAX_LENGTH + 1) break;
    if (isStable) phrases[0]?.unshift(word);
    else phrases.unshift([]);
  }
  const kept = phrases.map((words) => words.join(" ")).filter((phrase) => /\p{L}{3}/u.test(phrase));
  const pattern = kept
    .slice(-MAX_PHRASES)
    .map((phrase) => phrase.replace(/[.?()[\]]/g, "\\$&"))
    .join(".*");
  // A bare "Error:" would retry everything.
  return /^(?:error|fatal|failed)?\W*$/i.test(pattern) ? undefined : pattern;
}
