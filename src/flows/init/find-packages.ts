import { posix } from "node:path";
import { KUSTOMIZATION_FILES, parseKustomization } from "../../inputs/kubernetes-references.ts";
import type { Layout } from "../../spec/layout.ts";
import { fromRoot, pathAndAncestors } from "../../spec/paths.ts";
import { newDraft, type SpecDraft } from "./draft.ts";
import { slugify } from "./name-clusters.ts";
import { isSample, readTextFiles } from "./repository-files.ts";

/** Each kustomization that is not a base of another, and each chart that is not a subchart or a library. */
export async function draftKubernetesPackages(layout: Layout, all: string[]): Promise<SpecDraft[]> {
  const read = (names: string[]) =>
    readTextFiles(
      layout,
      all.filter((path) => !isSample(path) && names.includes(posix.basename(path))),
    );
  const [kustomizations, charts] = await Promise.all([read(KUSTOMIZATION_FILES), read(["Chart.yaml"])]);
  const used = new Set<string>();
  const shapes = new Map<string, string>();
  for (const { path, text } of kustomizations) {
    const dir = posix.dirname(path);
    if (/^kind:\s*["']?Component/m.test(text)) used.add(dir);
    const named = parseKustomization(path, Buffer.from(text)).map((reference) => fromRoot(dir, reference.path));
    const bases = named.filter((base) => base !== dir && layout.resolve(base).kind === "folder");
    for (const base of bases) used.add(base);
    shapes.set(dir, bases.sort().join());
  }
  const chartDirs = new Set(charts.map(({ path }) => posix.dirname(path)));
  const isSubchart = (dir: string) =>
    pathAndAncestors(dir)
      .slice(1)
      .some((above) => chartDirs.has(above));
  const releases = charts
    .filter(({ text }) => !/^type:\s*["']?library/m.test(text))
    .map(({ path }) => posix.dirname(path));
  return [
    ...[...shapes].map(([dir, shape]) => newDraft("manifests", dir, { shape })),
    ...releases.filter((dir) => !isSubchart(dir)).map(draftChart),
  ].filter(({ dir }) => !used.has(dir));
}

function draftChart(dir: string): SpecDraft {
  const release = slugify(posix.basename(dir)).replaceAll("_", "-").slice(0, 53).replace(/-+$/, "") || "chart";
  const guess = "Compare `helm list --all-namespaces`.";
  return newDraft("helm", dir, {
    settings: { release: { value: release, guess }, namespace: { value: "default", guess } },
  });
}
