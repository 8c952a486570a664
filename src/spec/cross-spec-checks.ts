// Checks that compare the specs of a repository with each other.
import { memoize } from "../lib/memoize.ts";
import type { Cluster } from "../model/cluster.ts";
import type { Finding } from "../model/problem.ts";
import { listNamedClusters } from "./dependency-checks.ts";
import type { YamlDocument } from "./document.ts";
import { pathAndAncestors } from "./paths.ts";
import { didYouMean, quote } from "./suggest.ts";

/** A spec whose name could be read. It may have other problems, and then has no `cluster`. */
export interface NamedSpec {
  name: string;
  document: YamlDocument;
  cluster?: Cluster;
}

const afterOf = ({ document }: NamedSpec) => listNamedClusters(document);

export function checkNames(specs: NamedSpec[]): Finding[] {
  const usesByName = new Map<string, { document: YamlDocument; key: string; value: string }[]>();
  for (const { name, document } of specs) {
    const former = document.get(["renamedFrom"]);
    const addUse = (key: string, value: string) =>
      memoize(usesByName, value.toLowerCase(), () => []).push({ document, key, value });
    addUse("name", name);
    if (typeof former === "string" && former.toLowerCase() !== name.toLowerCase()) addUse("renamedFrom", former);
  }
  return [...usesByName.values()].flatMap((same) =>
    same.flatMap(({ document, key, value }, index) => {
      const other = same[index === 0 ? 1 : 0];
      if (!other) return [];
      const what = `The name ${quote(value)} is also the "${other.key}" in ${other.document.file}.`;
      return [document.finding([key], what, "Give each cluster a name of its own; letter case does not count.")];
    }),
  );
}

export function checkAfter(specs: NamedSpec[]): Finding[] {
  const names = new Set(specs.map(({ name }) => name));
  const fixes = new Map<string, string>();
  return specs.flatMap((spec) =>
    afterOf(spec)
      .filter(({ value }) => !names.has(value))
      .map(({ path, value }) => {
        const fix = memoize(fixes, value, () => {
          const renamed = specs.find(({ document }) => document.get(["renamedFrom"]) === value);
          if (renamed) return `${renamed.document.file} has renamed it. Write ${quote(renamed.name)}.`;
          return didYouMean(value, names) ?? "Name another cluster, or remove it.";
        });
        return spec.document.finding(path, `No cluster is named ${quote(value)}.`, fix);
      }),
  );
}

/** A topological sort by `after`, with ties broken by name. Items in a cycle, or after one, stay in `unsorted`. */
export function sortByAfter<T extends { name: string }>(items: T[], after: (item: T) => string[]) {
  const names = new Set(items.map(({ name }) => name));
  const waiting = new Map(items.map((item) => [item, new Set(after(item).filter((name) => names.has(name)))]));
  const dependents = new Map<string, T[]>();
  for (const [item, waits] of waiting) for (const name of waits) memoize(dependents, name, () => []).push(item);

  const ready = items.filter((item) => waiting.get(item)?.size === 0).sort((a, b) => (a.name < b.name ? 1 : -1));
  const sorted: T[] = [];
  for (let next = ready.pop(); next; next = ready.pop()) {
    sorted.push(next);
    waiting.delete(next);
    for (const dependent of dependents.get(next.name) ?? []) {
      const waits = waiting.get(dependent);
      if (!waits?.delete(next.name) || waits.size > 0) continue;
      ready.splice(ready.findLastIndex(({ name }) => name > dependent.name) + 1, 0, dependent);
    }
  }
  return { sorted, unsorted: waiting };
}

export function checkCycles(specs: NamedSpec[]): Finding[] {
  const { unsorted } = sortByAfter(specs, (spec) => afterOf(spec).map(({ value }) => value));
  const byName = new Map([...unsorted.keys()].map((spec) => [spec.name, spec]));
  const seen = new Set<NamedSpec>();
  const findings: Finding[] = [];
  for (const start of unsorted.keys()) {
    // Each unsorted spec waits for another unsorted one, so following `after` always ends in a cycle.
    const chain: NamedSpec[] = [];
    let at: NamedSpec | undefined = start;
    for (; at && !seen.has(at); at = byName.get([...(unsorted.get(at) ?? [])][0] ?? "")) {
      seen.add(at);
      chain.push(at);
    }
    if (!at || !chain.includes(at)) continue;
    const cycle = chain.slice(chain.indexOf(at));
    findings.push(...describeCycle(cycle));
  }
  return findings;
}

/** Each spec names the next, and the last names the first. */
function describeCycle(cycle: NamedSpec[]): Finding[] {
  const paths = cycle.map((spec, index) => {
    const next = cycle[(index + 1) % cycle.length];
    return afterOf(spec).find(({ value }) => value === next?.name)?.path ?? [];
  });
  const isOrderOnly = paths.every(([key]) => key === "after");
  const shown = cycle.slice(0, 10).map(({ name, document }) => (isOrderOnly ? name : `${name} (${document.file})`));
  const names = [...shown, ...(cycle.length > 10 ? ["…"] : []), cycle[0]?.name];
  const what = `Clusters wait for each other: ${names.join(" after ")}.`;
  const fix =
    cycle.length > 1
      ? '"needs" and "varsFrom" imply "after". Remove one of them, or move what both need into a root of its own.'
      : "A spec cannot depend on itself. For an earlier stage of its own, write STAGE.OUTPUT.";
  return cycle.map(({ document }, index) =>
    isOrderOnly
      ? document.finding(["after"], what, 'Remove one of these "after".')
      : document.finding(paths[index] ?? [], what, fix),
  );
}

/** Assets are never inputs, so an assets folder around a cluster's own files would hide their changes. */
export function checkAssetDirs(specs: NamedSpec[]): Finding[] {
  const sourceByDir = new Map<string, string>();
  for (const { cluster } of specs) {
    for (const path of cluster ? listSourcePaths(cluster) : [])
      for (const dir of pathAndAncestors(path)) sourceByDir.set(dir, path);
  }
  const owners = new Map<string, string>();
  return specs.flatMap(({ name, document, cluster }) => {
    const dir = cluster?.assets.dir;
    if (dir === undefined) return [];
    const source = sourceByDir.get(dir);
    const owner = memoize(owners, dir, () => name);
    if (source === undefined && owner === name) return [];
    const what = source
      ? `The assets folder contains ${quote(source)}, whose changes would be ignored.`
      : `The cluster ${quote(owner)} has the same assets folder.`;
    return [document.finding(["assets", "dir"], what, `Give the assets a folder of their own, as in assets/${name}.`)];
  });
}

function listSourcePaths({ file, bases = [], stages }: Cluster): string[] {
  const named = stages.flatMap(({ engine }) => {
    switch (engine.kind) {
      case "terraform":
        return [engine.dir, ...engine.varFiles, ...engine.backendConfig.files];
      case "terragrunt":
        return [engine.dir];
      case "helm":
        return [...("dir" in engine.chart ? [engine.chart.dir] : []), ...engine.values];
      case "manifests":
        return "path" in engine.source ? [engine.source.path] : [];
      case "script":
        return [];
    }
  });
  return [file, ...bases, ...named];
}
