// Follows a spec's `extends` through the repository.
import { posix } from "node:path";
import type { Finding } from "../model/problem.ts";
import { isMapping, type KeyPath, type YamlDocument, type YamlValue } from "./document.ts";
import type { Layout } from "./layout.ts";
import { LIMITS } from "./limits.ts";
import { memoizeByBlob } from "./parse-cache.ts";
import { checkBasePath, listTrackedPaths } from "./path-checks.ts";
import { fromRoot } from "./paths.ts";
import { readYaml } from "./yaml.ts";

/** They say which cluster this is, and whether it exists, so each spec says them itself. */
export const OWN_KEYS = ["name", "state", "renamedFrom", "preview"] as const;

/** `${cluster}` is the shell's. */
const PLACEHOLDER = /(?<!\$)\{cluster\}/g;

export interface Bases {
  /** The nearest first, with `{cluster}` filled in. */
  documents: YamlDocument[];
  /** Their files, and the symlinks that lead to them. */
  files: string[];
  /** False when a base could not be read. */
  complete: boolean;
  findings: Finding[];
}

const readBase = memoizeByBlob(readYaml);

/** With `preview`, as the preview of that name reads them. */
export async function readBases(layout: Layout, spec: YamlDocument, preview?: string): Promise<Bases> {
  const name = spec.get(["name"]);
  const bases: Bases = { documents: [], files: [], complete: false, findings: [] };
  const stop = (...findings: Finding[]) => ({ ...bases, findings: [...bases.findings, ...findings] });
  for (let last = spec; last.get(["extends"]) !== undefined;) {
    const written = last.get(["extends"]);
    // The schema reports these.
    if (typeof name !== "string" || typeof written !== "string" || !written.trim()) return bases;
    const wrong = checkBasePath(last, layout, written);
    if (wrong) return stop(wrong);
    const { path, links } = layout.resolve(fromRoot(posix.dirname(last.file), written));
    const tooFar = checkChain(last, path, bases.documents);
    if (tooFar) return stop(tooFar);

    const { document, findings } = await readBase(layout, path, path);
    if (!document) return stop(...findings);
    const filled = fillBase(document, name, preview);
    last = filled.document;
    bases.documents.push(last);
    bases.files.push(...links, path);
    bases.findings.push(...findings, ...filled.findings);
    if (!isMapping(last.data)) return bases;
  }
  return { ...bases, complete: true };
}

function checkChain(last: YamlDocument, next: string, documents: YamlDocument[]): Finding | undefined {
  const files = documents.map(({ file }) => file);
  if (files.includes(next)) {
    const cycle = [...files.slice(files.indexOf(next)), next].join(" extends ");
    return last.finding(["extends"], `Bases extend each other: ${cycle}.`, 'Remove one of these "extends".');
  }
  if (files.length < LIMITS.bases) return undefined;
  return last.finding(["extends"], `The chain of bases is past the limit of ${LIMITS.bases}.`, "Join some of them.");
}

/** The base as one cluster reads it. */
function fillBase(base: YamlDocument, name: string, preview?: string): { document: YamlDocument; findings: Finding[] } {
  const findings: Finding[] = [];
  const isKept = (key: string) => {
    if (!OWN_KEYS.some((own) => own === key)) return !key.startsWith("x-");
    findings.push(base.finding([key], `A base cannot set "${key}".`, "Move it to the spec of each cluster."));
    return false;
  };
  const data = base.data ?? {};
  const kept = isMapping(data) ? Object.fromEntries(Object.entries(data).filter(([key]) => isKept(key))) : data;
  const filled = fillPlaceholders(base.withData(kept), name, preview);
  return { document: filled.document, findings: [...findings, ...filled.findings] };
}

/** Git holds no file of one `preview`, so in a path `{cluster}` is still `name`, that of its template. */
export function fillPlaceholders(
  document: YamlDocument,
  name: string,
  preview?: string,
): { document: YamlDocument; findings: Finding[] } {
  const findings: Finding[] = [];
  const tracked = new Set(preview === undefined ? [] : listTrackedPaths(document).map((path) => path.join("\0")));
  const nameAt = (path: KeyPath) => (preview === undefined || tracked.has(path.join("\0")) ? name : preview);
  const fill = (data: YamlValue, path: KeyPath): YamlValue => {
    if (typeof data === "string") return data.replace(PLACEHOLDER, () => nameAt(path));
    if (Array.isArray(data)) return data.map((item, index) => fill(item, [...path, index]));
    if (data === null) return null;
    if (data.cluster === null && Object.keys(data).length === 1 && path.length > 0) {
      const fix = 'Write "{cluster}", with the quotes.';
      findings.push(document.finding(path, "YAML reads {cluster} as a mapping.", fix));
      return nameAt(path);
    }
    return Object.fromEntries(Object.entries(data).map(([key, value]) => [key, fill(value, [...path, key])]));
  };
  return { document: document.withData(fill(document.data, [])), findings };
}
