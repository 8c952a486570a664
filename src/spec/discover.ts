import { memoize, memoizeAsync } from "../lib/memoize.ts";
import type { Cluster } from "../model/cluster.ts";
import type { Finding } from "../model/problem.ts";
import type { Tree } from "../model/repo.ts";
import { createConfigReader } from "./parse-cache.ts";
import { clusterSchema } from "./cluster-schema.ts";
import { sortAndLimitFindings, type YamlDocument } from "./document.ts";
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
import { checkPaths } from "./path-checks.ts";
import { inDefaultAssets, isSpecFile } from "./paths.ts";
import { checkSpec } from "./spec-checks.ts";
import { toCluster } from "./to-cluster.ts";
import { validateDocument } from "./validate.ts";
import { readYaml } from "./yaml.ts";

export interface DiscoveredClusters {
  /** The valid ones: each after those in its `after`, and otherwise by name. */
  clusters: Cluster[];
  findings: Finding[];
  /** The paths of the invalid specs. */
  broken: string[];
}

const discoveries = new WeakMap<Tree, Promise<DiscoveredClusters>>();

/** The result is shared between callers, who must not change it. */
export function readClusters(tree: Tree): Promise<DiscoveredClusters> {
  return memoizeAsync(discoveries, tree, () => discover(tree));
}

const readSpec = createConfigReader(
  (file, bytes): { document?: YamlDocument; cluster?: Cluster; findings: Finding[] } => {
    const { document, findings: syntax } = readYaml(file, bytes);
    if (!document) return { findings: syntax };
    const { value, findings: shape } = validateDocument(document, clusterSchema);
    const findings = [...syntax, ...shape, ...checkSpec(document)];
    const cluster = value && findings.length === 0 ? toCluster(file, value) : undefined;
    return { document, cluster, findings };
  },
);

async function discover(tree: Tree): Promise<DiscoveredClusters> {
  const files = [...tree.files.keys()].filter((path) => isSpecFile(path) && !isCopiedSpec(path)).sort();
  if (files.length > LIMITS.clusters) {
    const what = `The repository has ${files.length} cluster specs, past the limit of ${LIMITS.clusters}.`;
    return { clusters: [], findings: [{ what, fix: "Split them over several repositories." }], broken: files };
  }
  const layout = await readLayout(tree);
  const specs = await Promise.all(files.map((file) => readSpec(layout, file)));
  const named = specs.flatMap(({ document, cluster }): NamedSpec[] => {
    const name = document?.get(["name"]);
    return document && typeof name === "string" ? [{ name, document, cluster }] : [];
  });

  const byFile = new Map<string | undefined, Finding[]>();
  for (const finding of [
    ...specs.flatMap(({ document, findings }) => [...findings, ...(document ? checkPaths(document, layout) : [])]),
    ...checkNames(named),
    // A spec that cannot be read may be the very one that an `after` names.
    ...(named.length === specs.length ? checkAfter(named) : []),
    ...checkCycles(named),
    ...checkAssetDirs(named),
  ]) {
    memoize(byFile, finding.at?.file, () => []).push(finding);
  }

  const valid = named.flatMap(({ cluster }) => (cluster && !byFile.has(cluster.file) ? [cluster] : []));
  const { sorted, unsorted } = sortByAfter(valid, ({ after }) => after);
  return {
    clusters: [...sorted, ...unsorted.keys()],
    findings: files.flatMap((file) => sortAndLimitFindings(byFile.get(file) ?? [])),
    broken: files.filter((file) => byFile.has(file)),
  };
}

/** A spec inside a downloaded module or an assets folder is a copy, and declares no cluster. */
function isCopiedSpec(path: string): boolean {
  return /(?:^|\/)(?:\.terraform|node_modules)\//.test(path) || inDefaultAssets(path);
}
