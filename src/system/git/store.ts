import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { AUTHOR } from "../../model/push-refusal.ts";
import { createObjectReader, unlessMissingObject, type ReadObject } from "./objects.ts";
import { quotePath } from "./paths.ts";
import { createGit, isolatedEnv, INTERNAL_REPO_SETTINGS, type Git, type GitEnv } from "./run.ts";

/** A bare repository of Slipway's own. */
export interface GitStore {
  dir: string;
  git: Git;
  readObject: ReadObject;
}

export interface NewCommit {
  parents: string[];
  /** The commit whose files it starts from. */
  base?: string;
  files: { path: string; content: Uint8Array | null; executable?: boolean }[];
  message: string;
  at: number;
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

/** Writes the files, their trees and the commit in one process. No ref points at it. */
export async function writeCommit({ git }: GitStore, commit: NewCommit): Promise<string> {
  const data = (content: Uint8Array) => [`data ${content.length}\n`, content, "\n"];
  const startsElsewhere = commit.base !== undefined && commit.base !== commit.parents[0];
  const script = [
    "commit refs/draft\nmark :1\n",
    `committer ${AUTHOR.name} <${AUTHOR.email}> ${Math.floor(commit.at / 1000)} +0000\n`,
    ...data(Buffer.from(`${commit.message.replaceAll("\0", "").trimEnd()}\n`)),
    ...commit.parents.map((parent, index) => `${index === 0 ? "from" : "merge"} ${parent}\n`),
    startsElsewhere ? `M 040000 ${await git.text(["rev-parse", `${commit.base}^{tree}`])} ""\n` : "",
    ...commit.files.flatMap(({ path, content, executable }) =>
      content === null
        ? [`D ${quotePath(path)}\n`]
        : [`M ${executable ? 100755 : 100644} inline ${quotePath(path)}\n`, ...data(content)],
    ),
    "\nget-mark :1\nreset refs/draft\n\ndone\n",
  ];
  const input = Buffer.concat(script.map((part) => (typeof part === "string" ? Buffer.from(part) : part)));
  return git.text(["fast-import", "--quiet", "--done"], { input });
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
