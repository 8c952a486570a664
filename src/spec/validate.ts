import type * as z from "zod";
import type { Finding } from "../model/problem.ts";
import { isMapping, type YamlValue, type Document, type KeyPath } from "./document.ts";
import { fixForUnknownKey } from "./fields.ts";
import { didYouMean, quote } from "./suggest.ts";

type Issue = z.core.$ZodIssue;

/** Top-level keys that start with `x-` are the user's own: a place for anchors. */
export function validateDocument<T>(document: Document, schema: z.ZodType<T>): { value?: T; findings: Finding[] } {
  const { data } = document;
  const own = isMapping(data)
    ? Object.fromEntries(Object.entries(data).filter(([key]) => !key.startsWith("x-")))
    : data;
  const result = schema.safeParse(own ?? {});
  if (result.success) return { value: result.data, findings: [] };
  return { findings: result.error.issues.flatMap((issue) => explain(document, issue, [])) };
}

function explain(document: Document, issue: Issue, base: KeyPath): Finding[] {
  const path = [...base, ...issue.path.map((key) => (typeof key === "number" ? key : String(key)))];
  const value = document.get(path);
  const name = nameOf(path);
  const one = (what: string, fix: string) => [document.finding(path, what, fix)];

  switch (issue.code) {
    case "unrecognized_keys":
      return issue.keys.map((key) =>
        document.finding([...path, key], `Unknown key ${quote(key)}.`, fixForUnknownKey(key, issue.message)),
      );
    case "invalid_type":
      return wrongType(document, path, [issue.expected]);
    case "invalid_union": {
      const fitting = issue.errors.find((branch) => expectedBy(branch).length === 0);
      if (fitting) return fitting.flatMap((inner) => explain(document, inner, path));
      return wrongType(document, path, issue.errors.flatMap(expectedBy));
    }
    case "invalid_key":
      return issue.issues.flatMap((inner) => explain(document, inner, path));
    case "invalid_value": {
      const known = issue.values.map(String);
      const meant = typeof value === "string" ? didYouMean(value, known) : undefined;
      return one(`${name} cannot be ${shown(value)}.`, meant ?? `Use one of: ${known.join(", ")}.`);
    }
    case "too_small":
      return issue.origin === "array"
        ? one(`${name} is empty.`, "Add at least one item.")
        : one(`${name} is too small.`, `Use ${issue.minimum} or more.`);
    case "too_big":
      return one(`${name} is past the limit of ${issue.maximum}.`, `Use at most ${issue.maximum}.`);
    default:
      return one(issue.message, issue.code === "custom" && issue.params ? String(issue.params.fix) : "Correct it.");
  }
}

/** The types that one branch of a union wanted, when the value is of another type altogether. */
function expectedBy(branch: Issue[]): string[] {
  return branch.flatMap((issue) => {
    if (issue.path.length > 0) return [];
    if (issue.code === "invalid_type") return [issue.expected];
    if (issue.code !== "invalid_union") return [];
    const inner = issue.errors.map(expectedBy);
    return inner.every((types) => types.length > 0) ? inner.flat() : [];
  });
}

const TYPES: Record<string, string> = {
  string: "text",
  array: "a list",
  object: "a mapping",
  record: "a mapping",
  boolean: "true or false",
  number: "a number",
  int: "a whole number",
};

function wrongType(document: Document, path: KeyPath, types: string[]): Finding[] {
  const value = document.get(path);
  const name = nameOf(path);
  const wanted = [...new Set(types.flatMap((type) => TYPES[type] ?? []))].join(" or ");
  if (value === undefined) return [document.finding(path, `${name} is missing.`, `Add it, as ${wanted}.`)];
  let fix = `Write it as ${wanted}.`;
  if (isMapping(value) && types.includes("string")) fix += ' Text that holds ": " or starts with { needs quotes.';
  else if (types.includes("array")) fix += ' Each item of a list starts with "- ".';
  else if (wanted === TYPES.object) fix += ' Each of its lines reads "key: value".';
  // Text where a mapping belongs may be a `NAME=secret` line, so it is not repeated.
  const found = typeof value === "string" && wanted.includes("mapping") ? "text" : shown(value);
  return [document.finding(path, `${name} is ${found}, but must be ${wanted}.`, fix)];
}

function nameOf(path: KeyPath): string {
  const key = path.findLast((step) => typeof step === "string");
  if (key === undefined) return "The file";
  return typeof path.at(-1) === "number" ? `An item of ${quote(key)}` : quote(key);
}

function shown(value: YamlValue | undefined): string {
  if (typeof value === "string") return quote(value);
  return Array.isArray(value) ? "a list" : value ? "a mapping" : "empty";
}
