import { posix } from "node:path";
import { isAutoLoadedVarFile } from "../../inputs/filter.ts";
import { KUSTOMIZATION_FILES, parseKustomization } from "../../inputs/kubernetes-references.ts";
import { findTerraformReferences } from "../../inputs/terraform-references.ts";
import { memoize } from "../../lib/memoize.ts";
import { decodeText } from "../../lib/text.ts";
import type { Tree } from "../../model/repo.ts";
import { readLayout, type Layout } from "../../spec/layout.ts";
import { fromRoot, inDefaultAssets, isTerraformSource, pathAndAncestors } from "../../spec/paths.ts";
import { readStateSettings, type StateSettings } from "./state-settings.ts";

/** A root module: a folder that Terraform is run in. */
export interface TerraformRoot extends StateSettings {
  dir: string;
  /** Var files and backend settings that the engine does not load by itself. */
  settingsFiles: string[];
}

/** A kustomization that is not a base of another, or a chart that is not a subchart. */
export interface KubernetesPackage {
  kind: "kustomization" | "chart";
  dir: string;
}

const VENDORED = /(?:^|\/)(?:\.terraform|\.terragrunt-cache|node_modules|vendor)\//;
const SAMPLES = /(?:^|\/)_?(?:examples?|tests?\/fixtures|fixtures|testdata|templates?)(?:\/|$)/;
const MODULES = /(?:^|\/)_?modules?(?:\/|$)/;
const SETTINGS_FILE = /\.(?:tfvars(?:\.json)?|tfbackend)$|backend[^/]*(?:\/[^/]+)?\.(?:hcl|conf|config)$/;
const SAMPLE_FILE = /(?:^|[/._-])(?:example|sample|template)s?[._-][^/]*$/;

/** What a repository has that could be a stage. It reads files alone, and runs nothing. */
export async function findStages(tree: Tree): Promise<{ roots: TerraformRoot[]; packages: KubernetesPackage[] }> {
  const layout = await readLayout(tree);
  const paths = [...tree.files.keys()].filter((path) => !VENDORED.test(path) && !inDefaultAssets(path)).sort();
  return { roots: await findRoots(layout, paths), packages: await findKubernetesPackages(layout, paths) };
}

async function findRoots(layout: Layout, paths: string[]): Promise<TerraformRoot[]> {
  const sources = new Map<string, StateSettings[]>();
  const called = new Set<string>();
  for (const { path, bytes } of await readFiles(layout, paths.filter(isTerraformSource))) {
    const dir = posix.dirname(path);
    memoize(sources, dir, () => []).push(readStateSettings(path, decodeText(bytes)));
    // An example calls the root above it as a module, but that is still a root.
    if (SAMPLES.test(dir) || /(?:^|\/)tests?(?:\/|$)/.test(dir)) continue;
    for (const source of findTerraformReferences(path, bytes).modules)
      called.add(layout.resolve(`${dir}/${source}`).path);
  }

  const roots = new Map<string, TerraformRoot>();
  for (const [dir, files] of sources) {
    const backend = files.find((file) => file.backend !== "none")?.backend ?? "none";
    if (SAMPLES.test(dir) || (backend === "none" && (called.has(dir) || MODULES.test(dir)))) continue;
    const usesWorkspaces = files.some((file) => file.usesWorkspaces);
    roots.set(dir, { dir, backend, usesWorkspaces, settingsFiles: [] });
  }

  const [only, other] = roots.values();
  for (const path of paths.filter((one) => SETTINGS_FILE.test(one) && !SAMPLE_FILE.test(one) && !SAMPLES.test(one))) {
    const holder = pathAndAncestors(posix.dirname(path)).find((dir) => sources.has(dir));
    if (holder === posix.dirname(path) && isAutoLoadedVarFile(path)) continue;
    // A file outside every root can be assigned only when there is a single root.
    (holder === undefined ? (other ? undefined : only) : roots.get(holder))?.settingsFiles.push(path);
  }
  return [...roots.values()];
}

async function findKubernetesPackages(layout: Layout, all: string[]): Promise<KubernetesPackage[]> {
  const paths = all.filter((path) => !SAMPLES.test(path));
  const files = paths.filter((path) => KUSTOMIZATION_FILES.includes(posix.basename(path)));
  const used = new Set<string>();
  for (const { path, bytes } of await readFiles(layout, files)) {
    const dir = posix.dirname(path);
    if (/^kind:\s*["']?Component/m.test(decodeText(bytes))) used.add(dir);
    const bases = parseKustomization(path, bytes).map((reference) => fromRoot(dir, reference.path));
    for (const base of bases) if (base !== dir) used.add(base);
  }
  const charts = new Set(
    paths.filter((path) => posix.basename(path) === "Chart.yaml").map((path) => posix.dirname(path)),
  );
  const isSubchart = (dir: string) =>
    pathAndAncestors(dir)
      .slice(1)
      .some((above) => charts.has(above));
  const packages: KubernetesPackage[] = [
    ...[...new Set(files.map((path) => posix.dirname(path)))].map((dir) => ({ kind: "kustomization" as const, dir })),
    ...[...charts].filter((dir) => !isSubchart(dir)).map((dir) => ({ kind: "chart" as const, dir })),
  ];
  return packages.filter(({ dir }) => !used.has(dir));
}

async function readFiles(layout: Layout, paths: string[]): Promise<{ path: string; bytes: Uint8Array }[]> {
  const files = paths.map((path) => ({ path, real: layout.resolve(path) })).filter(({ real }) => real.kind === "file");
  return Promise.all(files.map(async ({ path, real }) => ({ path, bytes: await layout.tree.read(real.path) })));
}
