// Turns the ledger's records into versioned text, and back.
import type * as z from "zod";
import { Problem } from "../model/problem.ts";
import { fromStoredNames, toStoredNames } from "./field-names.ts";
import type { RecordFormat } from "./schema.ts";

const LEDGER_VERSION = 1;
/** Of a cluster that may have changes which are not merged. A release that would apply the tip over them refuses it. */
const UNMERGED_VERSION = 2;

/** By path: what this process encoded last. It is read straight back, and need not be parsed and checked again. */
const recentlyEncoded = new Map<string, { text: string; data: object }>();
const MAX_RECENTLY_ENCODED = 16;

/** Returns a frozen record. `location` tells a user where the ledger is, as in "on the branch slipway/ledger". */
export function decode<R, Key>(format: RecordFormat<R, Key>, key: Key, stored: string, location: string): R {
  const cached = recentlyEncoded.get(format.pathOf(key));
  if (cached?.text === stored) return deepFreeze(fromStoredNames(cached.data, format.fields)) as R;
  const path = format.pathOf(key);
  const record = parseStored(path, stored, location, format.schema);
  if (format.keyOf(record as R) !== key)
    throw damaged(path, location, "it holds the record of another cluster or thread");
  return deepFreeze(fromStoredNames(record, format.fields)) as R;
}

/** Any file of the ledger, checked, and without its version. */
export function parseStored(path: string, stored: string, location: string, schema: z.ZodType): object {
  let data: unknown;
  try {
    data = JSON.parse(stored.replace(/^\uFEFF/, ""));
  } catch {
    throw damaged(path, location, "it is not JSON");
  }
  const { version, ...record } = (data ?? {}) as Record<string, unknown>;
  const newest = versionOf(record);
  if (typeof version === "number" && version > newest) {
    throw new Problem({
      what: `The ledger's ${path} ${location} has version ${version}, and this Slipway reads version ${newest}.`,
      fix: "Upgrade Slipway to the release that wrote it, or a newer one.",
    });
  }
  const schemaError = version === newest ? findSchemaError({ schema }, record) : "it has no version";
  if (schemaError) throw damaged(path, location, schemaError);
  return record;
}

function versionOf(data: object): number {
  return "reservation" in data || "unmerged" in data ? UNMERGED_VERSION : LEDGER_VERSION;
}

export function formatStored(data: object): string {
  return `${formatJson({ version: versionOf(data), ...data }, "")}\n`;
}

export function damaged(path: string, location: string, why: string): Problem {
  return new Problem({
    what: `The ledger's ${path} ${location} is damaged: ${why}.`,
    fix: "Restore its last good version, or fix it by hand. Slipway does not overwrite it.",
  });
}

/** A reviver could do this, but makes parsing five times slower. */
function deepFreeze(data: unknown): unknown {
  if (typeof data === "object" && data !== null) for (const item of Object.values(data)) deepFreeze(item);
  return Object.freeze(data);
}

/** Refuses a record that could not be read back. */
export function encode<R, Key>(format: RecordFormat<R, Key>, record: R): string {
  const path = format.pathOf(format.keyOf(record));
  const data = JSON.parse(JSON.stringify(toStoredNames(record as object, format.fields))) as object;
  const schemaError = findSchemaError(format, data);
  if (schemaError) throw new Error(`Refused to write an invalid ${path}: ${schemaError}.`);
  const text = formatStored(data);
  recentlyEncoded.delete(path);
  recentlyEncoded.set(path, { text, data });
  for (const oldest of recentlyEncoded.keys())
    if (recentlyEncoded.size > MAX_RECENTLY_ENCODED) recentlyEncoded.delete(oldest);
  return text;
}

function findSchemaError({ schema }: { schema: z.ZodType }, data: unknown): string | undefined {
  // A run reads too few records for compiling their schemas to pay.
  const issue = schema.safeParse(data, { jitless: true }).error?.issues[0];
  return issue && `${issue.path.join(".")} is missing or wrong`;
}

/** Indented, but with each change and each short value on one line: plain indenting would spread a plan over thousands. */
function formatJson(data: unknown, indent: string): string {
  if (typeof data !== "object" || data === null || "address" in data) return JSON.stringify(data);
  const flat = indent && !containsPlans(data) && JSON.stringify(data);
  if (flat && flat.length <= 140) return flat;
  const inner = `${indent}  `;
  const list = Array.isArray(data);
  const lines = Object.entries(data).map(
    ([key, item]) => `${inner}${list ? "" : `${JSON.stringify(key)}: `}${formatJson(item, inner)}`,
  );
  return `${list ? "[" : "{"}\n${lines.join(",\n")}\n${indent}${list ? "]" : "}"}`;
}

/** Plans never fit on a line, so it is not worth serialising them to find out. */
function containsPlans(data: object): boolean {
  const isLong = (item: unknown) =>
    typeof item === "object" &&
    item !== null &&
    ("plan" in item ? "seq" in item : "stages" in item || "changes" in item);
  return isLong(data) || Object.values(data).some(isLong);
}
