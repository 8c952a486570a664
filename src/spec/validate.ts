import type * as z from "zod";
import type { Finding } from "../model/problem.ts";
import { isMapping, type YamlValue, type YamlDocument, type KeyPath } from "./document.ts";
import { fixForUnknownKey } from "./fields.ts";
import { didYouMean, quote } from "./suggest.ts";

type ZodIssue = z.core.$ZodIssue;

/** Top-level keys that start with `x-` are ignored, so that users have a place for YAML anchors. */
export function validateDocument<T>(document: YamlDocument, schema: z.ZodType<T>): { value?: T; findings: Finding[] } {
  const result = parse(document, schema);
  if (result.success) return { value: result.data, findings: [] };
  return { findings: result.error.issues.flatMap((issue) => toFindings(document, issue, [])) };
}

/** For a file that others complete, so that any key may be missing from it, and its stages may be empty. */
export function validatePart(document: YamlDocument, schema: z.ZodType): Finding[] {
  const isLeftOut = ({ path, code }: ZodIssue) => {
    const value = document.get(path as KeyPath);
    return value === undefined || (path.join() === "stages" && (value === null || code === "too_small"));
  };
  const issues = parse(document, schema).error?.issues ?? [];
  return issues.flatMap((issue) => (isLeftOut(issue) ? [] : toFindings(document, issue, [])));
}

function parse<T>({ data }: YamlDocument, schema: z.ZodType<T>) {
  const checked = isMapping(data)
    ? Object.fromEntries(Object.entries(data).filter(([key]) => !key.startsWith("x-")))
    : data;
  return schema.safeParse(checked ?? {}, { jitless: true });
}

function toFindings(document: YamlDocument, issue: ZodIssue, base: KeyPath): Finding[] {
  const path = [...base, ...issue.path.map((key) => (typeof key === "number" ? key : String(key)))];
  const value = document.get(path);
  const name = describeKey(path);
  const report = (what: string, fix: string) => [document.finding(path, what, fix)];

  switch (issue.code) {
    case "unrecognized_keys":
      return issue.keys.map((key) =>
        document.finding([...path, key], `Unknown key ${quote(key)}.`, fixForUnknownKey(key, issue.message)),
      );
    case "invalid_type":
      return wrongType(document, path, [issue.expected]);
    case "invalid_union": {
      const fitting = issue.errors.find((branch) => expectedTypes(branch).length === 0);
      if (fitting) return fitting.flatMap((inner) => toFindings(document, inner, path));
      return wrongType(document, path, issue.errors.flatMap(expectedTypes));
    }
    case "invalid_key":
      return issue.issues.flatMap((inner) => toFindings(document, inner, path));
    case "invalid_value": {
      const known = issue.values.map(String);
      const meant = typeof value === "string" ? didYouMean(value, known) : undefined;
      return report(`${name} cannot be ${describeValue(value)}.`, meant ?? `Use one of: ${known.join(", ")}.`);
    }
    case "too_small":
      return issue.origin === "array"
        ? report(`${name} is empty.`, "Add at least one item.")
        : report(`${name} is too small.`, `Use ${issue.minimum} or more.`);
    case "too_big":
      return report(`${name} is past the limit of ${issue.maximum}.`, `Use at most ${issue.maximum}.`);
    default:
      return report(issue.message, issue.code === "custom" && issue.params ? String(issue.params.fix) : "Correct it.");
  }
}

/** The types that one branch of a union wanted, when the value is of another type altogether. */
function expectedTypes(branch: ZodIssue[]): string[] {
  return branch.flatMap((issue) => {
    if (issue.path.length > 0) return [];
    if (issue.code === "invalid_type") return [issue.expected];
    if (issue.code !== "invalid_union") return [];
    const inner = issue.errors.map(expectedTypes);
    return inner.every((types) => types.length > 0) ? inner.flat() : [];
  });
}

const TYPE_NAMES: Record<string, string> = {
  string: "text",
  array: "a list",
  object: "a mapping",
  record: "a mapping",
  boolean: "true or false",
  number: "a number",
  int: "a whole number",
};

function wrongType(document: YamlDocument, path: KeyPath, types: string[]): Finding[] {
  const value = document.get(path);
  const name = describeKey(path);
  const wanted = [...new Set(types.flatMap((type) => TYPE_NAMES[type] ?? []))].join(" or ");
  if (value === undefined) return [document.finding(path, `${name} is missing.`, `Add it, as ${wanted}.`)];
  let fix = `Write it as ${wanted}.`;
  if (isMapping(value) && types.includes("string")) fix += ' Text that holds ": " or starts with { needs quotes.';
  else if (types.includes("array")) fix += ' Each item of a list starts with "- ".';
  else if (wanted === TYPE_NAMES.object) fix += ' Each of its lines reads "key: value".';
  // Text where a mapping belongs may be a `NAME=secret` line, so the message omits it.
  const found = typeof value === "string" && wanted.includes("mapping") ? "text" : describeValue(value);
  return [document.finding(path, `${name} is ${found}, but must be ${wanted}.`, fix)];
}

function describeKey(path: KeyPath): string {
  const key = path.findLast((step) => typeof step === "string");
  if (key === undefined) return "The file";
  return typeof path.at(-1) === "number" ? `An item of ${quote(key)}` : quote(key);
}

function describeValue(value: YamlValue | undefined): string {
  if (typeof value === "string") return quote(value);
  return Array.isArray(value) ? "a list" : value ? "a mapping" : "empty";
}
