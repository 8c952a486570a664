import { Problem, type Finding, type Location } from "../model/problem.ts";
import { isJson, textAt, typeOf, type Json, type KubeObject, type Manifest } from "./object.ts";
import { readDocuments } from "./yaml.ts";

/** What the server writes. It comes along with an object that was exported by `kubectl get`. */
const SERVERS_OWN = ["uid", "resourceVersion", "generation", "creationTimestamp", "selfLink", "managedFields"];
const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

/**
 * The objects in a file or in a tool's output. Lists are opened, and a Secret's `stringData` becomes `data`.
 * Throws a `Problem` with every document that is no object.
 */
export function readManifests(file: string, content: Uint8Array | string): Manifest[] {
  const read = readDocuments(file, content);
  const manifests: Manifest[] = [];
  const findings: Finding[] = [];

  const take = (data: unknown, at: Location): void => {
    if (isList(data)) {
      const implied = data.kind === "List" ? {} : { apiVersion: data.apiVersion, kind: data.kind.slice(0, -4) };
      for (const item of data.items ?? []) {
        if (isJson(item)) take({ ...implied, ...item }, { file, line: read.lineOf(item) ?? at.line });
        else take(item, at);
      }
      return;
    }
    const fault = faultOf(data);
    if (fault) findings.push({ at, ...fault });
    else manifests.push({ object: declared(data as KubeObject), at });
  };
  for (const { data, line } of read.documents) take(data, { file, line });
  if (findings.length > 0) throw new Problem(findings);
  return manifests;
}

function isList(data: unknown): data is Json & { kind: string; items: unknown[] | null } {
  if (!isJson(data) || !textAt(data, "kind")?.endsWith("List")) return false;
  return Array.isArray(data.items) || data.items === null;
}

function faultOf(data: unknown): Omit<Finding, "at"> | undefined {
  const elsewhere = "If the file is no manifest, move it out of this folder.";
  if (!isJson(data)) {
    const fix = `Write each object as a document of its own, with --- between them. ${elsewhere}`;
    return { what: "This document is not a Kubernetes object.", fix };
  }
  if (Object.keys(data).some((key) => /^\u00a0|:\u00a0/.test(key))) {
    return { what: "This document is laid out with no-break spaces.", fix: "Replace them with ordinary spaces." };
  }
  const kind = textAt(data, "kind");
  if (!kind) return { what: "This document has no kind.", fix: `Add \`kind\`. ${elsewhere}` };
  if (!/^(?:[\w.-]+\/)?[\w.-]+$/.test(textAt(data, "apiVersion") ?? "")) {
    return { what: `This ${kind} has no apiVersion.`, fix: "Add one, such as `apiVersion: apps/v1`." };
  }
  const metadata = isJson(data.metadata) ? data.metadata : {};
  if ((metadata.name ?? "") === "") {
    const generated = metadata.generateName ? " With `generateName` it could not be found again." : "";
    return { what: `This ${kind} has no name.${generated}`, fix: "Add `metadata.name`." };
  }
  for (const key of ["name", "namespace"]) {
    const value = metadata[key] ?? "";
    if (typeof value !== "string") return { what: `The ${key} of this ${kind} is not text.`, fix: "Put it in quotes." };
    if (/^\.\.?$|[/%]/.test(value)) {
      return { what: `"${value}" cannot be the ${key} of a ${kind}.`, fix: "Choose one with no / or %." };
    }
  }
  if (typeOf(data as KubeObject) === "Secret") return secretFault(data);
  // Taken for another kind, its values would be shown.
  const misspelt = /^\W*secrets?\W*$/i.test(kind) && !/\..*\//.test(String(data.apiVersion));
  return misspelt
    ? { what: "This is not how a Secret is named.", fix: "Write `apiVersion: v1`, `kind: Secret`." }
    : undefined;
}

/** The server would refuse these too, but it quotes the value when it does. */
function secretFault(secret: Json): Omit<Finding, "at"> | undefined {
  if (isJson(secret.sops)) return { what: "This Secret is still encrypted.", fix: "Decrypt it in a `render` command." };
  for (const field of ["data", "stringData"]) {
    const values = secret[field] ?? {};
    if (!isJson(values)) return { what: `The ${field} of this Secret is no mapping.`, fix: "Write `KEY: VALUE`." };
    for (const [key, value] of Object.entries(values)) {
      if (value === null) continue;
      if (typeof value !== "string") return { what: `${field}.${key} is not text.`, fix: "Put it in quotes." };
      const joined = value.replace(/[\r\n]/g, "");
      if (field === "data" && (joined.length % 4 !== 0 || !/^[A-Za-z\d+/]*={0,2}$/.test(joined))) {
        return { what: `data.${key} is not base64.`, fix: "Encode it, or move it to `stringData`." };
      }
    }
  }
  return undefined;
}

function declared(written: KubeObject): KubeObject {
  const metadata = without(written.metadata, SERVERS_OWN);
  if (isJson(metadata.annotations)) metadata.annotations = without(metadata.annotations, [LAST_APPLIED]);
  const object = { ...without(written, ["status"]), metadata } as KubeObject;
  if (typeOf(object) !== "Secret" || !(object.data ?? object.stringData)) return object;

  // The server does not keep `stringData`, so a key that was applied through it could never be removed.
  const encoded = (field: string, encoding: BufferEncoding) =>
    Object.entries((object[field] ?? {}) as Record<string, string | null>).map(
      ([key, value]) => [key, Buffer.from(value ?? "", encoding).toString("base64")] as const,
    );
  const data = Object.fromEntries([...encoded("data", "base64"), ...encoded("stringData", "utf8")]);
  return { ...(without(object, ["stringData"]) as KubeObject), data };
}

export function without(object: Json, keys: string[]): Json {
  return Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key)));
}
