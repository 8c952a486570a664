// A run may read the trees of hundreds of commits, and one of 100,000 files takes some 40 MB with what is derived from it.
import pLimit from "p-limit";
import { memoizeAsync } from "../../lib/memoize.ts";
import type { Tree } from "../../model/repo.ts";
import { EditedFiles } from "./edited-files.ts";
import type { Git } from "./run.ts";
import { diffCommits } from "./tree-diff.ts";
import { createTree, listFiles, type ReadEntry } from "./tree.ts";

/** Up to this size a tree is read whole. Each counts as at least this, for the scans that are kept with it. */
const FEW_FILES = 2000;
const MAX_KEPT_FILES = 400_000;
const MAX_CHANGED_SHARE = 0.2;

/** Reads a large tree as its differences from an earlier one, and forgets all trees once they take too much memory. */
export function createTreeCache(git: Git, read: ReadEntry): (commit: string) => Promise<Tree> {
  const trees = new Map<string, Promise<Tree>>();
  const serially = pLimit(1);
  let whole: { commit: string; tree: Tree } | undefined;
  let keptFiles = 0;

  async function load(commit: string): Promise<Tree> {
    if (keptFiles > MAX_KEPT_FILES) {
      trees.clear();
      keptFiles = whole?.tree.files.size ?? 0;
    }
    if (whole && whole.tree.files.size > FEW_FILES) {
      const { tree: base } = whole;
      const changes = await diffCommits(git, whole.commit, commit);
      if (changes.length <= base.files.size * MAX_CHANGED_SHARE) {
        keptFiles += Math.max(FEW_FILES, changes.length);
        const derived = { from: base, paths: changes.map(({ path }) => path) };
        return { ...createTree(new EditedFiles(base.files, changes), read), derived };
      }
    }
    whole = { commit, tree: createTree(await listFiles(git, commit), read) };
    keptFiles += Math.max(FEW_FILES, whole.tree.files.size);
    return whole.tree;
  }

  return (commit) => memoizeAsync(trees, commit, () => serially(() => load(commit)));
}
