import { memoize } from "../lib/memoize.ts";
import type { Cluster } from "../model/cluster.ts";
import { previewName } from "../model/preview.ts";
import type { Finding } from "../model/problem.ts";
import { fillPlaceholders, readBases, type Bases } from "./bases.ts";
import { clusterSchema } from "./cluster-schema.ts";
import { isMapping, type KeyPath, type YamlDocument } from "./document.ts";
import type { Layout } from "./layout.ts";
import { mergeDocuments } from "./merge.ts";
import { createConfigReader } from "./parse-cache.ts";
import { checkPaths, withPathsFromSpec } from "./path-checks.ts";
import { checkSpec } from "./spec-checks.ts";
import { checkTemplate, HIGH_PULL_NUMBER, isTemplate } from "./template-checks.ts";
import { toCluster } from "./to-cluster.ts";
import { toPreview } from "./to-preview.ts";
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
  const isWhole = document && document.get(["extends"]) === undefined && !isTemplate(document);
  return isWhole ? check(document, findings) : { document, findings };
});

/** For each version of a spec, by the versions of its bases. */
const extended = new WeakMap<YamlDocument, Map<string, ReadSpec>>();

/** One spec with its bases, and all that is wrong with it apart from other specs. */
export async function readSpec(layout: Layout, file: string): Promise<ReadSpec> {
  const spec = await readSpecAs(layout, file);
  if (!spec.cluster?.preview || spec.findings.length > 0) return spec;
  // A preview's longer name may not fit where `{cluster}` stands.
  const { findings } = await readSpecAs(layout, file, previewName(spec.cluster.name, HIGH_PULL_NUMBER));
  return { ...spec, findings };
}

/** The cluster that a valid template gives one pull request. */
export async function readPreviewSpec(layout: Layout, template: Cluster, pull: number): Promise<Cluster | undefined> {
  const { cluster } = await readSpecAs(layout, template.file, previewName(template.name, pull));
  return cluster && toPreview(cluster, pull);
}

async function readSpecAs(layout: Layout, file: string, preview?: string): Promise<ReadSpec> {
  let spec: ReadSpec = await readFile(layout, file);
  const { document: own, findings: syntax } = spec;
  if (own && (own.get(["extends"]) !== undefined || isTemplate(own))) {
    const bases = await readBases(layout, own, preview);
    if (!bases.complete) {
      const unnamed =
        own.get(["name"]) === undefined ? [own.finding(["name"], '"name" is missing.', "Add it, as text.")] : [];
      const findings = [...syntax, ...unnamed, ...bases.findings, ...validateParts([own, ...bases.documents])];
      return { document: own, findings };
    }
    const versions = bases.files.map((path) => `${layout.tree.files.get(path)?.id} ${path}`);
    const known = memoize(extended, own, () => new Map<string, ReadSpec>());
    spec = memoize(known, [...versions, preview].join("\0"), () => extend(own, bases, syntax, preview));
  }
  return { ...spec, findings: [...spec.findings, ...(spec.document ? checkPaths(spec.document, layout) : [])] };
}

function check(document: YamlDocument, known: Finding[]): ReadSpec {
  const { value, findings: shape } = validateDocument(withPathsFromSpec(document), clusterSchema);
  const findings = [...known, ...shape, ...checkSpec(document)];
  return { document, findings, cluster: value && findings.length === 0 ? toCluster(document.file, value) : undefined };
}

/** A template stands for many clusters, as a base does, so it may say `{cluster}` too. */
function extend(written: YamlDocument, bases: Bases, syntax: Finding[], preview?: string): ReadSpec {
  const { documents, files, findings } = bases;
  const name = written.texts("name")[0]?.value ?? "";
  const own = isTemplate(written) ? fillPlaceholders(written, name, preview) : { document: written, findings: [] };
  const merged = [own.document, ...documents].reduceRight((base, nearer) => mergeDocuments(base, nearer));
  const ofTemplate = [...own.findings, ...checkTemplate(merged, preview ?? name)];
  const spec = check(merged, [...syntax, ...findings, ...ofTemplate, ...validateParts(documents)]);
  if (!spec.cluster || files.length === 0) return spec;
  return { ...spec, cluster: { ...spec.cluster, bases: files, inherited: listInherited(merged) } };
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
