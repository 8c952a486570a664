import { posix } from "node:path";
import { isLoadedVarFile } from "../../inputs/filter.ts";
import { KUSTOMIZATIONS, parseKustomization } from "../../inputs/kubernetes.ts";
import { parseTerraform } from "../../inputs/terraform.ts";
import { memoize } from "../../lib/memoize.ts";
import { decodeText } from "../../lib/text.ts";
import type { Tree } from "../../model/repo.ts";
import { readLayout, type Layout } from "../../spec/layout.ts";
import { fromRoot, inDefaultAssets, isTerraformSource, pathAndAncestors } from "../../spec/paths.ts";
import { readStateSettings, type StateSettings } from "./state-settings.ts";

/** A root module: a folder that Terraform is run in. */
export interface Root extends StateSettings {
  dir: string;
  /** Var files and backend settings that the engine does not load by itself. */
  settings: string[];
}

/** A kustomization that is not a base of another, or a chart that is not a subchart. */
export interface Unit {
  kind: "kustomization" | "chart";
  dir: string;
}

const COPIES = /(?:^|\/)(?:\.terraform|\.terragrunt-cache|node_modules|vendor)\//;
const SAMPLES = /(?:^|\/)_?(?:examples?|tests?\/fixtures|fixtures|testdata|templates?)(?:\/|$)/;
const MODULES = /(?:^|\/)_?modules?(?:\/|$)/;
const SETTINGS = /\.(?:tfvars(?:\.json)?|tfbackend)$|backend[^/]*(?:\/[^/]+)?\.(?:hcl|conf|config)$/;
const SAMPLE_FILE = /(?:^|[/._-])(?:example|sample|template)s?[._-][^/]*$/;

/** What a repository has that could be a stage. It reads files alone, and runs nothing. */
export async function findStages(tree: Tree): Promise<{ roots: Root[]; units: Unit[] }> {
  const layout = await readLayout(tree);
  const paths = [...tree.files.keys()].filter((path) => !COPIES.test(path) && !inDefaultAssets(path)).sort();
  return { roots: await rootsIn(layout, paths), units: await unitsIn(layout, paths) };
}

async function rootsIn(layout: Layout, paths: string[]): Promise<Root[]> {
  const sources = new Map<string, StateSettings[]>();
  const called = new Set<string>();
  for (const { path, bytes } of await contentsOf(layout, paths.filter(isTerraformSource))) {
    const dir = posix.dirname(path);
    memoize(sources, dir, () => []).push(readStateSettings(path, decodeText(bytes)));
    // An example calls the root above it as a module, but that is still a root.
    if (SAMPLES.test(dir) || /(?:^|\/)tests?(?:\/|$)/.test(dir)) continue;
    for (const source of parseTerraform(path, bytes).modules) called.add(layout.resolve(`${dir}/${source}`).path);
  }

  const roots = new Map<string, Root>();
  for (const [dir, files] of sources) {
    const backend = files.find((file) => file.backend !== "none")?.backend ?? "none";
    if (SAMPLES.test(dir) || (backend === "none" && (called.has(dir) || MODULES.test(dir)))) continue;
    const usesWorkspaces = files.some((file) => file.usesWorkspaces);
    roots.set(dir, { dir, backend, usesWorkspaces, settings: [] });
  }

  const [only, other] = roots.values();
  for (const path of paths.filter((one) => SETTINGS.test(one) && !SAMPLE_FILE.test(one) && !SAMPLES.test(one))) {
    const holder = pathAndAncestors(posix.dirname(path)).find((dir) => sources.has(dir));
    if (holder === posix.dirname(path) && isLoadedVarFile(path)) continue;
    // A file outside every root can be assigned only when there is a single root.
    (holder === undefined ? (other ? undefined : only) : roots.get(holder))?.settings.push(path);
  }
  return [...roots.values()];
}

async function unitsIn(layout: Layout, all: string[]): Promise<Unit[]> {
  const paths = all.filter((path) => !SAMPLES.test(path));
  const files = paths.filter((path) => KUSTOMIZATIONS.includes(posix.basename(path)));
  const used = new Set<string>();
  for (const { path, bytes } of await contentsOf(layout, files)) {
    const dir = posix.dirname(path);
    if (/^kind:\s*["']?Component/m.test(decodeText(bytes))) used.add(dir);
    const bases = parseKustomization(path, bytes).map((reference) => fromRoot(dir, reference.path));
    for (const base of bases) if (base !== dir) used.add(base);
  }
  const charts = new Set(
    paths.filter((path) => posix.basename(path) === "Chart.yaml").map((path) => posix.dirname(path)),
  );
  const isPart = (dir: string) =>
    pathAndAncestors(dir)
      .slice(1)
      .some((above) => charts.has(above));
  const units: Unit[] = [
    ...[...new Set(files.map((path) => posix.dirname(path)))].map((dir) => ({ kind: "kustomization" as const, dir })),
    ...[...charts].filter((dir) => !isPart(dir)).map((dir) => ({ kind: "chart" as const, dir })),
  ];
  return units.filter(({ dir }) => !used.has(dir));
}

async function contentsOf(layout: Layout, paths: string[]): Promise<{ path: string; bytes: Uint8Array }[]> {
  const files = paths.map((path) => ({ path, real: layout.resolve(path) })).filter(({ real }) => real.kind === "file");
  return Promise.all(files.map(async ({ path, real }) => ({ path, bytes: await layout.tree.read(real.path) })));
}
