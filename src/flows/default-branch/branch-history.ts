import { memoize } from "../../lib/memoize.ts";
import type { Clock } from "../../model/clock.ts";
import type { Forge, PullRequest } from "../../model/forge.ts";
import type { Commit, Repo } from "../../model/repo.ts";
import { poll } from "../../retry/poll.ts";

/** GitHub may name the pull request behind a commit only some seconds after the merge. */
const PULL_LAG_MS = 8000;

/** The default branch's commits and the pull requests that merged them. Lists and look-ups are cached for the run. */
export interface BranchHistory {
  /** Oldest first. */
  listCommits(range: { since?: string; tip: string; limit?: number }): Promise<Commit[]>;
  contains(commit: string, tip: string): Promise<boolean>;
  findPull(commit: string): Promise<PullRequest | undefined>;
  /** Like `findPull`, but polls if there is none yet. All calls share one budget of waiting time. */
  waitForPull(commit: string): Promise<PullRequest | undefined>;
}

export interface HistorySources {
  repo: Repo;
  forge: Forge;
  clock: Clock;
  branch: string;
}

export function createBranchHistory({ repo, forge, clock, branch }: HistorySources): BranchHistory {
  const pulls = new Map<string, Promise<PullRequest | undefined>>();
  const ranges = new Map<string, Promise<Commit[]>>();
  let waitBudgetMs = PULL_LAG_MS;
  const findPull = (commit: string) => memoize(pulls, commit, () => forge.pullOf(commit, branch));

  return {
    listCommits: (range) => memoize(ranges, JSON.stringify(range), () => repo.history(range)),
    contains: async (commit, tip) => (await repo.fetchCommit(commit)) && repo.isAncestor(commit, tip),
    findPull,
    async waitForPull(commit) {
      if ((await findPull(commit)) || waitBudgetMs <= 0) return findPull(commit);
      const startedAt = clock.now();
      const polled = poll({ clock, forMs: waitBudgetMs, firstMs: 500 }, () => forge.pullOf(commit, branch), Boolean);
      pulls.set(commit, polled);
      await polled;
      waitBudgetMs -= clock.now() - startedAt;
      return findPull(commit);
    },
  };
}
