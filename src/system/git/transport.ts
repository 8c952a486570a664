import pLimit from "p-limit";
import { requireRoomFor } from "../../model/branches.ts";
import type { Clock } from "../../model/clock.ts";
import { ReadOnlyToken } from "../../model/forge.ts";
import type { GitHubToken } from "../../model/github-token.ts";
import { Problem } from "../../model/problem.ts";
import { createAncestry, type Ancestry } from "./ancestry.ts";
import { batched } from "./batch.ts";
import { createGitClient } from "./git-client.ts";
import { createFetcher } from "./partial-fetch.ts";
import type { GitEnv } from "./run.ts";
import { connectServer, type GitServer, type RefUpdate } from "./server.ts";
import { NeedsGitClient } from "./smart-http.ts";
import { findAbsent, hasCommit, readParents, type GitStore } from "./store.ts";
import { ATTEMPTS, waitToRetry, retryFetch, TransferFailure, unlessNotOnRemote } from "./transfer-failure.ts";
import { requireRecentGit } from "./version.ts";
import type { WrittenCommit } from "./write-commit.ts";

export interface RemoteOptions {
  url: string;
  token?: GitHubToken;
  /** A private folder. What an earlier process fetched there is reused. */
  dir: string;
  env: GitEnv;
  clock: Clock;
  /** The server at `url`, for stores that are to share its connections and requests. */
  server?: GitServer;
}

interface TransportOptions extends RemoteOptions {
  /** Use the user's own git configuration and credentials. */
  personal?: boolean;
  /** Commits come without their files. Otherwise they come with them, and the first without its history. */
  partial?: boolean;
}

export type PushOutcome = { kind: "pushed" } | { kind: "moved"; tip?: string } | { kind: "protected"; reason: string };

/** Moves commits between a store and its remote, and retries transient errors. Calls made together share a request. */
export interface GitTransport {
  /** The commit need not be in the store afterwards. */
  findTip(branch: string): Promise<string | undefined>;
  /** `shallow` tells git's own client to leave out the history behind the tip. */
  fetchBranch(branch: string, shallow?: boolean): Promise<string | undefined>;
  /** Unless the store has it. False when the remote has no such commit. */
  fetchCommit(commit: string, shallow?: boolean): Promise<boolean>;
  /** Blobs, or trees with all that is in them. Even with none, it fetches the small files of a small repository. */
  fetchContents(ids: string[]): Promise<void>;
  ancestry: Ancestry;
  /** Each branch's tip, by its name. */
  listBranches(): Promise<Map<string, string>>;
  /** Compare-and-swap: moves `branch` to `commit` only if it is at `parent`. The remote must have the commit's parents. */
  push(branch: string, parent: string | undefined, commit: WrittenCommit): Promise<PushOutcome>;
  /** Only if it is at `tip`. */
  deleteBranch(branch: string, tip: string): Promise<void>;
}

const BRANCHES = "refs/heads/";

