import { Problem } from "../../model/problem.ts";
import type { Repo } from "../../model/repo.ts";
import { fetchMissingBlobs } from "./blobs.ts";
import { splitFields } from "./paths.ts";
import { gitFailure, type GitExit } from "./run.ts";
import type { GitStore } from "./store.ts";
import type { GitTransport } from "./transport.ts";
import { diffCommits, listBlobs, type PathChange } from "./tree-diff.ts";
import { formatCommit, writeObject } from "./write-commit.ts";

/** The merge commit, including its date, depends only on its parents, so every machine computes the same ID. */
export async function mergeCommits(
  store: GitStore,
  transport: GitTransport,
  base: string,
  head: string,
): ReturnType<Repo["merge"]> {
  const forks = await transport.ancestry.mergeBases(base, head);
  if (forks.length === 0) {
    throw new Problem({
      what: `The commits ${base.slice(0, 7)} and ${head.slice(0, 7)} share no history.`,
      fix: "Rebase the branch onto its base.",
    });
  }
  // A branch that is up to date with its base merges to its own files.
  const isAhead = forks.length === 1 && forks[0] === base;
  const merged = isAhead
    ? { tree: await readTreeId(store, head) }
    : await mergeTrees(store, transport, forks, [base, head]);
  if ("conflicts" in merged) return merged;

  const times = await Promise.all([base, head].map((commit) => readCommitTime(store, commit)));
  const parents = [...new Set([base, head])];
  const commit = { ...merged, parents, message: `Merge ${head} into ${base}`, at: Math.max(...times) * 1000 };
  return { commit: writeObject(store, "commit", formatCommit(commit)) };
}

async function mergeTrees(
  store: GitStore,
  transport: GitTransport,
  forks: string[],
  sides: string[],
): Promise<{ tree: string } | { conflicts: string[] }> {
  const args = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ...sides];
  let exit = await store.git.attempt(args);
  // Git stops at the first file that it needs and lacks. Most merges need none.
  if (!isDone(exit)) {
    for await (const blobs of guessNeededBlobs(store, forks, sides)) {
      await fetchMissingBlobs(store, transport, blobs);
      exit = await store.git.attempt(args);
      if (isDone(exit)) break;
    }
  }
  const [tree = "", ...conflicts] = splitFields(exit.stdout);
  if (!isDone(exit)) throw gitFailure(args, exit.stderr);
  return exit.code === 1 ? { conflicts: [...new Set(conflicts.filter(Boolean))] } : { tree };
}

async function readTreeId(store: GitStore, commit: string): Promise<string> {
  return (await store.readObject(`${commit}^{commit}`)).toString("latin1", "tree ".length, "tree ".length + 40);
}

async function readCommitTime(store: GitStore, commit: string): Promise<number> {
  return Number(/^committer .*> (\d{1,11}) /m.exec((await store.readObject(commit)).toString())?.[1] ?? 0);
}

/** Merged, or with conflicts. A conflict that comes of a file which git could not read is neither. */
function isDone({ code, stdout, stderr }: GitExit): boolean {
  return (code === 0 || code === 1) && stdout.length > 0 && !/unable to read|could not read/i.test(stderr);
}

/** The files that a merge may read, the likeliest first. */
async function* guessNeededBlobs(store: GitStore, forks: string[], sides: string[]): AsyncGenerator<string[]> {
  const diffs = await Promise.all(forks.flatMap((fork) => sides.map((side) => diffCommits(store.git, fork, side))));
  const changes = diffs.flat();
  const counts = new Map<string, number>();
  for (const { path } of changes) counts.set(path, (counts.get(path) ?? 0) + 1);
  const mayBeRenamed = ({ before, after }: PathChange) => !before || !after;
  yield listBlobs(changes.filter(({ path }) => counts.get(path) !== 1));
  yield listBlobs(changes.filter(mayBeRenamed));
  // Several merge bases are merged with each other first, from bases of their own.
  const missing = await store.git.text(["rev-list", "--objects", "--quiet", "--missing=print", ...sides, "--"]);
  yield missing.match(/\w+/g) ?? [];
}
