import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createObjectReader, unlessMissingObject, type ReadObject } from "./objects.ts";
import { createGit, isolatedEnv, INTERNAL_REPO_SETTINGS, type Git, type GitEnv } from "./run.ts";

/** A bare repository of Slipway's own. */
export interface GitStore {
  dir: string;
  git: Git;
  readObject: ReadObject;
}

/** Creates the store if it is missing. That is atomic, so two processes may safely race to do it. */
export function openStore(dir: string, env: GitEnv): GitStore {
  if (!existsSync(join(dir, "HEAD"))) {
    mkdirSync(join(dir, ".."), { recursive: true, mode: 0o700 });
    const draft = mkdtempSync(`${dir}-`);
    try {
      initGitDir(draft, { head: "ref: refs/heads/unborn", bare: true });
      renameSync(draft, dir);
    } catch (error) {
      rmSync(draft, { recursive: true, force: true });
      if (!existsSync(join(dir, "HEAD"))) throw error;
    }
  }
  const git = createGit(dir, { ...isolatedEnv(env), GIT_DIR: dir }, INTERNAL_REPO_SETTINGS);
  return { dir, git, readObject: createObjectReader(git) };
}

/** Unlike `git init`, this gives SHA-1 and refs as plain files in every version of git, and no hooks. */
export function initGitDir(dir: string, { head, bare }: { head: string; bare: boolean }): void {
  for (const folder of ["objects/info", "objects/pack", "refs", "info"]) {
    mkdirSync(join(dir, folder), { recursive: true });
  }
  writeFileSync(join(dir, "config"), `[core]\n\trepositoryformatversion = 0\n\tbare = ${bare}\n`);
  writeFileSync(join(dir, "HEAD"), `${head}\n`);
}

/** Whether the store has the commit and every object it refers to. A killed fetch may have left some out. */
export async function hasCommit({ git }: GitStore, commit: string): Promise<boolean> {
  const exit = await git.attempt(["rev-list", "--quiet", "--objects", `${commit}^{commit}`, "--not", "--all"]);
  return exit.code === 0;
}

/** Its real parents, whether the store has them or not. Nothing when the store lacks the commit. */
export async function readParents({ readObject }: GitStore, commit: string): Promise<string[] | undefined> {
  const content = await readObject(`${commit}^{commit}`).catch(unlessMissingObject);
  return content && (/^tree \w+\n((?:parent \w+\n)*)/.exec(content.toString("latin1"))?.[1]?.match(/\w{40}/g) ?? []);
}

/** Those of `commits` that the store lacks. */
export async function findAbsent(store: GitStore, commits: string[]): Promise<string[]> {
  const parents = await Promise.all(commits.map((commit) => readParents(store, commit)));
  return commits.filter((_, index) => !parents[index]);
}
