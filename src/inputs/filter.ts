import { posix } from "node:path";
import { memoize } from "../lib/memoize.ts";
import type { Cluster } from "../model/cluster.ts";
import { FIRST_INPUT_RULES } from "../model/inputs.ts";
import { isGovernanceFile } from "../spec/governance.ts";
import type { Layout } from "../spec/layout.ts";
import { inDefaultAssets, isSpecFile, isTerraformSource, pathAndAncestors } from "../spec/paths.ts";
import { describeEnginePaths } from "./engine-paths.ts";
import { globBaseOf, globMatcher } from "./globs.ts";

/** What a folder is read as. A "data" folder is one that Terraform reads whole, as `archive_file` does. */
export type FolderKind = "terraform" | "kustomization" | "chart" | "manifests" | "data";

const STATE = /\.tfstate(?:\.[\w.]+)?$|(?:^|\/)(?:\.terraform|terraform\.tfstate\.d)\//;
const BY_PRODUCT =
  /(?:^|[/.])(?:tfplan|plan)(?:\.(?:json|out|bin))?$|(?:^|\/)(?:\.terraform\.lock\.hcl|Chart\.lock|requirements\.lock)$/;
const VAR_FILE = /\.(?:tfvars(?:\.json)?|tfbackend)$/;
/** What a vendored module or chart brings along for its own repository: settings of CI and editors, pictures in its docs. */
const HOUSEKEEPING =
  /(?:^|\/)(?:\.(?:github|gitlab|circleci)\/|docs?\/.*\.(?:png|jpe?g|gif|svg|webp)$|\.(?:gitlab-ci\.yml|pre-commit-config\.yaml|editorconfig)$)/i;

export function isAutoLoadedVarFile(path: string): boolean {
  return /(?:(?:^|\/)terraform|\.auto)\.tfvars(?:\.json)?$/.test(path);
}

/** Decides, for a whole tree, which files count once a folder or a reference leads to them. */
export class InputFilter {
  readonly #layout: Layout;
  readonly #rules: number;
  readonly #assetDirs = new Set<string>();
  /** Files that some cluster names as its own settings. */
  readonly #settingsFiles = new Set<string>();
  readonly #generatedFiles = new Set<string>();
  readonly #generatedGlobs = new Map<string, Set<string>>();
  readonly #matchers = new Map<string, (path: string) => boolean>();

  constructor(layout: Layout, clusters: Cluster[], rules: number) {
    this.#rules = rules;
    this.#layout = layout;
    for (const { assets, bases = [], kubeconfig, stages } of clusters) {
      for (const path of bases) this.#settingsFiles.add(path);
      if (assets.dir) this.#assetDirs.add(assets.dir);
      for (const glob of assets.files) memoize(this.#generatedGlobs, globBaseOf(glob), () => new Set()).add(glob);
      if (kubeconfig && "file" in kubeconfig) this.#generatedFiles.add(kubeconfig.file);
      for (const { engine } of stages) {
        const { settingsFiles, generatedFiles } = describeEnginePaths(engine);
        for (const path of settingsFiles) this.#settingsFiles.add(path);
        for (const path of generatedFiles) this.#generatedFiles.add(path);
      }
    }
  }

  matcher(glob: string): (path: string) => boolean {
    return memoize(this.#matchers, glob, () => globMatcher(glob));
  }

  isAsset(path: string): boolean {
    return (
      inDefaultAssets(path) ||
      (this.#assetDirs.size > 0 && pathAndAncestors(path).some((dir) => this.#assetDirs.has(dir)))
    );
  }

  /** For a file that something names. An untracked one may be output of the last run, so it counts only if `isRead`. */
  includesNamed(path: string, isRead: boolean): boolean {
    if (this.isAsset(path)) return false;
    if (!this.#layout.tree.files.get(path)?.untracked) return true;
    return isRead && !STATE.test(path) && !BY_PRODUCT.test(path) && !this.#isGenerated(path);
  }

  /** For a file that a pattern matches. */
  includesMatched(path: string, isRead: boolean): boolean {
    return !isSpecFile(path) && !isGovernanceFile(path) && !STATE.test(path) && this.includesNamed(path, isRead);
  }

  /** For a file that is only found in a folder. `isTop` says that it is directly in the folder that was named. */
  includesInFolder(kind: FolderKind, path: string, isTop: boolean): boolean {
    const name = posix.basename(path);
    if (kind === "data") return this.includesMatched(path, false);
    if (/\.md$/i.test(name)) return false;
    if (kind === "manifests") return this.includesMatched(path, /\.(?:ya?ml|json)$/.test(name));
    if (kind === "terraform" && isTop && (isTerraformSource(name) || isAutoLoadedVarFile(name))) {
      return this.includesMatched(path, true);
    }
    // Var files that no spec names are left out too, or adding a spec for one would affect every cluster of its root.
    if (VAR_FILE.test(name) || (this.#settingsFiles.has(path) && !(kind === "chart" && name === "values.yaml")))
      return false;
    if (kind === "chart") return this.includesMatched(path, !name.endsWith(".tgz"));
    return this.includesMatched(path, false);
  }

  /** `within` is the path from the folder that was named, which may itself lie in a `docs/`. */
  isHousekeeping(kind: FolderKind, within: string): boolean {
    return this.#rules > FIRST_INPUT_RULES && kind !== "data" && HOUSEKEEPING.test(within);
  }

  #isGenerated(path: string): boolean {
    const globs = pathAndAncestors(path).flatMap((dir) => [...(this.#generatedGlobs.get(dir) ?? [])]);
    return this.#generatedFiles.has(path) || globs.some((glob) => this.matcher(glob)(path));
  }
}
