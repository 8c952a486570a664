import { readInputs, type MergeCommits } from "../../inputs/edits.ts";
import type { Clock } from "../../model/clock.ts";
import type { Forge, PullRequest } from "../../model/forge.ts";
import type { ClusterRecord, LedgerSnapshot } from "../../model/ledger.ts";
import type { Commit, Repo } from "../../model/repo.ts";
import { poll } from "../../retry/poll.ts";
import { isConverged } from "../../state/status.ts";

/** How far back a cluster with no record looks for pull requests that the ledger knows. */
const LOOK_BACK = 200;
/** GitHub may name the pull request behind a commit only some seconds after the merge. */
const PULL_LAG_MS = 8000;
/** A rebase merge lands at most this many commits. */
const LONGEST_REBASE = 100;

export interface MergedPull extends MergeCommits {
  pull: PullRequest;
}

/** How the commits that a cluster has not caught up with reached the default branch. */
export interface CommitOrigins {
  /** Where the unapplied commits begin. */
  since?: string;
  /** Oldest first. */
  mergedPulls: MergedPull[];
  /** Commits of no pull request, oldest first. */
  directCommits: Commit[];
  /** What was last applied is no longer in the branch's history. */
  rewritten: boolean;
}

export interface OriginFinder {
  find(name: string, tip: string, snapshot: LedgerSnapshot): Promise<CommitOrigins>;
}

export interface OriginSources {
  repo: Repo;
  forge: Forge;
  clock: Clock;
  branch: string;
  /** The push that started the run, where a cluster with no record starts. */
  push?: { before?: string; after: string };
}

/** One for a run, so that clusters which share a commit ask GitHub about it once. */
export function createOriginFinder({ repo, forge, clock, branch, push }: OriginSources): OriginFinder {
  const pulls = new Map<string, Promise<PullRequest | undefined>>();
  const ranges = new Map<string, Promise<Commit[]>>();
  let patience = PULL_LAG_MS;

  const pullOf = async (commit: string, wait: boolean) => {
    if (!pulls.has(commit)) pulls.set(commit, forge.pullOf(commit, branch));
    if ((await pulls.get(commit)) || !wait || patience <= 0) return pulls.get(commit);
    const began = clock.now();
    pulls.set(
      commit,
      poll({ clock, forMs: patience, firstMs: 500 }, () => forge.pullOf(commit, branch), Boolean),
    );
    await pulls.get(commit);
    patience -= clock.now() - began;
    return pulls.get(commit);
  };
  const range = (attempt: { since?: string; tip: string; limit?: number }) => {
    const key = JSON.stringify(attempt);
    const commits = ranges.get(key) ?? repo.history(attempt);
    ranges.set(key, commits);
    return commits;
  };
  const digestAt = async (commit: string | undefined, name: string) =>
    commit === undefined ? undefined : (await readInputs(await repo.tree(commit), name)).digest;
  const holds = async (commit: string, tip: string) => (await repo.fetchCommit(commit)) && repo.isAncestor(commit, tip);

  /** A file that is an input neither at the start nor at the tip has no say in what is applied. */
  const touching = async (commits: Commit[], name: string, ends: (string | undefined)[]) => {
    const files = new Set<string>();
    for (const end of ends) {
      if (end !== undefined) for (const file of (await readInputs(await repo.tree(end), name)).files) files.add(file);
    }
    return changing(
      commits.filter(({ paths }) => paths.some((path) => files.has(path))),
      name,
    );
  };
  const changing = async (commits: Commit[], name: string) => {
    const found: Commit[] = [];
    for (const commit of commits) {
      if ((await digestAt(commit.id, name)) !== (await digestAt(commit.parents[0], name))) found.push(commit);
    }
    return found;
  };

  /** With no record: the triggering push, and before it every pull request in a row that Slipway planned. */
  const firstCommits = async (name: string, tip: string, snapshot: LedgerSnapshot) => {
    const before = push?.before && (await holds(push.before, tip)) ? push.before : undefined;
    const pushed = new Set(before ? (await range({ since: before, tip })).map(({ id }) => id) : []);
    const recent = await range({ tip, limit: LOOK_BACK + pushed.size });
    const found: Commit[] = [];
    for (const commit of (await touching(recent, name, [before, tip])).reverse()) {
      // A cluster of the same name may have lived before. This one's life began after the spec was last missing.
      if (!(await readInputs(await repo.tree(commit.id), name)).cluster) break;
      const pull = pushed.has(commit.id) || !snapshot.exists ? undefined : await pullOf(commit.id, false);
      if (!pushed.has(commit.id) && !(pull && snapshot.thread(pull.number))) break;
      found.unshift(commit);
    }
    return found;
  };

  /** Commits that were undone again, back to what the cluster matches, need nobody's approval. */
  const unapplied = async (record: ClusterRecord, tip: string) => {
    // The search below misses this when the last commit only removed a file that an earlier one had added.
    if (isConverged(record, (await digestAt(tip, record.name)) ?? "")) return [];
    const all = await range({ since: record.since, tip });
    const commits = await touching(all, record.name, [record.since, tip]);
    // What was half applied may have come in files that have gone again, and somebody must still answer for it.
    if (commits.length === 0 && record.unfinished) return changing(all, record.name);
    for (let index = commits.length - 1; index >= 0 && record.converged && !record.unfinished; index--) {
      if ((await digestAt(commits[index]?.id, record.name)) === record.converged.inputs)
        return commits.slice(index + 1);
    }
    return commits;
  };

  /** A rebase merge lands several commits, and the pull request's base is what came before the first of them. */
  const baseOf = async (first: Commit, pull: PullRequest) => {
    let base = first.parents[0];
    if (first.parents.length !== 1 || base === undefined) return base;
    for (const commit of [...(await range({ tip: base, limit: LONGEST_REBASE }))].reverse()) {
      if ((await pullOf(commit.id, false))?.number !== pull.number) break;
      base = commit.parents[0];
    }
    return base;
  };

  return {
    async find(name, tip, snapshot) {
      const record = snapshot.cluster(name);
      if (record?.since !== undefined && !(await holds(record.since, tip))) {
        return { since: record.since, mergedPulls: [], directCommits: [], rewritten: true };
      }
      const commits = record?.since ? await unapplied(record, tip) : await firstCommits(name, tip, snapshot);
      const since = record?.since ?? (commits[0] ? commits[0].parents[0] : tip);
      const arrivals: CommitOrigins = { since, mergedPulls: [], directCommits: [], rewritten: false };
      for (const commit of commits) {
        const pull = await pullOf(commit.id, true);
        const known = arrivals.mergedPulls.find((landing) => landing.pull.number === pull?.number);
        const base = known?.base ?? (pull && (await baseOf(commit, pull)));
        if (known) known.result = commit.id;
        else if (pull && base !== undefined)
          arrivals.mergedPulls.push({ pull, base, head: pull.head, result: commit.id });
        else arrivals.directCommits.push(commit);
      }
      return arrivals;
    },
  };
}
