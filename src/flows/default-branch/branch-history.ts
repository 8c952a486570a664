import { memoize, memoizeAsync, memoizeAsyncFunction } from "../../lib/memoize.ts";
import type { Clock } from "../../model/clock.ts";
import type { Forge, PullRequest } from "../../model/forge.ts";
import type { LedgerSnapshot } from "../../model/ledger.ts";
import type { Commit, Repo } from "../../model/repo.ts";
import { poll } from "../../retry/poll.ts";
import { wasMergedBeforeRename } from "./renamed-branch.ts";

/** GitHub may name the pull request behind a commit only some seconds after the merge. */
const PULL_LAG_MS = 8000;

/** The default branch's commits and the pull requests that merged them. Lists and look-ups are cached for the run. */
export interface BranchHistory {
  /** Oldest first. */
  listCommits(range: { since?: string; tip: string; limit?: number }): Promise<Commit[]>;
  contains(commit: string, tip: string): Promise<boolean>;
  findPull(commit: string, snapshot: LedgerSnapshot): Promise<PullRequest | undefined>;
  /** Like `findPull`, but polls if there is none yet. All calls share one budget of waiting time. */
  waitForPull(commit: string, snapshot: LedgerSnapshot): Promise<PullRequest | undefined>;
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
  const contained = new Map<string, Promise<boolean>>();
  let waitBudgetMs = PULL_LAG_MS;
  const tipOf = memoizeAsyncFunction((name: string) => repo.tip(name));
  const askForPull = async (commit: string, snapshot: LedgerSnapshot) => {
    const pull = await forge.pullOf(commit, branch, { orElsewhere: true });
    return pull && (pull.baseBranch === branch || (await wasMergedBeforeRename(pull, snapshot, tipOf)))
      ? pull
      : undefined;
  };
  const findPull = (commit: string, snapshot: LedgerSnapshot) =>
    memoize(pulls, commit, () => askForPull(commit, snapshot));

  return {
    listCommits: (range) => memoize(ranges, JSON.stringify(range), () => repo.history(range)),
    contains: (commit, tip) =>
      memoizeAsync(
        contained,
        `${commit} ${tip}`,
        async () => (await repo.fetchCommit(commit)) && repo.isAncestor(commit, tip),
      ),
    findPull,
    async waitForPull(commit, snapshot) {
      if ((await findPull(commit, snapshot)) || waitBudgetMs <= 0) return findPull(commit, snapshot);
      const startedAt = clock.now();
      const polled = poll({ clock, forMs: waitBudgetMs, firstMs: 500 }, () => askForPull(commit, snapshot), Boolean);
      pulls.set(commit, polled);
      await polled;
      waitBudgetMs -= clock.now() - startedAt;
      return findPull(commit, snapshot);
    },
  };
}
