import { resolve } from "node:path";
import { Problem } from "../../model/problem.ts";
import type { Tree } from "../../model/repo.ts";
import { remember } from "../remember.ts";
import { objectReader } from "./objects.ts";
import { gitFailure, createGit, type Git, type GitEnv } from "./run.ts";
import { readTree } from "./tree.ts";
import { readWorkingTree } from "./working-tree.ts";

/** The user's own clone. Nothing here changes it. */
export interface LocalRepo {
  root: string;
  /** The one that all of the clone's work trees share. */
  gitDir: string;
  /** That of `origin`, or else of the first remote. */
  remoteUrl?: string;
  user: string;
  workingTree(): Promise<Tree>;
  treeAt(ref: string): Promise<Tree>;
  /** Where `ref` and `HEAD` parted. Nothing when they share no history. */
  mergeBase(ref: string): Promise<string | undefined>;
}

export async function openLocalRepo(cwd: string, env: GitEnv): Promise<LocalRepo> {
  const { root, gitDir } = await locate(cwd, env);
  const git = createGit(root, { ...env, GIT_OPTIONAL_LOCKS: "0" }, ["core.safecrlf=false"]);
  const readObject = objectReader(git);
  const treeOfCommit = remember((commit) => readTree(git, readObject, commit));
  const [remoteUrl, name, email] = await Promise.all([
    remoteUrlOf(git, root),
    answerOf(git, ["config", "user.name"]),
    answerOf(git, ["config", "user.email"]),
  ]);

  const lookUp = (ref: string) =>
    answerOf(git, ["rev-parse", "--quiet", "--verify", "--end-of-options", `${ref}^{commit}`], [1, 128]);
  async function commitAt(ref: string): Promise<string> {
    const commit = await lookUp(ref);
    if (commit && !commit.startsWith("^")) return commit;
    throw new Problem({
      what: `Git knows no commit, branch or tag ${JSON.stringify(ref)}.`,
      fix: "Check its spelling, or fetch it first.",
    });
  }

  return {
    root,
    gitDir,
    remoteUrl,
    user: name || email || env.USER || env.LOGNAME || "unknown",
    workingTree: () => readWorkingTree(git, readObject, root),
    treeAt: async (ref) => treeOfCommit(await commitAt(ref)),
    async mergeBase(ref) {
      const [commit, head] = await Promise.all([commitAt(ref), lookUp("HEAD")]);
      return head && answerOf(git, ["merge-base", commit, head]);
    },
  };
}

async function locate(cwd: string, env: GitEnv): Promise<{ root: string; gitDir: string }> {
  const args = ["rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir"];
  const { code, stdout, stderr } = await createGit(cwd, env).attempt(args);
  const [root, gitDir] = stdout.toString().split("\n");
  if (code === 0 && root && gitDir) return { root, gitDir };
  throw new Problem(
    /not a git repository|must be run in a work tree/.test(stderr)
      ? { what: `${cwd} is not inside a git repository.`, fix: "Run Slipway in your clone, or run `git init` first." }
      : { what: `Git cannot open the repository at ${cwd}: ${stderr.trim()}`, fix: "Make `git status` work there." },
  );
}

async function remoteUrlOf(git: Git, root: string): Promise<string | undefined> {
  const remotes = (await git.text(["remote"])).split("\n");
  const remote = remotes.includes("origin") ? "origin" : remotes[0];
  if (!remote) return undefined;
  const url = await git.text(["remote", "get-url", "--", remote]);
  // Without a scheme or a host it is a path, which must also hold from another folder.
  return /^[^/]*:|^~/.test(url) ? url : resolve(root, url);
}

/** The output, or nothing when git exits with a code that means "there is none". */
async function answerOf(git: Git, args: string[], none = [1]): Promise<string | undefined> {
  const { code, stdout, stderr } = await git.attempt(args);
  if (code === 0) return stdout.toString().trim();
  if (code !== null && none.includes(code)) return undefined;
  throw gitFailure(args, stderr);
}
