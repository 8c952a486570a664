import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { permanentError } from "../../kube/errors.ts";
import { isJsonMap, type JsonMap } from "../../kube/json.ts";
import { detectEncoding, parseYamlDocuments } from "../../kube/yaml.ts";
import { digestOf } from "../../lib/digest.ts";
import { Problem } from "../../model/problem.ts";
import type { Secrets } from "../../model/secrets.ts";
import { mapOf, valueOf, type Value } from "../../model/value.ts";
import type { HelmStage } from "./stage.ts";

const SECRET_LABEL_PREFIX = "secret.slipway/";

/** The spec's `values`, with its `secretValues` on top. */
export interface ReleaseValues {
  /** Helm's flags for private copies, so that `setup` cannot change them between the plan and the apply. */
  flags: string[];
  merged: JsonMap;
  /** The `secretLabelFor` of each path that `secretValues` sets. */
  secretLabels: string[];
}

/**
 * The release gets a label for each path that holds a secret. Once a value is removed from `secretValues`, only this
 * label tells a later plan to redact its old value.
 */
export function secretLabelFor(path: string[]): string {
  return `${SECRET_LABEL_PREFIX}${Buffer.from(digestOf(path), "base64url").toString("hex").slice(0, 12)}`;
}

export function isSecretLabel(label: string): boolean {
  return label.startsWith(SECRET_LABEL_PREFIX);
}

/** Also registers every secret value for redaction. */
export function readReleaseValues(stage: HelmStage): ReleaseValues {
  const { context, settings } = stage;
  const secret = settings.secretValues.map((file) => readValuesFile(stage, file, true));
  const secretLabels = secret.flatMap(({ data }) => registerSecretValues(data, () => true, context.secrets));
  const files = [...settings.values.map((file) => readValuesFile(stage, file, false)), ...secret];
  const flags = files.map(({ text }, index) => {
    writeFileSync(join(context.scratch, `values-${index}.yaml`), text, { mode: 0o600 });
    return `--values=values-${index}.yaml`;
  });
  return { flags, merged: files.map(({ data }) => data).reduce(merge, {}), secretLabels: [...new Set(secretLabels)] };
}

function readValuesFile({ context }: HelmStage, file: string, secret: boolean): { text: string; data: JsonMap } {
  const path = join(context.root, file);
  if (!existsSync(path)) {
    throw permanentError(
      `The values file ${file} does not exist.`,
      "Commit it, or have `setup` write it.",
      context.cluster.file,
    );
  }
  const bytes = readFileSync(path);
  const documents = parseValuesFile(file, bytes, secret);
  const [data = {}] = documents;
  if (!isJsonMap(data)) throw permanentError(`${file} is not a mapping of values.`, "Write `KEY: VALUE` lines.", file);
  if (documents.length > 1) {
    throw permanentError(
      `${file} has several documents, which Helm 3 and 4 read differently.`,
      "Put each document in its own file.",
      file,
    );
  }
  if (isJsonMap(data.sops) && "mac" in data.sops) {
    throw permanentError(
      `${file} is still encrypted.`,
      "Decrypt it in `setup`, and list the result in `secretValues`.",
      file,
    );
  }
  // Helm 4 cannot read UTF-16, which is what PowerShell writes.
  return { text: new TextDecoder(detectEncoding(bytes)).decode(bytes), data };
}

function parseValuesFile(file: string, text: Uint8Array, secret: boolean): unknown[] {
  try {
    return parseYamlDocuments(file, text).documents.map(({ data }) => data);
  } catch (error) {
    if (!secret || !(error instanceof Problem)) throw error;
    // The parser's message may quote a value.
    throw new Problem(error.findings.map((finding) => ({ ...finding, what: "This is not valid YAML." })));
  }
}

function merge(base: JsonMap, override: JsonMap): JsonMap {
  const entries = Object.entries(override).map(([key, value]) => {
    const old = base[key];
    return [key, isJsonMap(old) && isJsonMap(value) ? merge(old, value) : value] as const;
  });
  return { ...base, ...Object.fromEntries(entries) };
}

/** Registers the values whose labels `isSecret` accepts, and returns those labels. A list counts as one value. */
export function registerSecretValues(
  values: JsonMap,
  isSecret: (label: string) => boolean,
  secrets: Secrets,
): string[] {
  const add = (data: unknown): void => {
    if (typeof data === "object") Object.values(data ?? {}).forEach(add);
    else if (typeof data !== "boolean") secrets.add((data as string | number | bigint).toString());
  };
  const walk = (data: unknown, path: string[]): string[] => {
    if (isJsonMap(data)) return Object.entries(data).flatMap(([key, item]) => walk(item, [...path, key]));
    if (!isSecret(secretLabelFor(path))) return [];
    add(data);
    return [secretLabelFor(path)];
  };
  return walk(values, []);
}

/** The values as a plan shows them. Those at a secret path become HMACs, however short they are. */
export function redactReleaseValues(
  data: unknown,
  isSecretPath: (path: string[]) => boolean,
  secrets: Secrets,
  path: string[] = [],
): Value {
  if (isJsonMap(data)) {
    return mapOf(
      Object.entries(data).map(([key, item]) => [
        key,
        redactReleaseValues(item, isSecretPath, secrets, [...path, key]),
      ]),
    );
  }
  // Helm stores every number as a double.
  const stored = JSON.parse(
    JSON.stringify(data, (_, one: unknown) => (typeof one === "bigint" ? Number(one) : one)),
  ) as unknown;
  return stored !== null && isSecretPath(path) ? { kind: "secret", hmac: secrets.hmac(stored) } : valueOf(stored);
}
