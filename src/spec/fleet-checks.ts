import { memoize } from "../lib/memoize.ts";
import type { Cluster } from "../model/cluster.ts";
import type { Finding } from "../model/problem.ts";
import type { Document } from "./document.ts";
import { pathAndAncestors } from "./paths.ts";
import { didYouMean, quote } from "./suggest.ts";

/** A spec whose name could be read. It may have other problems, and then has no `cluster`. */
export interface Named {
  name: string;
  document: Document;
  cluster?: Cluster;
}

const afterOf = ({ document }: Named) => document.texts("after.*");

export function checkNames(specs: Named[]): Finding[] {
  const claims = new Map<string, { document: Document; key: string; value: string }[]>();
  for (const { name, document } of specs) {
    const former = document.get(["renamedFrom"]);
    const claim = (key: string, value: string) =>
      memoize(claims, value.toLowerCase(), () => []).push({ document, key, value });
    claim("name", name);
    if (typeof former === "string" && former.toLowerCase() !== name.toLowerCase()) claim("renamedFrom", former);
  }
  return [...claims.values()].flatMap((same) =>
    same.flatMap(({ document, key, value }, index) => {
      const other = same[index === 0 ? 1 : 0];
      if (!other) return [];
      const what = `The name ${quote(value)} is also the "${other.key}" in ${other.document.file}.`;
      return [document.finding([key], what, "Give each cluster a name of its own; letter case does not count.")];
    }),
  );
}

export function checkAfter(specs: Named[]): Finding[] {
  const names = new Set(specs.map(({ name }) => name));
  const fixes = new Map<string, string>();
  return specs.flatMap((spec) =>
    afterOf(spec)
      .filter(({ value }) => !names.has(value))
      .map(({ path, value }) => {
        const fix = memoize(fixes, value, () => didYouMean(value, names) ?? "Name another cluster, or remove it.");
        return spec.document.finding(path, `No cluster is named ${quote(value)}.`, fix);
      }),
  );
}

/** Of the clusters that wait for nothing, always the first by name. Those in or behind a cycle are left over. */
export function sortByAfter<T extends { name: string }>(items: T[], after: (item: T) => string[]) {
  const names = new Set(items.map(({ name }) => name));
  const waiting = new Map(items.map((item) => [item, new Set(after(item).filter((name) => names.has(name)))]));
  const followers = new Map<string, T[]>();
  for (const [item, waits] of waiting) for (const name of waits) memoize(followers, name, () => []).push(item);

  const ready = items.filter((item) => waiting.get(item)?.size === 0).sort((a, b) => (a.name < b.name ? 1 : -1));
  const sorted: T[] = [];
  for (let next = ready.pop(); next; next = ready.pop()) {
    sorted.push(next);
    waiting.delete(next);
    for (const follower of followers.get(next.name) ?? []) {
      const waits = waiting.get(follower);
      if (!waits?.delete(next.name) || waits.size > 0) continue;
      ready.splice(ready.findLastIndex(({ name }) => name > follower.name) + 1, 0, follower);
    }
  }
  return { sorted, left: waiting };
}

export function checkCycles(specs: Named[]): Finding[] {
  const { left } = sortByAfter(specs, (spec) => afterOf(spec).map(({ value }) => value));
  const byName = new Map([...left.keys()].map((spec) => [spec.name, spec]));
  const seen = new Set<Named>();
  const findings: Finding[] = [];
  for (const start of left.keys()) {
    // Whatever is left waits for something that is left, so following the waits ends in a cycle.
    const trail: Named[] = [];
    let at: Named | undefined = start;
    for (; at && !seen.has(at); at = byName.get([...(left.get(at) ?? [])][0] ?? "")) {
      seen.add(at);
      trail.push(at);
    }
    if (!at || !trail.includes(at)) continue;
    const cycle = trail.slice(trail.indexOf(at));
    const names = [...cycle.slice(0, 10).map(({ name }) => name), ...(cycle.length > 10 ? ["…"] : []), at.name];
    const what = `Clusters wait for each other: ${names.join(" after ")}.`;
    for (const { document } of cycle) findings.push(document.finding(["after"], what, 'Remove one of these "after".'));
  }
  return findings;
}

/** Assets are never inputs, so an assets folder around a cluster's own files would hide their changes. */
export function checkAssetDirs(specs: Named[]): Finding[] {
  const holders = new Map<string, string>();
  for (const { cluster } of specs) {
    for (const path of cluster ? sourcesOf(cluster) : [])
      for (const dir of pathAndAncestors(path)) holders.set(dir, path);
  }
  const owners = new Map<string, string>();
  return specs.flatMap(({ name, document, cluster }) => {
    const dir = cluster?.assets.dir;
    if (dir === undefined) return [];
    const held = holders.get(dir);
    const owner = memoize(owners, dir, () => name);
    if (held === undefined && owner === name) return [];
    const what = held
      ? `The assets folder holds ${quote(held)}, whose changes would go unseen.`
      : `The cluster ${quote(owner)} has the same assets folder.`;
    return [document.finding(["assets", "dir"], what, `Give the assets a folder of their own, as in assets/${name}.`)];
  });
}

function sourcesOf({ file, stages }: Cluster): string[] {
  const named = stages.flatMap(({ engine }) => {
    switch (engine.kind) {
      case "terraform":
        return [engine.dir, ...engine.varFiles, ...engine.backendConfig.files];
      case "helm":
        return [...("dir" in engine.chart ? [engine.chart.dir] : []), ...engine.values];
      case "manifests":
        return "path" in engine.source ? [engine.source.path] : [];
      case "script":
        return [];
    }
  });
  return [file, ...named];
}
