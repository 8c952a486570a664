import { Problem, type Finding, type Location } from "../model/problem.ts";
import { isJsonMap, omitKeys, textAt, type JsonMap } from "./json.ts";
import { qualifiedKind, type KubeObject, type ParsedManifest } from "./object.ts";
import { parseYamlDocuments } from "./yaml.ts";

/** Metadata that the server sets. A manifest has it when it was exported by `kubectl get`. */
const SERVER_SET_METADATA = ["uid", "resourceVersion", "generation", "creationTimestamp", "selfLink", "managedFields"];
export const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

/**
 * Parses the objects in a file or in a tool's output. Lists are flattened, and a Secret's `stringData` becomes `data`.
 * Throws a `Problem` with a finding for each invalid document.
 */
export function parseManifests(file: string, content: Uint8Array | string): ParsedManifest[] {
  const parsed = parseYamlDocuments(file, content);
  const manifests: ParsedManifest[] = [];
  const findings: Finding[] = [];

  const collect = (data: unknown, at: Location): void => {
    if (isList(data)) {
      const implied = data.kind === "List" ? {} : { apiVersion: data.apiVersion, kind: data.kind.slice(0, -4) };
      for (const item of data.items ?? []) {
        if (isJsonMap(item)) collect({ ...implied, ...item }, { file, line: parsed.lineOf(item) ?? at.line });
        else collect(item, at);
      }
      return;
    }
    const finding = checkManifest(data);
    if (finding) findings.push({ at, ...finding });
    else manifests.push({ object: normalizeManifest(data as KubeObject), at });
  };
  for (const { data, line } of parsed.documents) collect(data, { file, line });
  if (findings.length > 0) throw new Problem(findings);
  return manifests;
}

function isList(data: unknown): data is JsonMap & { kind: string; items: unknown[] | null } {
  if (!isJsonMap(data) || !textAt(data, "kind")?.endsWith("List")) return false;
  return Array.isArray(data.items) || data.items === null;
}

function checkManifest(data: unknown): Omit<Finding, "at"> | undefined {
  const moveIt = "If the file is not a manifest, move it out of this folder.";
  if (!isJsonMap(data)) {
    const fix = `Write each object as a document of its own, with --- between them. ${moveIt}`;
    return { what: "This document is not a Kubernetes object.", fix };
  }
  if (Object.keys(data).some((key) => /^\u00a0|:\u00a0/.test(key))) {
    return { what: "This document uses non-breaking spaces.", fix: "Replace them with ordinary spaces." };
  }
  const kind = textAt(data, "kind");
  if (!kind) return { what: "This document has no kind.", fix: `Add \`kind\`. ${moveIt}` };
  if (!/^(?:[\w.-]+\/)?[\w.-]+$/.test(textAt(data, "apiVersion") ?? "")) {
    return { what: `This ${kind} has no apiVersion.`, fix: "Add one, such as `apiVersion: apps/v1`." };
  }
  const metadata = isJsonMap(data.metadata) ? data.metadata : {};
  if ((metadata.name ?? "") === "") {
    const generated = metadata.generateName ? " With `generateName` it could not be found again." : "";
    return { what: `This ${kind} has no name.${generated}`, fix: "Add `metadata.name`." };
  }
  for (const key of ["name", "namespace"]) {
    const value = metadata[key] ?? "";
    if (typeof value !== "string")
      return { what: `The ${key} of this ${kind} is not a string.`, fix: "Put it in quotes." };
    if (/^\.\.?$|[/%]/.test(value)) {
      return { what: `"${value}" cannot be the ${key} of a ${kind}.`, fix: "Choose one with no / or %." };
    }
  }
  if (qualifiedKind(data as KubeObject) === "Secret") return checkSecret(data);
  // A misspelt Secret would be treated as another kind, and its values shown.
  const misspelt = /^\W*secrets?\W*$/i.test(kind) && !/\..*\//.test(String(data.apiVersion));
  return misspelt
    ? { what: "This Secret's kind or apiVersion is misspelt.", fix: "Write `apiVersion: v1`, `kind: Secret`." }
    : undefined;
}

/** The server would reject these too, but its error would quote the value. */
function checkSecret(secret: JsonMap): Omit<Finding, "at"> | undefined {
  if (isJsonMap(secret.sops))
    return { what: "This Secret is still encrypted.", fix: "Decrypt it in a `render` command." };
  for (const field of ["data", "stringData"]) {
    const values = secret[field] ?? {};
    if (!isJsonMap(values))
      return { what: `The ${field} of this Secret is not a mapping.`, fix: "Write `KEY: VALUE`." };
    for (const [key, value] of Object.entries(values)) {
      if (value === null) continue;
      if (typeof value !== "string") return { what: `${field}.${key} is not a string.`, fix: "Put it in quotes." };
      const joined = value.replace(/[\r\n]/g, "");
      if (field === "data" && (joined.length % 4 !== 0 || !/^[A-Za-z\d+/]*={0,2}$/.test(joined))) {
        return { what: `data.${key} is not base64.`, fix: "Encode it, or move it to `stringData`." };
      }
    }
  }
  return undefined;
}

export function normalizeManifest(written: KubeObject): KubeObject {
  const metadata = omitKeys(written.metadata, SERVER_SET_METADATA);
  if (isJsonMap(metadata.annotations)) metadata.annotations = omitKeys(metadata.annotations, [LAST_APPLIED]);
  const object = { ...omitKeys(written, ["status"]), metadata } as KubeObject;
  if (qualifiedKind(object) !== "Secret" || !(object.data ?? object.stringData)) return object;

  // The server does not keep `stringData`, so a key that was applied through it could never be removed.
  const encoded = (field: string, encoding: BufferEncoding) =>
    Object.entries((object[field] ?? {}) as Record<string, string | null>).map(
      ([key, value]) => [key, Buffer.from(value ?? "", encoding).toString("base64")] as const,
    );
  const data = Object.fromEntries([...encoded("data", "base64"), ...encoded("stringData", "utf8")]);
  return { ...(omitKeys(object, ["stringData"]) as KubeObject), data };
}
