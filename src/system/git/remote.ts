import { join, resolve } from "node:path";
import pLimit, { type LimitFunction } from "p-limit";
import { memoize, memoizeAsyncFunction } from "../../lib/memoize.ts";
import { Problem } from "../../model/problem.ts";
import type { CommitRequest, PushResult, Repo, Tree, Unfetched } from "../../model/repo.ts";
import { createBlobReader, fetchWholeTree } from "./blobs.ts";
import { checkOut, removeCheckout } from "./checkout.ts";
import { createExternalsFetcher } from "./external-files.ts";
import { readCommitHistory } from "./history.ts";
import { mergeCommits } from "./merge.ts";
import { watchReads } from "./read-watch.ts";
import { openStore } from "./store.ts";
import { createGitTransport, type RemoteOptions } from "./transport.ts";
import { createTreeCache } from "./tree-cache.ts";
import { blobId } from "./tree.ts";
import { writeCommit, type NewCommit } from "./write-commit.ts";

/** The repository at `url`, fetched on demand in `dir/repo.git`. Checkouts are in `dir/work`. */
export function openRemoteRepo(options: RemoteOptions): Repo {
  const dir = resolve(options.dir);
  const store = openStore(join(dir, "repo.git"), options.env);
  const transport = createGitTransport(store, { ...options, partial: true });
  const { ancestry } = transport;
  const blobs = createBlobReader(store, transport);
  const readTree = createTreeCache(store.git, blobs.read);
  const fetchSmallFiles = memoizeAsyncFunction(() => transport.fetchContents([]));
  const fetchExternals = createExternalsFetcher(options);
  const present = new Set<string>();
  /** The first parent of each merge that was made here. */
  const mergedInto = new Map<string, string>();
  const checkoutQueues = new Map<string, LimitFunction>();

  async function fetchCommit(commit: string): Promise<boolean> {
    if (present.has(requireCommitId(commit))) return true;
    // Events use all zeros for "no commit".
    if (/^0+$/.test(commit)) return false;
    const found = await transport.fetchCommit(commit);
    if (found) present.add(commit);
    return found;
  }

  async function requireCommits(...commits: (string | undefined)[]): Promise<void> {
    const found = await Promise.all(commits.map(async (commit) => commit === undefined || fetchCommit(commit)));
    if (!found.includes(false)) return;
    throw new Problem({
      what: `The repository no longer has the commit ${commits[found.indexOf(false)]}.`,
      fix: "If its branch was force-pushed, run again on the new tip.",
    });
  }

  async function tree(commit: string): Promise<Tree> {
    await requireCommits(commit);
    return (await Promise.all([readTree(commit), fetchSmallFiles()]))[0];
  }

  const fetchFiles = memoizeAsyncFunction(async (commit: string) =>
    fetchWholeTree(store, transport, await tree(commit), mergedInto.get(commit) ?? commit),
  );

  async function commit({ branch, parent, merges, keeps = [], files, message }: CommitRequest): Promise<PushResult> {
    await requireCommits(parent, merges, ...keeps);
    const base = merges ?? parent;
    const edits = diffFiles(base === undefined ? new Map() : (await tree(base)).files, files);
    if (edits.length === 0 && base === parent) return { kind: "unchanged" };
    const parents = [...new Set([parent, merges, ...keeps])].filter((id) => id !== undefined);
    const written = await writeCommit(store, { parents, base, files: edits, message, at: options.clock.now() });
    const outcome = await transport.push(branch, parent, written);
    if (outcome.kind === "moved") return { kind: "moved" };
    return outcome.kind === "pushed" ? { kind: "pushed", commit: written.id } : outcome;
  }

  const mergePair = memoizeAsyncFunction(async (pair: string) => {
    const [base = "", head = ""] = pair.split(" ");
    await requireCommits(base, head);
    const merged = await mergeCommits(store, transport, base, head);
    if ("commit" in merged) {
      present.add(merged.commit);
      mergedInto.set(merged.commit, base);
      // Whoever merges goes on to read the result, and meets any error then.
      readTree(merged.commit).catch(() => undefined);
    }
    return merged;
  });

  return {
    fetchCommit,
    tree,
    commit,
    deleteBranch: (branch, tip) => transport.deleteBranch(branch, tip),
    branches: () => transport.listBranches(),
    tip: (branch) => transport.findTip(branch),
    merge: (base, head) => mergePair(`${base} ${head}`),
    async history(range) {
      await requireCommits(range.tip, range.since);
      await ancestry.completeRange(range);
      return readCommitHistory(store.git, range, blobs.noteEdit);
    },
    async isAncestor(ancestor, commit) {
      const [exists] = await Promise.all([fetchCommit(ancestor), requireCommits(commit)]);
      return exists && ancestry.isAncestor(ancestor, commit);
    },
    async mergeBase(one, other) {
      await requireCommits(one, other);
      return (await ancestry.mergeBases(one, other))[0];
    },
    async checkout(commit, name, wants = () => true) {
      if (!isInsideRepo(name)) throw new Error(`${JSON.stringify(name)} cannot name a checkout.`);
      const path = join(dir, "work", name);
      await fetchFiles(commit);
      const serially = memoize(checkoutQueues, name, () => pLimit(1));
      const workTree = { dir: path, gitDir: join(path, ".git") };
      const checkedOut = { store, url: options.url, commit, tree: await tree(commit), ...workTree };
      const unfetched = await serially(async () => {
        await checkOut(store, commit, workTree, options.env);
        return fetchExternals(checkedOut, wants);
      });
      return {
        dir: path,
        unfetched,
        watchReads: () => watchReads(path, without(checkedOut.tree, unfetched)),
        remove: () => serially(() => removeCheckout(path)),
      };
    },
  };
}

/** What was not fetched is no input to be learnt: a read of it is refused. */
function without(tree: Tree, unfetched: Unfetched[]): Tree {
  if (unfetched.length === 0) return tree;
  const files = new Map(tree.files);
  for (const { path } of unfetched) files.delete(path);
  return { files, read: (path) => tree.read(path) };
}

function requireCommitId(commit: string): string {
  if (!/^[0-9a-f]{40}$/.test(commit)) throw new Error(`${JSON.stringify(commit)} is not a full commit ID.`);
  return commit;
}

function isInsideRepo(path: string): boolean {
  return path.split("/").every((part) => !/^(?:\.{0,2}|\.git)$|\0/i.test(part));
}

/** The requested files that differ from the existing ones. */
function diffFiles(existing: Tree["files"], files: CommitRequest["files"]): NewCommit["files"] {
  const folders = new Set([...existing.keys()].flatMap(foldersAbove));
  return [...files].flatMap(([path, content]): NewCommit["files"] => {
    if (!isInsideRepo(path)) throw new Error(`${JSON.stringify(path)} is not a path inside a repository.`);
    const entry = existing.get(path);
    if (content === null) return entry ? [{ path, content }] : [];
    if (entry?.id === blobId(content) && entry.kind !== "symlink") return [];
    // Git would silently drop whatever is in the way.
    const obstacle = folders.has(path)
      ? path
      : foldersAbove(path).find((folder) => existing.has(folder) && files.get(folder) !== null);
    if (obstacle !== undefined) {
      throw new Problem({
        what: `Cannot commit ${path}: ${obstacle} is ${obstacle === path ? "a folder" : "not a folder"}.`,
        fix: `Move ${obstacle} away, or choose another folder.`,
      });
    }
    return [{ path, content, executable: entry?.kind === "executable" }];
  });
}

function foldersAbove(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}
