// What to ask the server for, so that a run fetches little and in few requests.
import { fetchPackInto } from "./packs.ts";
import type { GitServer, PackRequest } from "./server.ts";
import type { GitStore } from "./store.ts";
import { unlessNotOnRemote } from "./transfer-failure.ts";

/** Each call is one attempt, and calls must not overlap. */
export interface Fetcher {
  /** It passes over those that the remote lacks. */
  fetchCommits(commits: string[]): Promise<void>;
  /** Older commits, each with `depth` commits of its history. */
  deepen(commits: string[], depth: number): Promise<void>;
  /** Blobs, or trees with all that is in them. In a small repository, the small files that are still due come too. */
  fetchContents(ids: string[]): Promise<void>;
  /** The store and the remote both have this commit. */
  noteCommon(commit: string): void;
}

/** Enough to reach the merge base of most pull requests. Without its files, a commit costs about a kilobyte. */
const FIRST_DEPTH = 32;
/** Commits and trees of this size mean at most some 4,000 files. A round trip then costs more than the small ones do. */
const SMALL_REPO_BYTES = 128 * 1024;
const NO_FILES = "blob:none";
const SMALL_FILES = "blob:limit=65536";
const MAX_HAVES = 32;
/** One megabyte, which is what git itself sends in one piece. */
const MAX_WANTS = 20_000;

/** With `partial`, commits come with some history, and files when they are asked for. Without, with files and no history. */
export function createFetcher(store: GitStore, server: GitServer, partial: boolean): Fetcher {
  let haves: string[] = [];
  let isSmall: boolean | undefined;
  /** In a small repository: what was fetched before that was known. Its files come with the next request. */
  let withoutFiles: string[] = [];

  const fetchPack = (request: PackRequest) => fetchPackInto(store, server, request);
  const noteCommon = (...commits: string[]) => void (haves = [...new Set([...commits, ...haves])].slice(0, MAX_HAVES));

  /** Never thin, because the server cannot know which files the store lacks. */
  async function fetchWithSmallFiles(wants: string[]): Promise<void> {
    const request = { depth: FIRST_DEPTH, filter: SMALL_FILES };
    if (withoutFiles.length === 0) return void (await fetchPack({ ...request, wants, haves }));
    const done = await fetchPack({ ...request, wants: [...wants, ...withoutFiles] }).catch(unlessNotOnRemote);
    withoutFiles = [];
    if (!done) await fetchPack({ ...request, wants });
  }

  async function fetchAll(wants: string[]): Promise<void> {
    if (!partial) await fetchPack({ wants, haves, thin: true, depth: haves.length > 0 ? undefined : 1 });
    else if (isSmall) await fetchWithSmallFiles(wants);
    else {
      const { bytes, isFiltered } = await fetchPack({ wants, haves, thin: true, depth: FIRST_DEPTH, filter: NO_FILES });
      isSmall ??= isFiltered && bytes < SMALL_REPO_BYTES;
      if (isSmall) withoutFiles = wants;
    }
    noteCommon(...wants);
  }

  async function fetchCommits(commits: string[]): Promise<void> {
    try {
      await fetchAll(commits);
    } catch (error) {
      unlessNotOnRemote(error);
      // One that is gone fails the request for all.
      if (commits.length > 1) for (const commit of commits) await fetchCommits([commit]);
    }
  }

  return {
    fetchCommits,
    noteCommon,
    async deepen(wants, depth) {
      await fetchPack({ wants, haves, thin: true, depth, filter: partial ? NO_FILES : undefined });
    },
    async fetchContents(ids) {
      if (withoutFiles.length > 0) return fetchWithSmallFiles(ids);
      for (let start = 0; start < ids.length; start += MAX_WANTS)
        await fetchPack({ wants: ids.slice(start, start + MAX_WANTS) });
    },
  };
}
