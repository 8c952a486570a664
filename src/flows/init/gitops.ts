// Finds the folders that Flux or Argo CD applies. Their objects are often templates, so they are read as text.
import { posix } from "node:path";
import { globMatcher } from "../../inputs/globs.ts";
import type { Layout } from "../../spec/layout.ts";
import { fromRoot, isWithin, pathAndAncestors } from "../../spec/paths.ts";
import { isSample, readTextFiles } from "./repository-files.ts";

export interface GitOps {
  /** The folders that Flux was bootstrapped from: one for each cluster. */
  clusters: string[];
  /** Which tool applies a folder, and the file that says so. */
  applierOf(dir: string): { tool: string; file: string } | undefined;
}

const APPLIERS = [
  {
    tool: "Flux",
    group: /^apiVersion: *["']?[\w.]+\.fluxcd\.io\//m,
    kind: /^kind: *["']?(?:Kustomization|HelmRelease|ArtifactGenerator|Terraform)\b/m,
  },
  { tool: "Argo CD", group: /^apiVersion: *["']?argoproj\.io\//m, kind: /^kind: *["']?Application(?:Set)?\b/m },
];
const PATH = /[\s{,](?:path|chart|from): *["']?((?:\{\{[^}\n]*\}\}|[^\s"',}#])+)/g;

export async function readGitOps(layout: Layout, paths: string[]): Promise<GitOps> {
  const applied: { tool: string; file: string; covers: (dir: string) => boolean }[] = [];
  const syncFiles = paths.filter((path) => /\/flux-system\/gotk-sync\.ya?ml$/.test(path) && !isSample(path));
  const clusters = syncFiles.map((file) => {
    const cluster = posix.dirname(posix.dirname(file));
    applied.push({ tool: "Flux", file, covers: (dir) => isWithin(dir, cluster) });
    return cluster;
  });
  for (const { path: file, text } of await readTextFiles(
    layout,
    paths.filter((path) => /\.ya?ml$/.test(path)),
  )) {
    for (const document of /fluxcd\.io|argoproj\.io/.test(text) ? text.split(/^---/m) : []) {
      const tool = APPLIERS.find(({ group, kind }) => group.test(document) && kind.test(document))?.tool;
      for (const [, written = ""] of tool ? document.matchAll(PATH) : []) {
        const glob = fromRoot(".", written.replace(/^@[\w-]+\/|\/\*\*$/g, "").replace(/\{\{[^}]*\}\}/g, "*"));
        // The top of a repository is likelier another one's, and a bare template says nothing.
        if (!tool || !/\w/.test(glob) || glob.startsWith("/")) continue;
        const matches = globMatcher(glob);
        applied.push({ tool, file, covers: (dir) => pathAndAncestors(dir).some(matches) });
      }
    }
  }
  return { clusters, applierOf: (dir) => applied.find(({ covers }) => covers(dir)) };
}
