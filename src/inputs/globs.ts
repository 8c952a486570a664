import { compileGlob } from "../model/glob.ts";
import type { Layout } from "../spec/layout.ts";
import { childPath, pathAndAncestors } from "../spec/paths.ts";

/** The folder that a glob starts in. For a glob with no wildcard, the path itself. */
export function globBaseOf(glob: string): string {
  const steps = glob.split("/");
  const wild = steps.findIndex((step) => /(?<!\\)[*?[{(]/.test(step));
  return (wild < 0 ? steps : steps.slice(0, wild)).join("/").replace(/\\(.)/g, "$1") || ".";
}

/** A glob that matches a folder matches what is in it. */
export function globMatcher(glob: string): (path: string) => boolean {
  const matches = compileGlob(glob);
  const literal = glob.replace(/\\(.)/g, "$1");
  return (path) => pathAndAncestors(path).some((above) => above === literal || matches(above));
}

export interface GlobMatch {
  /** A file or a submodule, with symlinks followed. */
  path: string;
  links: string[];
}

/** What `matches` accepts, of the files that the fixed start of `glob` leads to. It looks through symlinks. */
export function findGlobMatches(layout: Layout, glob: string, matches: (path: string) => boolean): GlobMatch[] {
  const base = globBaseOf(glob);
  // Thousands of `prod-*.yaml` in one folder must not each be matched against every name in it.
  const namePrefix = /^[\w.-]*/.exec(glob.split("/")[base === "." ? 0 : base.split("/").length] ?? "")?.[0] ?? "";
  const followed = new Set<string>();
  const walk = (written: string, seenAs: string, passed: string[]): GlobMatch[] => {
    const { kind, path, links: own } = layout.resolve(written);
    const links = [...passed, ...own];
    if (kind === "submodule") return seenAs === base || matches(seenAs) || glob.includes("**") ? [{ path, links }] : [];
    if (kind === "file") return matches(seenAs) ? [{ path, links }] : [];
    if (kind !== "folder" || (own.length > 0 && followed.has(written))) return [];
    followed.add(written);
    const found: GlobMatch[][] = [];
    for (const name of seenAs === base ? layout.namesStarting(path, namePrefix) : layout.names(path)) {
      found.push(walk(childPath(path, name), childPath(seenAs, name), links));
    }
    return found.flat();
  };
  return walk(base, base, []);
}
