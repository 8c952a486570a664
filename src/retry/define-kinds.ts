import type { ErrorClass } from "../model/diagnostic.ts";

export interface ErrorKind {
  name: string;
  class: ErrorClass;
  /** Tested against the error as one line, in any letter case. */
  pattern: RegExp;
  /** The kind does not apply where this matches the error or its address. */
  unless?: RegExp;
}

export function defineKinds(
  errorClass: ErrorClass,
  patternsByName: Record<string, RegExp[]>,
  unless?: RegExp[],
): ErrorKind[] {
  return Object.entries(patternsByName).map(([name, patterns]) => ({
    name,
    class: errorClass,
    pattern: anyOf(patterns),
    unless: unless && anyOf(unless),
  }));
}

const BOUNDS: Record<string, string> = { "+": "{1,300}", "*": "{0,300}" };

/** Each `+` and `*` gets an upper bound, so that matching takes linear time whatever a tool prints. */
export function anyOf(patterns: RegExp[]): RegExp {
  const source = patterns.map(({ source }) => source).join("|");
  return new RegExp(
    source.replace(/\\.|\[(?:\\.|[^\\\]])*\]|[+*]/g, (token) => BOUNDS[token] ?? token),
    "i",
  );
}

/** A number counts as an HTTP status only where its context says so: it could as well be a port, a line or a size. */
export function httpStatus(codes: string): RegExp {
  const label = String.raw`(?:http[ _]?)?(?:status|response|error)[ _-]?(?:code)?(?: of| was| is)?|code|HTTP(?:/[\d.]+)?`;
  const verb = String.raw`returned|(?:responded|failed) with|(?:received|got)(?: an?)?|\w{0,20}UnlessStatusCode|ApiException`;
  const request = String.raw`(?:GET|HEAD|POST|PUT|PATCH|DELETE) "?(?:https?:|/)\S+:?(?: giving up after \d+ attempts?(?:\(s\))?:)?`;
  const labelled = String.raw`\b(?:${label}|${verb}|${request})[\\"':=([ ]{1,6}(?:${codes})\b(?![.-]\w| (?:bytes|items|char))`;
  return new RegExp(String.raw`${labelled}|(?:^|: )\[(?:${codes})\] |\]\[(?:${codes})\]`);
}
