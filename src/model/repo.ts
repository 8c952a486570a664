import { memoize } from "../lib/memoize.ts";

export interface TreeEntry {
  /** The git object's ID. */
  id: string;
  kind: "file" | "executable" | "symlink" | "submodule";
  /** In a working tree: git does not track it yet. */
  untracked?: boolean;
}

/** The files of a commit, or of a working tree less what git ignores. Paths are POSIX, from the root. */
export interface Tree {
  files: ReadonlyMap<string, TreeEntry>;
  /** A file's bytes, or a symlink's target. Reads that are made together are served by one process. */
  read(path: string): Promise<Uint8Array>;
  /** It is like that tree in all but these paths, so what is known of that one need not be worked out again. */
  derived?: { from: Tree; paths: string[] };
}

export interface Commit {
  id: string;
  parents: string[];
  /** What differs from the first parent, with both sides of a rename. */
  paths: string[];
}

/** The tracked files that were read since the checkout was made, or since the last call. */
export type TakeReads = () => Promise<string[]>;

/** Whether a checkout is to have this submodule, or this LFS file of `size` bytes. */
export type WantsExternal = (path: string, size?: number) => boolean;

/** A submodule or an LFS file in whose place a checkout has a broken symlink. */
export interface Unfetched {
  path: string;
  kind: "submodule" | "LFS file";
  /** Why it could not be fetched. Nothing when it was not wanted. */
  error?: unknown;
  /** Whether anything has tried to, where the file system shows it. */
  wasRead: () => boolean;
}

export interface Checkout {
  dir: string;
  unfetched?: Unfetched[];
  /** To be called before anything runs there. Nothing when the file system does not show what is read. */
  watchReads?(): Promise<TakeReads | undefined>;
  remove(): Promise<void>;
}

export interface CommitRequest {
  branch: string;
  /** The tip that was read. Without one, the branch is created with no history. */
  parent?: string;
  /**
   * A second parent, so that a branch can follow another without being forced. `files` are then laid over its tree,
   * and not over `parent`'s. Without a `parent`, the new branch starts from it.
   */
  merges?: string;
  /** Further parents, whose files it does not take. The remote then keeps them for as long as it has the branch. */
  keeps?: string[];
  /** Content by path. `null` removes the file. */
  files: Map<string, Uint8Array | null>;
  message: string;
}

export type PushResult =
  | { kind: "pushed"; commit: string }
  | { kind: "unchanged" }
  | { kind: "moved" }
  | { kind: "protected"; reason: string };

/**
 * The remote repository, through git. Commits, history and files are fetched when they are needed, and calls that are
 * made together share a request. Whatever cannot be found out throws: an error is never read as "none".
 */
export interface Repo {
  /** A branch's tip as it is now, or nothing when the remote has no such branch. */
  tip(branch: string): Promise<string | undefined>;
  /** Every branch of the remote, with its tip. It fetches no commit. */
  branches(): Promise<ReadonlyMap<string, string>>;
  /** Makes a commit available, fetching it by ID if need be. False when the remote no longer has it. */
  fetchCommit(commit: string): Promise<boolean>;
  tree(commit: string): Promise<Tree>;
  /** The same two commits always give the same merge commit, on any machine. */
  merge(base: string, head: string): Promise<{ commit: string } | { conflicts: string[] }>;
  /** First-parent history after `since` up to `tip`, oldest first. Without `since`, the newest `limit` commits. */
  history(range: { since?: string; tip: string; limit?: number }): Promise<Commit[]>;
  isAncestor(ancestor: string, commit: string): Promise<boolean>;
  /** The newest commit that both descend from. Nothing when they share no history. */
  mergeBase(one: string, other: string): Promise<string | undefined>;
  /** A clean work tree, with every file and no history. One `name` always gives one path, so that paths kept in state stay true between runs. */
  checkout(commit: string, name: string, wants?: WantsExternal): Promise<Checkout>;
  /** Commits and pushes, fast-forward only. */
  commit(request: CommitRequest): Promise<PushResult>;
  /** Unless it has moved from `tip`. */
  deleteBranch(branch: string, tip: string): Promise<void>;
}

/** The paths that differ between two trees. */
export function pathsBetween(a: Tree, b: Tree): string[] {
  const differs = (path: string) => {
    const [one, other] = [a.files.get(path), b.files.get(path)];
    return one?.id !== other?.id || one?.kind !== other?.kind;
  };
  if ((a.derived?.from ?? a) === (b.derived?.from ?? b))
    return [...new Set([...(a.derived?.paths ?? []), ...(b.derived?.paths ?? [])])].filter(differs).sort();
  const added = [...b.files.keys()].filter((path) => !a.files.has(path));
  return [...[...a.files.keys()].filter(differs), ...added].sort();
}

type PathTest = (path: string, entry: TreeEntry) => boolean;

const foundPaths = new WeakMap<Tree, WeakMap<PathTest, string[]>>();

/** Sorted. The answer is kept for this very `test`, and shared between callers. */
export function pathsWhere(tree: Tree, test: PathTest): readonly string[] {
  const byTest = memoize(foundPaths, tree, () => new WeakMap<PathTest, string[]>());
  return memoize(byTest, test, () => {
    const { files, derived } = tree;
    const candidates = derived ? new Set([...pathsWhere(derived.from, test), ...derived.paths]) : files.keys();
    const passes = (path: string) => {
      const entry = files.get(path);
      return entry !== undefined && test(path, entry);
    };
    return [...candidates].filter(passes).sort();
  });
}
