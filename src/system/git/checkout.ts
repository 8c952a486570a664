import { mkdir, rm, writeFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { pathBytes } from "./paths.ts";
import { createGit, isolatedEnv, INTERNAL_REPO_SETTINGS, type Git, type GitEnv } from "./run.ts";
import { initGitDir, type GitStore } from "./store.ts";

export interface WorkTree {
  dir: string;
  gitDir: string;
}

/** Overrides `.gitattributes`, so that the bytes on disk are the bytes that were approved. */
const VERBATIM = "* -text -eol -ident -filter -working-tree-encoding\n";

/**
 * Replaces `dir` with the commit's files. It is a repository of its own, with no remote and no history, that only borrows the
 * store's objects: scripts can run git there, and what they configure does not touch the store. A submodule's
 * `gitDir` lies outside it, as in any clone, so that an archive of its folder is the same in every run.
 */
export async function checkOut(store: GitStore, commit: string, { dir, gitDir }: WorkTree, env: GitEnv): Promise<void> {
  await removeCheckout(dir);
  await mkdir(dir, { recursive: true });
  if (gitDir !== join(dir, ".git")) await writeFile(join(dir, ".git"), `gitdir: ${relative(dir, gitDir)}\n`);
  initGitDir(gitDir, { head: commit, bare: false });
  await writeFile(join(gitDir, "objects/info/alternates"), `${join(store.dir, "objects")}\n`);
  // How much history the store has differs from run to run, and what a script finds must not.
  await writeFile(join(gitDir, "shallow"), `${commit}\n`);
  await writeFile(join(gitDir, "info/attributes"), VERBATIM);
  await gitIn({ dir, gitDir }, env).bytes(["read-tree", "--reset", "-u", commit]);
}

/** For paths that Slipway has replaced: `git status` neither looks at them, nor calls the checkout dirty. */
export async function leaveOutOfStatus(workTree: WorkTree, paths: string[], env: GitEnv): Promise<void> {
  const input = pathBytes(paths.map((path) => `${path}\0`).join(""));
  await gitIn(workTree, env).bytes(["update-index", "--skip-worktree", "-z", "--stdin"], { input });
}

function gitIn({ dir, gitDir }: WorkTree, env: GitEnv): Git {
  return createGit(dir, { ...isolatedEnv(env), GIT_DIR: gitDir, GIT_WORK_TREE: dir }, INTERNAL_REPO_SETTINGS);
}

export function removeCheckout(dir: string): Promise<void> {
  return rm(dir, { recursive: true, force: true, maxRetries: 3 });
}
