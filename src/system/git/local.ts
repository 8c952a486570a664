import { resolve } from "node:path";
import { memoizeAsyncFunction } from "../../lib/memoize.ts";
import { Problem } from "../../model/problem.ts";
import type { Tree } from "../../model/repo.ts";
import { createObjectReader } from "./objects.ts";
import { gitFailure, createGit, type Git, type GitEnv } from "./run.ts";
import { readTree } from "./tree.ts";
import { requireRecentGit } from "./version.ts";
import { readWorkingTree } from "./working-tree.ts";

/** The user's own clone. Nothing here changes it. */
export interface LocalRepo {
  root: string;
  /** The common git directory, which all of the clone's work trees share. */
  gitDir: string;
  /** The URL of `origin`, or else of the first remote. */
  remoteUrl?: string;
  user: string;
  workingTree(): Promise<Tree>;
  treeAt(ref: string): Promise<Tree>;
  /** The merge base of `ref` and `HEAD`, or `undefined` when they share no history. */
  mergeBase(ref: string): Promise<string | undefined>;
}

export async function openLocalRepo(cwd: string, env: GitEnv): Promise<LocalRepo> {
  await requireRecentGit(env, "cli");
  const { root, gitDir } = await locateRepo(cwd, env);
  const git = createGit(root, { ...env, GIT_OPTIONAL_LOCKS: "0" }, ["core.safecrlf=false"]);
  const readObject = createObjectReader(git);
  const readCommitTree = memoizeAsyncFunction((commit: string) => readTree(git, readObject, commit));
  const [remoteUrl, name, email] = await Promise.all([
    readRemoteUrl(git, root),
    queryGit(git, ["config", "user.name"]),
    queryGit(git, ["config", "user.email"]),
  ]);

  const findCommit = (ref: string) =>
    queryGit(git, ["rev-parse", "--quiet", "--verify", "--end-of-options", `${ref}^{commit}`], [1, 128]);
  async function resolveCommit(ref: string): Promise<string> {
    const commit = await findCommit(ref);
    if (commit && !commit.startsWith("^")) return commit;
    throw new Problem({
      what: `Git has no commit, branch or tag ${JSON.stringify(ref)}.`,
      fix: "Check its spelling, or fetch it first.",
    });
  }

  return {
    root,
    gitDir,
    remoteUrl,
    user: name || email || env.USER || env.LOGNAME || "unknown",
    workingTree: () => readWorkingTree(git, readObject, root),
    treeAt: async (ref) => readCommitTree(await resolveCommit(ref)),
    async mergeBase(ref) {
      const [commit, head] = await Promise.all([resolveCommit(ref), findCommit("HEAD")]);
      return head && queryGit(git, ["merge-base", commit, head]);
    },
  };
}

async function locateRepo(cwd: string, env: GitEnv): Promise<{ root: string; gitDir: string }> {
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

async function readRemoteUrl(git: Git, root: string): Promise<string | undefined> {
  const remotes = (await git.text(["remote"])).split("\n");
  const remote = remotes.includes("origin") ? "origin" : remotes[0];
  if (!remote) return undefined;
  const url = await git.text(["remote", "get-url", "--", remote]);
  // Without a scheme or a host it is a path, made absolute so that it works from another folder.
  return /^[^/]*:|^~/.test(url) ? url : resolve(root, url);
}

/** Git's output, or `undefined` when it exits with a code that means "not found". */
async function queryGit(git: Git, args: string[], notFoundCodes = [1]): Promise<string | undefined> {
  const { code, stdout, stderr } = await git.attempt(args);
  if (code === 0) return stdout.toString().trim();
  if (code !== null && notFoundCodes.includes(code)) return undefined;
  throw gitFailure(args, stderr);
}
