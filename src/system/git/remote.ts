import { join, resolve } from "node:path";
import pLimit from "p-limit";
import { Problem } from "../../model/problem.ts";
import type { CommitRequest, PushResult, Repo, Tree } from "../../model/repo.ts";
import { remember } from "../remember.ts";
import { checkOut, removeCheckout } from "./checkout.ts";
import { mergeCommits, readHistory } from "./history.ts";
import { descendsFrom, holds, openStore, writeCommit, type NewCommit } from "./store.ts";
import { createGitTransport, type RemoteOptions } from "./transport.ts";
import { blobId, readTree } from "./tree.ts";

/** The repository at `url`, mirrored on demand in `dir/repo.git`. Checkouts lie in `dir/work`. */
export function openRemoteRepo(options: RemoteOptions): Repo {
  const dir = resolve(options.dir);
  const store = openStore(join(dir, "repo.git"), options.env);
  const transport = createGitTransport(store, options);
  const present = new Set<string>();
  const turnAt = remember(() => Promise.resolve(pLimit(1)));

  async function obtain(commit: string): Promise<boolean> {
    if (present.has(checkedId(commit))) return true;
    // Events use all zeros for "no commit".
    if (/^0+$/.test(commit)) return false;
    const found = (await holds(store, commit)) || (await transport.fetchCommit(commit));
    if (found) present.add(commit);
    return found;
  }

  async function need(...commits: (string | undefined)[]): Promise<void> {
    for (const commit of commits) {
      if (commit === undefined || (await obtain(commit))) continue;
      throw new Problem({
        what: `The repository no longer has the commit ${commit}.`,
        fix: "If its branch was force-pushed, run again on the new tip.",
      });
    }
  }

  const tree = remember(async (commit) => {
    await need(commit);
    return readTree(store.git, store.readObject, commit);
  });

  async function commit({ branch, parent, merges, files, message }: CommitRequest): Promise<PushResult> {
    await need(parent, merges);
    const base = merges ?? parent;
    const edits = editsTo(base === undefined ? new Map() : (await tree(base)).files, files);
    if (edits.length === 0 && base === parent) return { kind: "unchanged" };
    const parents = [...new Set([parent, merges])].filter((id) => id !== undefined);
    const id = await writeCommit(store, { parents, base, files: edits, message, at: options.clock.now() });
    const outcome = await transport.push(branch, parent, id);
    if (outcome.kind === "moved") return { kind: "moved" };
    return outcome.kind === "pushed" ? { kind: "pushed", commit: id } : outcome;
  }

  const mergeOf = remember(async (pair) => {
    const [base = "", head = ""] = pair.split(" ");
    await need(base, head);
    const merged = await mergeCommits(store, base, head);
    if ("commit" in merged) present.add(merged.commit);
    return merged;
  });

  return {
    fetchCommit: obtain,
    tree,
    commit,
    async tip(branch) {
      const tip = await transport.fetchBranch(branch);
      if (tip) present.add(tip);
      return tip;
    },
    merge: (base, head) => mergeOf(`${base} ${head}`),
    async history(range) {
      await need(range.tip, range.since);
      return readHistory(store, range);
    },
    async isAncestor(ancestor, commit) {
      await need(commit);
      return descendsFrom(store, commit, checkedId(ancestor));
    },
    async checkout(commit, name) {
      if (!isInside(name)) throw new Error(`${JSON.stringify(name)} cannot name a checkout.`);
      const path = join(dir, "work", name);
      await need(commit);
      const inTurn = await turnAt(name);
      await inTurn(() => checkOut(store, commit, path, options.env));
      return { dir: path, remove: () => inTurn(() => removeCheckout(path)) };
    },
  };
}

function checkedId(commit: string): string {
  if (!/^[0-9a-f]{40}$/.test(commit)) throw new Error(`${JSON.stringify(commit)} is not a full commit ID.`);
  return commit;
}

function isInside(path: string): boolean {
  return path.split("/").every((part) => !/^(?:\.{0,2}|\.git)$|\0/i.test(part));
}

/** The requested files that differ from those that are there. */
function editsTo(existing: Tree["files"], files: CommitRequest["files"]): NewCommit["files"] {
  const folders = new Set([...existing.keys()].flatMap(foldersAbove));
  return [...files].flatMap(([path, content]): NewCommit["files"] => {
    if (!isInside(path)) throw new Error(`${JSON.stringify(path)} is not a path inside a repository.`);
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
