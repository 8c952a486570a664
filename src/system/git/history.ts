import { Problem } from "../../model/problem.ts";
import { AUTHOR } from "../../model/push-refusal.ts";
import type { Commit, Repo } from "../../model/repo.ts";
import { splitFields } from "./paths.ts";
import { gitFailure } from "./run.ts";
import type { GitStore } from "./store.ts";

export async function readCommitHistory({ git }: GitStore, range: Parameters<Repo["history"]>[0]): Promise<Commit[]> {
  const { since, tip, limit } = range;
  const limits = since ? [`^${since}`] : limit === undefined ? [] : [`--max-count=${limit}`];
  const walk = ["--first-parent", "--reverse", "--format=%H %P"];
  const diff = ["--raw", "-z", "--root", "--no-renames", "--diff-merges=first-parent", "--ignore-submodules=none"];
  const commits: Commit[] = [];
  let pathFollows = false;
  for (const field of splitFields(await git.bytes(["log", ...walk, ...diff, tip, ...limits, "--"]))) {
    if (pathFollows) {
      commits.at(-1)?.paths.push(field);
      pathFollows = false;
    } else if (field.trimStart().startsWith(":")) {
      pathFollows = true;
    } else {
      const [id, ...parents] = field.trim().split(" ");
      if (id) commits.push({ id, parents, paths: [] });
    }
  }
  return commits;
}

export async function findMergeBase({ git }: GitStore, one: string, other: string): Promise<string | undefined> {
  const args = ["merge-base", one, other];
  const { code, stdout, stderr } = await git.attempt(args);
  if (code !== 0 && code !== 1) throw gitFailure(args, stderr);
  return stdout.toString().trim() || undefined;
}

/** The merge commit, including its date, depends only on its parents, so every machine computes the same ID. */
export async function mergeCommits(store: GitStore, base: string, head: string): ReturnType<Repo["merge"]> {
  const args = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", base, head];
  const { code, stdout, stderr } = await store.git.attempt(args);
  const [tree, ...conflicts] = splitFields(stdout);
  if (stderr.includes("unrelated histories")) {
    throw new Problem({
      what: `The commits ${base.slice(0, 7)} and ${head.slice(0, 7)} share no history.`,
      fix: "Rebase the branch onto its base.",
    });
  }
  if (!tree || (code !== 0 && code !== 1)) throw gitFailure(args, stderr);
  if (code === 1) return { conflicts: [...new Set(conflicts.filter(Boolean))] };

  const times = await Promise.all([base, head].map((commit) => readCommitTime(store, commit)));
  const signature = `${AUTHOR.name} <${AUTHOR.email}> ${Math.max(...times)} +0000`;
  const input = [
    `tree ${tree}`,
    ...[...new Set([base, head])].map((parent) => `parent ${parent}`),
    `author ${signature}`,
    `committer ${signature}`,
    `\nMerge ${head} into ${base}\n`,
  ].join("\n");
  return { commit: await store.git.text(["hash-object", "-t", "commit", "-w", "--stdin"], { input }) };
}

async function readCommitTime(store: GitStore, commit: string): Promise<number> {
  return Number(/^committer .*> (\d{1,11}) /m.exec((await store.readObject(commit)).toString())?.[1] ?? 0);
}
