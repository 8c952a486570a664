import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isJson, type Json } from "../../kube/object.ts";
import { readDocuments } from "../../kube/yaml.ts";
import { digestOf } from "../../lib/digest.ts";
import { Problem } from "../../model/problem.ts";
import type { Secrets } from "../../model/secrets.ts";
import { mapOf, valueOf, type Value } from "../../model/value.ts";
import { mistake, type Site } from "./cli.ts";

const MARK = "secret.slipway/";

/** The spec's `values`, with its `secretValues` on top. */
export interface Values {
  /** Helm's flags for private copies, so that `setup` cannot change them between the plan and the apply. */
  flags: string[];
  merged: Json;
  /** The `markOf` of each path that `secretValues` sets. */
  marks: string[];
}

/**
 * A label on the release for each path that held a secret. When a value has left `secretValues`, only that tells a
 * later plan not to show what it was.
 */
export function markOf(path: string[]): string {
  return `${MARK}${Buffer.from(digestOf(path), "base64url").toString("hex").slice(0, 12)}`;
}

export function isMark(label: string): boolean {
  return label.startsWith(MARK);
}

/** Adds every secret value to the context's secrets. */
export function readValues(site: Site): Values {
  const { context, settings } = site;
  const secret = settings.secretValues.map((file) => readOne(site, file, true));
  const marks = secret.flatMap(({ data }) => learnValues(data, () => true, context.secrets));
  const files = [...settings.values.map((file) => readOne(site, file, false)), ...secret];
  const flags = files.map(({ text }, index) => {
    writeFileSync(join(context.scratch, `values-${index}.yaml`), text, { mode: 0o600 });
    return `--values=values-${index}.yaml`;
  });
  return { flags, merged: files.map(({ data }) => data).reduce(merge, {}), marks: [...new Set(marks)] };
}

function readOne({ context }: Site, file: string, secret: boolean): { text: string; data: Json } {
  const path = join(context.root, file);
  if (!existsSync(path)) {
    throw mistake(
      `The values file ${file} does not exist.`,
      "Commit it, or have `setup` write it.",
      context.cluster.file,
    );
  }
  const bytes = readFileSync(path);
  const documents = documentsIn(file, bytes, secret);
  const [data = {}] = documents;
  if (!isJson(data)) throw mistake(`${file} is not a mapping of values.`, "Write `KEY: VALUE` lines.", file);
  if (documents.length > 1) {
    throw mistake(`${file} has several documents, which Helm 3 and 4 read differently.`, "Give each a file.", file);
  }
  if (isJson(data.sops) && "mac" in data.sops) {
    throw mistake(`${file} is still encrypted.`, "Decrypt it in `setup`, and list the result in `secretValues`.", file);
  }
  // Helm 4 cannot read UTF-16, which is what PowerShell writes.
  return { text: new TextDecoder({ 0xff: "utf-16le", 0xfe: "utf-16be" }[bytes[0] ?? 0]).decode(bytes), data };
}

function documentsIn(file: string, text: Uint8Array, secret: boolean): unknown[] {
  try {
    return readDocuments(file, text).documents.map(({ data }) => data);
  } catch (error) {
    if (!secret || !(error instanceof Problem)) throw error;
    // The parser's words may quote a value.
    throw new Problem(error.findings.map((finding) => ({ ...finding, what: "This is not valid YAML." })));
  }
}

function merge(under: Json, over: Json): Json {
  const entries = Object.entries(over).map(([key, value]) => {
    const old = under[key];
    return [key, isJson(old) && isJson(value) ? merge(old, value) : value] as const;
  });
  return { ...under, ...Object.fromEntries(entries) };
}

/** Adds the values whose marks `isSecret` accepts, and gives those marks. A list counts as one value. */
export function learnValues(values: Json, isSecret: (mark: string) => boolean, secrets: Secrets): string[] {
  const add = (data: unknown): void => {
    if (typeof data === "object") Object.values(data ?? {}).forEach(add);
    else if (typeof data !== "boolean") secrets.add((data as string | number | bigint).toString());
  };
  const visit = (data: unknown, path: string[]): string[] => {
    if (isJson(data)) return Object.entries(data).flatMap(([key, item]) => visit(item, [...path, key]));
    if (!isSecret(markOf(path))) return [];
    add(data);
    return [markOf(path)];
  };
  return visit(values, []);
}

/** Values for a plan. Those that `hides` picks are sealed, however short they are. */
export function shownValues(
  data: unknown,
  hides: (path: string[]) => boolean,
  secrets: Secrets,
  path: string[] = [],
): Value {
  if (isJson(data)) {
    return mapOf(Object.entries(data).map(([key, item]) => [key, shownValues(item, hides, secrets, [...path, key])]));
  }
  // Helm stores every number as a double.
  const stored = JSON.parse(
    JSON.stringify(data, (_, one: unknown) => (typeof one === "bigint" ? Number(one) : one)),
  ) as unknown;
  return stored !== null && hides(path) ? { kind: "secret", hmac: secrets.hmac(stored) } : valueOf(stored);
}
