import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { createGit, isolatedEnv, INTERNAL_REPO_SETTINGS, type GitEnv } from "./run.ts";
import { initGitDir, type GitStore } from "./store.ts";

/** Overrides `.gitattributes`, so that the bytes on disk are the bytes that were approved. */
const VERBATIM = "* -text -eol -ident -filter -working-tree-encoding\n";

/**
 * Replaces `dir` with the commit's files. It is a repository of its own, with no remote, that only borrows the
 * store's objects: scripts can run git there, and what they configure does not touch the store.
 */
export async function checkOut(store: GitStore, commit: string, dir: string, env: GitEnv): Promise<void> {
  const gitDir = join(dir, ".git");
  await removeCheckout(dir);
  initGitDir(gitDir, { head: commit, bare: false });
  await writeFile(join(gitDir, "objects/info/alternates"), `${join(store.dir, "objects")}\n`);
  await writeFile(join(gitDir, "info/attributes"), VERBATIM);
  const git = createGit(dir, { ...isolatedEnv(env), GIT_DIR: gitDir, GIT_WORK_TREE: dir }, INTERNAL_REPO_SETTINGS);
  await git.bytes(["read-tree", "--reset", "-u", commit]);
}

export function removeCheckout(dir: string): Promise<void> {
  return rm(dir, { recursive: true, force: true, maxRetries: 3 });
}
