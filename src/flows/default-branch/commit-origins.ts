import type { MergeCommits } from "../../inputs/edits.ts";
import type { PullRequest } from "../../model/forge.ts";
import type { ClusterRecord, LedgerSnapshot } from "../../model/ledger.ts";
import type { Commit } from "../../model/repo.ts";
import { followRewrite, renameCluster } from "../../state/cluster.ts";
import { createBranchHistory, type BranchHistory, type HistorySources } from "./branch-history.ts";
import { findInitialCommits, findMatchingCommit, findUnappliedCommits } from "./unapplied-commits.ts";

/** A rebase merge adds at most this many commits. */
const MAX_REBASE_COMMITS = 100;

export interface MergedPull extends MergeCommits {
  pull: PullRequest;
}

/** The pull requests and direct pushes behind a cluster's unapplied commits. */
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
  /** Those that a renamed cluster's record had not applied under its former name, up to the rename's `base`. */
  findBeforeRename(
    record: ClusterRecord,
    formerName: string,
    base: string,
    snapshot: LedgerSnapshot,
  ): Promise<MergedPull[]>;
}

export interface OriginSources extends HistorySources {
  /** The push that started the run, where a cluster with no record starts. */
  push?: { before?: string; after: string };
}

/** One for a run, so that clusters which share a commit ask GitHub about it once. */
export function createOriginFinder(sources: OriginSources): OriginFinder {
  const { repo, push } = sources;
  const history = createBranchHistory(sources);

  async function findSince(name: string, record: ClusterRecord | undefined, tip: string, snapshot: LedgerSnapshot) {
    const search = { repo, history, tip };
    const commits = record?.since
      ? await findUnappliedCommits(search, record, snapshot)
      : await findInitialCommits(search, name, snapshot, push?.before);
    const since = record?.since ?? (commits[0] ? commits[0].parents[0] : tip);
    const origins: CommitOrigins = { since, mergedPulls: [], directCommits: [], rewritten: false };
    for (const commit of commits) {
      const named = await history.waitForPull(commit.id, snapshot);
      const pull = named && (await isWholeMerge(history, commit, named, tip)) ? named : undefined;
      if (pull) await snapshot.recall(pull.number);
      const known = origins.mergedPulls.find((merged) => merged.pull.number === pull?.number);
      const base = known?.base ?? (pull && (await findPullBase(history, commit, pull, snapshot)));
      if (known) known.result = commit.id;
      else if (pull && base !== undefined) origins.mergedPulls.push({ pull, base, head: pull.head, result: commit.id });
      else origins.directCommits.push(commit);
    }
    return origins;
  }

  /** A force-push was harmless if it left the inputs as they were applied, and only new pull requests changed them since. */
  async function findAfterRewrite(record: ClusterRecord, applied: string, tip: string, snapshot: LedgerSnapshot) {
    const rewritten: CommitOrigins = { since: applied, mergedPulls: [], directCommits: [], rewritten: true };
    const since = await findMatchingCommit({ repo, history, tip }, record);
    if (since === undefined) return rewritten;
    const origins = await findSince(record.name, followRewrite(record, since), tip, snapshot);
    for (const { pull, result } of origins.mergedPulls) {
      const wasApplied = (await repo.fetchCommit(applied))
        ? await history.contains(result, applied)
        : (pull.mergedAt ?? 0) <= (record.converged?.at ?? Infinity);
      if (wasApplied) return rewritten;
    }
    return origins.directCommits.length > 0 ? rewritten : origins;
  }

  return {
    async find(name, tip, snapshot) {
      const record = snapshot.cluster(name);
      return record?.since !== undefined && !(await history.contains(record.since, tip))
        ? findAfterRewrite(record, record.since, tip, snapshot)
        : findSince(name, record, tip, snapshot);
    },
    async findBeforeRename(record, formerName, base, snapshot) {
      if (record.since === undefined || !(await history.contains(record.since, base))) return [];
      return (await findSince(formerName, renameCluster(record, formerName), base, snapshot)).mergedPulls;
    },
  };
}

/** A force-push may have kept only the first commits of a rebase merge, which nobody merged by themselves. */
async function isWholeMerge(history: BranchHistory, commit: Commit, { mergeCommit }: PullRequest, tip: string) {
  if (commit.parents.length !== 1 || mergeCommit === undefined || mergeCommit === commit.id) return true;
  return history.contains(mergeCommit, tip);
}

/** A rebase merge adds several commits, and the pull request's base is the parent of the first of them. */
async function findPullBase(
  history: BranchHistory,
  first: Commit,
  pull: PullRequest,
  snapshot: LedgerSnapshot,
): Promise<string | undefined> {
  let base = first.parents[0];
  if (first.parents.length !== 1 || base === undefined) return base;
  for (const commit of [...(await history.listCommits({ tip: base, limit: MAX_REBASE_COMMITS }))].reverse()) {
    if ((await history.findPull(commit.id, snapshot))?.number !== pull.number) break;
    base = commit.parents[0];
  }
  return base;
}
