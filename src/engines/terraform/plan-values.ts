import { UNIT_CACHE } from "../../lib/terragrunt/paths.ts";
import type { Secrets } from "../../model/secrets.ts";
import { ABSENT, mapOf, UNKNOWN, type Scalar, type Value } from "../../model/value.ts";
import { isRecord, memberOf } from "./json.ts";

export interface ValueReader {
  secrets: Secrets;
  /** Replaces the paths that differ from run to run with fixed names. */
  normalizePaths: (text: string) => string;
}

export interface MarkedJson {
  data: unknown;
  unknown?: unknown;
  /** The marks of both sides of a change: what is secret on one is redacted on the other. */
  sensitive: unknown[];
}

/** A resource's object. It stays a map, so that each attribute can be compared, whatever is secret. */
export function readObject(marked: MarkedJson, reader: ValueReader): Value {
  if (!isRecord(marked.data) && !isRecord(marked.unknown)) return ABSENT;
  return buildMap(marked, reader);
}

export function createPathNormalizer(names: Record<string, string | undefined>): (text: string) => string {
  const rules = Object.entries(names).flatMap(([name, path]) => {
    const folder = path?.replace(/\/+$/, "");
    if (!folder) return [];
    const escaped = folder.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    return [{ name, folder, pattern: new RegExp(`(?<![\\w.-])${escaped}(?![\\w-]|\\.\\w)`, "g") }];
  });
  return (text) =>
    rules.reduce(
      (text, rule) => (text.includes(rule.folder) ? text.replace(rule.pattern, rule.name) : text),
      text.includes(UNIT_CACHE) ? text.replace(CACHE_FOLDERS, `${UNIT_CACHE}/<unit>/<source>`) : text,
    );
}

/** Terragrunt names these after digests of absolute paths. */
const CACHE_FOLDERS = /\.terragrunt-cache(?:\/[\w-]{27}){2}/g;

/** Only what is marked is hidden here. Unmarked copies are redacted once the whole plan is known. */
export function readValue(marked: MarkedJson, reader: ValueReader): Value {
  const { data, unknown, sensitive } = marked;
  if (unknown === true) return UNKNOWN;
  if (sensitive.includes(true)) {
    // The HMAC of a partly known value could never match that of the whole value.
    if (hasAnyMark(unknown)) return UNKNOWN;
    if (data === null || data === undefined) return ABSENT;
    return { kind: "secret", hmac: reader.secrets.hmac(typeof data === "string" ? reader.normalizePaths(data) : data) };
  }
  if (Array.isArray(data) || (Array.isArray(unknown) && hasAnyMark(unknown))) {
    const length = Math.max(...[data, unknown].map((list) => (Array.isArray(list) ? list.length : 0)));
    return {
      kind: "list",
      items: Array.from({ length }, (_, index) => readValue(markedChildOf(marked, index), reader)),
    };
  }
  if (isRecord(data) || hasAnyMark(unknown)) return buildMap(marked, reader);
  if (data === null || data === undefined) return ABSENT;
  return { kind: "known", leaf: typeof data === "string" ? reader.normalizePaths(data) : (data as Scalar) };
}

function buildMap(marked: MarkedJson, reader: ValueReader): Value {
  const keys = new Set([marked.data, marked.unknown].flatMap((part) => (isRecord(part) ? Object.keys(part) : [])));
  return mapOf([...keys].map((key) => [key, readValue(markedChildOf(marked, key), reader)]));
}

function markedChildOf({ data, unknown, sensitive }: MarkedJson, key: string | number): MarkedJson {
  return {
    data: memberOf(data, key),
    unknown: memberOf(unknown, key),
    sensitive: sensitive.map((marks) => marks === true || memberOf(marks, key)),
  };
}

export function hasAnyMark(marks: unknown): boolean {
  return marks === true || (typeof marks === "object" && marks !== null && Object.values(marks).some(hasAnyMark));
}
