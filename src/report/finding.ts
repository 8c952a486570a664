import type { Diagnostic } from "../model/diagnostic.ts";
import type { Finding, Location } from "../model/problem.ts";
import { commentFormatter, type Formatter } from "./formatter.ts";
import { joinSentences, nonEmpty } from "./phrases.ts";
import { splitToolOutput } from "./plain.ts";

const UNRECOGNISED = "Slipway does not recognise this error. If it is transient, this in the spec retries it:";

export function locationText({ file, line }: Location): string {
  return line === undefined ? file : `${file}:${line}`;
}

export function findingLine({ at, what, fix }: Finding, format: Formatter): string {
  const place = at && `${format.code(locationText(at))}${at.key ? ` (${format.code(at.key)})` : ""}:`;
  return joinSentences(place, format.prose(what), format.prose(fix));
}

/** For the job summary. */
export function warningLine(warning: Finding): string {
  return `**Warning:** ${findingLine(warning, commentFormatter("/"))}\n`;
}

/** A tool's error as it would print it. */
export function diagnosticLines({ summary, detail, address, at, source, fix, retryOn }: Diagnostic): string[] {
  const place = nonEmpty([address && `with ${address}`, at && `at ${locationText(at)}`]).join(", ");
  const [first, ...rest] = nonEmpty([
    summary || "Unknown error",
    place,
    source?.replace(/^/gm, "  "),
    detail?.trim(),
    fix && `Fix: ${fix}`,
    retryOn && `${UNRECOGNISED}\n  retry: { on: [${JSON.stringify(retryOn)}] }`,
  ]).flatMap(splitToolOutput);
  return [`Error: ${first}`, ...rest.map((line) => `  ${line}`.trimEnd())];
}
