import { canonical } from "../lib/digest.ts";
import { memoize, memoizeAsync } from "../lib/memoize.ts";
import type { Cluster } from "../model/cluster.ts";
import { parsePreviewName } from "../model/preview.ts";
import type { Finding } from "../model/problem.ts";
import { pathsWhere, type Tree } from "../model/repo.ts";
import { checkForeignStages } from "./dependency-checks.ts";
import { sortAndLimitFindings, type SpecFinding } from "./document.ts";
import {
  checkAfter,
  checkAssetDirs,
  checkCycles,
  checkNames,
  sortByAfter,
  type NamedSpec,
} from "./cross-spec-checks.ts";
import { readLayout } from "./layout.ts";
import { LIMITS } from "./limits.ts";
import { inDefaultAssets, isSpecFile } from "./paths.ts";
import { readPreviewSpec, readSpec } from "./read-spec.ts";
import { checkTemplateUses } from "./template-checks.ts";

export interface DiscoveredClusters {
  /** The valid ones: each after those in its `after`, and otherwise by name. */
  clusters: Cluster[];
  /** The valid specs with `preview`. They are not among `clusters`, so nothing applies them. */
  templates: Cluster[];
  /** The clusters, and then the templates. */
  all: Cluster[];
  findings: Finding[];
  /** The paths of the invalid specs. */
  broken: string[];
}

const discoveries = new WeakMap<Tree, Promise<DiscoveredClusters>>();

/** The result is shared between callers, who must not change it. */
export function readClusters(tree: Tree): Promise<DiscoveredClusters> {
  return memoizeAsync(discoveries, tree, () => discover(tree));
}

/** The preview of that name, if the tree has its template. */
export async function readPreview(tree: Tree, name: string): Promise<Cluster | undefined> {
  const named = parsePreviewName(name);
  const template = named && (await readClusters(tree)).templates.find((one) => one.name === named.template);
  return template && readPreviewSpec(await readLayout(tree), template, named.pull);
}

async function discover(tree: Tree): Promise<DiscoveredClusters> {
  const files = [...pathsWhere(tree, declaresCluster)];
  if (files.length > LIMITS.clusters) {
    const what = `The repository has ${files.length} cluster specs, past the limit of ${LIMITS.clusters}.`;
    const findings = [{ what, fix: "Split them over several repositories." }];
    return { clusters: [], templates: [], all: [], findings, broken: files };
  }
  const layout = await readLayout(tree);
  const specs = await Promise.all(files.map((file) => readSpec(layout, file)));
  const named = specs.flatMap(({ document, cluster }): NamedSpec[] => {
    const name = document?.get(["name"]);
    return document && typeof name === "string" ? [{ name, document, cluster }] : [];
  });

  const findings: SpecFinding[] = [
    ...specs.flatMap(({ findings }, index) => findings.map((finding) => ({ ...finding, spec: files[index] }))),
    ...checkNames(named),
    // A spec that cannot be read may be the very one that an `after` names.
    ...(named.length === specs.length ? checkAfter(named) : []),
    ...checkForeignStages(named),
    ...checkCycles(named),
    ...checkAssetDirs(named),
    ...checkTemplateUses(named),
  ];
  const broken = new Set(findings.map(({ spec, at }) => spec ?? at?.file));

  const valid = named.flatMap(({ cluster }) => (cluster && !broken.has(cluster.file) ? [cluster] : []));
  const { sorted, unsorted } = sortByAfter(valid, ({ after }) => after);
  const ordered = [...sorted, ...unsorted.keys()];
  const [clusters, templates] = [ordered.filter(({ preview }) => !preview), ordered.filter(({ preview }) => preview)];
  return {
    clusters,
    templates,
    all: [...clusters, ...templates],
    findings: listByFile(findings),
    broken: files.filter((file) => broken.has(file)),
  };
}

/** A base's problem is listed once, with the specs that it breaks. */
function listByFile(findings: SpecFinding[]): Finding[] {
  const distinct = new Map<string, { finding: Finding; specs: Set<string> }>();
  for (const { spec, ...finding } of findings) {
    const { specs } = memoize(distinct, canonical(finding), () => ({ finding, specs: new Set<string>() }));
    if (spec !== undefined && spec !== finding.at?.file) specs.add(spec);
  }
  const byFile = new Map<string, Finding[]>();
  for (const { finding, specs } of distinct.values()) {
    const [first, second, ...more] = specs;
    const others = more.length > 0 ? ` and ${more.length + 1} more specs` : second ? ` and ${second}` : "";
    const what = first ? `${finding.what} This affects ${first}${others}.` : finding.what;
    memoize(byFile, finding.at?.file ?? "", () => []).push({ ...finding, what });
  }
  return [...byFile.keys()].sort().flatMap((file) => sortAndLimitFindings(byFile.get(file) ?? []));
}

function declaresCluster(path: string): boolean {
  return isSpecFile(path) && !isCopiedSpec(path);
}

/** A spec inside a downloaded module or an assets folder is a copy, and declares no cluster. */
function isCopiedSpec(path: string): boolean {
  return /(?:^|\/)(?:\.terraform|\.terragrunt-cache|node_modules)\//.test(path) || inDefaultAssets(path);
}