export function createGitTransport(store: GitStore, options: TransportOptions): GitTransport {
  const server = options.server ?? connectServer(options);
  const client = createGitClient(store, options);
  const fetcher = createFetcher(store, server, options.partial ?? false);
  const serially = pLimit(1);

  async function attempt<T>(directly: () => Promise<T>, withClient: () => Promise<T>): Promise<T> {
    const [isDirect] = await Promise.all([
      server.isDirect(),
      requireRecentGit(options.env, options.personal ? "cli" : "action"),
    ]);
    if (!isDirect) return withClient();
    return directly().catch((error: unknown) => {
      if (error instanceof NeedsGitClient) return withClient();
      throw error;
    });
  }
  const read = <T>(directly: () => Promise<T>, withClient: () => Promise<T>) =>
    retryFetch(options, () => attempt(directly, withClient));

  /** Gives those that the remote lacks. */
  const fetchCommits = batched(async (commits: string[]): Promise<string[]> => {
    const absent = await findAbsent(store, commits);
    if (absent.length > 0) await fetcher.fetchCommits(absent);
    return absent.length > 0 ? findAbsent(store, absent) : [];
  }, serially);
  const fetchContents = batched((ids: string[]) => fetcher.fetchContents(ids), serially);
  const findRef = async (ref: string) => (await server.listRefs([ref])).get(ref);

  /** It may lie behind what the store has, so the server would not know where to stop. */
  async function fetchAlone(commit: string): Promise<boolean> {
    if (!(await readParents(store, commit))) await serially(() => fetcher.deepen([commit], 1)).catch(unlessNotOnRemote);
    return (await readParents(store, commit)) !== undefined;
  }

  function fetchBranch(branch: string, shallow?: boolean): Promise<string | undefined> {
    const ref = branchRef(branch);
    const fetchRef = async () => {
      const tip = await findRef(ref);
      if (tip && (await fetchCommits([tip])).includes(tip)) throw new TransferFailure(`${branch} has just moved.`);
      return tip;
    };
    return read(fetchRef, () => client.fetch(ref, shallow));
  }

  async function listBranches(): Promise<Map<string, string>> {
    const refs = await read(() => server.listRefs([BRANCHES]), client.listBranchRefs);
    const branches = [...refs].filter(([ref]) => ref.startsWith(BRANCHES));
    return new Map(branches.map(([ref, tip]) => [ref.slice(BRANCHES.length), tip]));
  }

  const ancestry = createAncestry(store, (commits, depth) =>
    read(
      () => serially(() => fetcher.deepen(commits, depth)),
      async () => void (await Promise.all(commits.map((commit) => client.fetch(commit)))),
    ),
  );

  const tryPush = (update: RefUpdate, pack: Buffer) =>
    attempt(
      () => server.push(update, pack),
      () => client.push(update),
    ).catch((error: unknown) => {
      if (error instanceof TransferFailure) return error;
      throw error;
    });

  const deleteBranch: GitTransport["deleteBranch"] = async (branch, tip) => {
    for (let count = 1; ; count++) {
      const failure = await tryPush({ ref: branchRef(branch), from: tip }, Buffer.of());
      if (!failure || (await listBranches()).get(branch) !== tip) return;
      const isFinal = failure.isPermanent || failure.isProtected || failure.isDenied;
      if (count === ATTEMPTS || isFinal) throw failure.toProblem(`delete ${branch} from`, options.url);
      await waitToRetry(options.clock, count);
    }
  };

  const push: GitTransport["push"] = async (branch, parent, { id: commit, pack }) => {
    for (let count = 1; ; count++) {
      const failure = await tryPush({ ref: branchRef(branch), from: parent, to: commit }, pack);
      if (!failure) {
        fetcher.noteCommon(commit);
        return { kind: "pushed" };
      }
      // A failed push may still have arrived, so check the branch. If it has not moved, the push is safe to retry.
      const tip = await fetchBranch(branch);
      if (tip !== parent)
        return tip && (await ancestry.isAncestor(commit, tip)) ? { kind: "pushed" } : { kind: "moved", tip };
      if (failure.isProtected) return { kind: "protected", reason: failure.message };
      if (failure.isDenied)
        throw new ReadOnlyToken(`No permission to push to ${branch}: ${failure.message}`, '"contents: write"');
      // Servers word this in several ways, and not all of them name the branch that is in the way.
      if (parent === undefined) requireRoomFor(branch, (await listBranches()).keys());
      if (count === ATTEMPTS || failure.isPermanent) throw failure.toProblem(`push ${branch} to`, options.url);
      await waitToRetry(options.clock, count);
    }
  };

  return {
    fetchBranch,
    listBranches,
    ancestry,
    push,
    deleteBranch,
    findTip: async (branch) =>
      read(
        () => findRef(branchRef(branch)),
        () => client.fetch(branchRef(branch)),
      ),
    fetchCommit: (commit, shallow) =>
      read(
        async () => (options.partial ? !(await fetchCommits([commit])).includes(commit) : fetchAlone(commit)),
        async () => (await hasCommit(store, commit)) || (await client.fetch(commit, shallow)) !== undefined,
      ),
    fetchContents: (ids) =>
      read(
        () => fetchContents(ids),
        // Git's own client has left none out.
        () => Promise.resolve(),
      ),
  };
}

function branchRef(branch: string): string {
  if (/^$|[\p{Cc} ~^:?*[\\]|\.\.|@\{|(?:^|\/)[./]|\.lock(?:\/|$)|[./]$/u.test(branch)) {
    throw new Problem({
      what: `${JSON.stringify(branch)} cannot be the name of a git branch.`,
      fix: "Use letters, digits, hyphens and single slashes.",
    });
  }
  return BRANCHES + branch;
}
