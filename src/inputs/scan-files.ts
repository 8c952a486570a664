import { matchesPattern } from "../lib/pattern.ts";
import { UNIT_FILE } from "../lib/terragrunt/paths.ts";
import { FIRST_INPUT_RULES } from "../model/inputs.ts";
import type { Layout } from "../spec/layout.ts";
import { childPath, escapeGlob, isTerraformSource } from "../spec/paths.ts";
import type { FolderKind } from "./filter.ts";
import { addPossibleTemplate, detectKubernetesPackage, resolveAndAddLinks } from "./follow-reference.ts";
import { findGlobMatches } from "./globs.ts";
import { WILDCARD } from "./reference.ts";
import type { ScanContext, ScanResult, ScanTask } from "./scan-task.ts";

/** Adds the files in and below a folder. `isTop` is false for a subfolder of the one that was named, which is `top`. */
export function scanFolder(
  scan: ScanContext,
  result: ScanResult,
  dir: string,
  kind: FolderKind,
  isTop: boolean,
  top = dir,
): void {
  const { layout, filter } = scan;
  for (const name of layout.names(dir)) {
    const entry = childPath(dir, name);
    const target = layout.resolve(entry);
    if (target.kind !== "folder") {
      if (!filter.includesInFolder(kind, entry, isTop)) continue;
      if (filter.isHousekeeping(kind, top === "." ? entry : entry.slice(top.length))) continue;
      resolveAndAddLinks(scan, result, entry);
      if (target.kind === "file" && (target.path === entry || filter.includesNamed(target.path, true)))
        result.files.push(target.path);
    } else if (!isIndependent(scan, target.path, kind) && !filter.isAsset(`${entry}/`)) {
      resolveAndAddLinks(scan, result, entry);
      const kubernetesPackage = kind === "manifests" ? detectKubernetesPackage(layout, target.path) : undefined;
      if (kubernetesPackage) result.next.push(kubernetesPackage);
      // A symlink can form a cycle, so it becomes a task, which never runs twice.
      if (target.path === entry) scanFolder(scan, result, entry, kind, false, top);
      else result.next.push({ type: "folder", dir: target.path, kind, nested: true });
    }
  }
}

/** A nested root, unit, module or overlay, or `.github`, is an input only where something refers to it. */
function isIndependent({ layout, rules }: ScanContext, dir: string, kind: FolderKind): boolean {
  if (dir === ".github" && kind !== "data") return true;
  if (kind === "terraform" && rules > FIRST_INPUT_RULES && layout.names(dir).has(UNIT_FILE)) return true;
  if (kind === "kustomization" && detectKubernetesPackage(layout, dir)?.type === "kustomization") return true;
  return (kind === "terraform" || kind === "kustomization") && layout.holds(dir, isTerraformSource);
}

/** For a glob under a spec's `watch`. */
export function scanGlob({ layout, filter }: ScanContext, result: ScanResult, glob: string): void {
  for (const { path, links } of findGlobMatches(layout, glob, filter.matcher(glob))) {
    result.files.push(...[path, ...links].filter((file) => filter.includesNamed(file, true)));
  }
}

/** For a reference that has wildcards. */
export function scanPattern(
  scan: ScanContext,
  result: ScanResult,
  { pattern, isRead, origin }: Extract<ScanTask, { type: "pattern" }>,
): void {
  for (const path of matchAndAddLinks(scan, result, pattern)) {
    if (!scan.filter.includesMatched(path, isRead)) continue;
    result.files.push(path);
    if (scan.layout.resolve(path).kind === "file") addPossibleTemplate(scan, result, path, origin);
  }
}

/** The files that match a pattern. The symlinks on the way to them are added as inputs. */
export function matchAndAddLinks({ layout, filter }: ScanContext, result: ScanResult, pattern: string): string[] {
  const glob = escapeGlob(pattern.slice(0, pattern.indexOf(WILDCARD))) + WILDCARD;
  const matches = findGlobMatches(layout, glob, (path) => matchesPattern(pattern, path));
  for (const { links } of matches) result.files.push(...links.filter((link) => filter.includesNamed(link, true)));
  return matches.map(({ path }) => path);
}

/** Parses those of `paths` that are files, or symlinks to files. */
export function parseExistingFiles<T>(
  layout: Layout,
  paths: string[],
  parse: (layout: Layout, file: string, real: string) => Promise<T>,
): Promise<T[]> {
  const targets = paths.map((file) => ({ file, ...layout.resolve(file) }));
  return Promise.all(targets.filter(({ kind }) => kind === "file").map(({ file, path }) => parse(layout, file, path)));
}
