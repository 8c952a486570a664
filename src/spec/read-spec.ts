import { memoize } from "../lib/memoize.ts";
import type { Cluster } from "../model/cluster.ts";
import type { Finding } from "../model/problem.ts";
import { readBases, type Bases } from "./bases.ts";
import { clusterSchema } from "./cluster-schema.ts";
import { isMapping, type KeyPath, type YamlDocument } from "./document.ts";
import type { Layout } from "./layout.ts";
import { mergeDocuments } from "./merge.ts";
import { createConfigReader } from "./parse-cache.ts";
import { checkPaths, withPathsFromSpec } from "./path-checks.ts";
import { checkSpec } from "./spec-checks.ts";
import { toCluster } from "./to-cluster.ts";
import { validateDocument, validatePart } from "./validate.ts";
import { readYaml } from "./yaml.ts";

interface ReadSpec {
  /** With its bases merged in. */
  document?: YamlDocument;
  cluster?: Cluster;
  findings: Finding[];
}

const readFile = createConfigReader((file, bytes): ReadSpec => {
  const { document, findings } = readYaml(file, bytes);
  return !document || document.get(["extends"]) !== undefined ? { document, findings } : check(document, findings);
});

/** For each version of a spec, by the versions of its bases. */
const extended = new WeakMap<YamlDocument, Map<string, ReadSpec>>();

/** One spec with its bases, and all that is wrong with it apart from other specs. */
export async function readSpec(layout: Layout, file: string): Promise<ReadSpec> {
  let spec: ReadSpec = await readFile(layout, file);
  const { document: own, findings: syntax } = spec;
  if (own?.get(["extends"]) !== undefined) {
    const bases = await readBases(layout, own);
    if (!bases.complete) {
      const unnamed =
        own.get(["name"]) === undefined ? [own.finding(["name"], '"name" is missing.', "Add it, as text.")] : [];
      const findings = [...syntax, ...unnamed, ...bases.findings, ...validateParts([own, ...bases.documents])];
      return { document: own, findings };
    }
    const versions = bases.files.map((path) => `${layout.tree.files.get(path)?.id} ${path}`).join("\0");
    const known = memoize(extended, own, () => new Map<string, ReadSpec>());
    spec = memoize(known, versions, () => extend(own, bases, syntax));
  }
  return { ...spec, findings: [...spec.findings, ...(spec.document ? checkPaths(spec.document, layout) : [])] };
}

function check(document: YamlDocument, known: Finding[]): ReadSpec {
  const { value, findings: shape } = validateDocument(withPathsFromSpec(document), clusterSchema);
  const findings = [...known, ...shape, ...checkSpec(document)];
  return { document, findings, cluster: value && findings.length === 0 ? toCluster(document.file, value) : undefined };
}

function extend(own: YamlDocument, { documents, files, findings }: Bases, syntax: Finding[]): ReadSpec {
  const merged = [own, ...documents].reduceRight((base, nearer) => mergeDocuments(base, nearer));
  const spec = check(merged, [...syntax, ...findings, ...validateParts(documents)]);
  return { ...spec, cluster: spec.cluster && { ...spec.cluster, bases: files, inherited: listInherited(merged) } };
}

/** A wrong value in a base is reported even where a nearer file replaces it. */
function validateParts(documents: YamlDocument[]): Finding[] {
  return documents.flatMap((document) => validatePart(document, clusterSchema));
}

/** See `Cluster.inherited`. */
function listInherited(document: YamlDocument): Record<string, string> {
  const inherited: Record<string, string> = {};
  const visit = (path: KeyPath, prefix: string, depth: number) => {
    const data = document.get(path);
    for (const key of depth > 0 && isMapping(data) ? Object.keys(data) : []) {
      const { file } = document.locate([...path, key]);
      if (file !== document.file) inherited[prefix + key] = file;
      visit([...path, key], `${prefix}${key}.`, depth - 1);
    }
  };
  visit([], "", 2);
  for (const { path, value } of document.texts("stages.*.name")) visit(path.slice(0, 2), `stages.${value}.`, 2);
  return inherited;
}
