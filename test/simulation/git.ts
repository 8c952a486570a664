import type { Commit, CommitRequest, PushResult, Repo, Tree } from "../../src/model/repo.ts";
import { memoryTree } from "../support/memory-tree.ts";
import type { Job } from "./runner.ts";

export type Files = Record<string, string>;
/** Text by path. `undefined` removes the file. */
export type Edits = Record<string, string | undefined>;

export interface Stored extends Commit {
  files: Files;
  tree?: Tree;
}

/** Equal files give one tree in all schedules, so that Slipway's own caches spare it reading the specs again. */
const trees = new Map<string, Tree>();
const MOST_TREES = 300;

export function editsBetween(before: Files, after: Files): Edits {
  const paths = Object.keys({ ...before, ...after }).filter((path) => before[path] !== after[path]);
  return Object.fromEntries(paths.map((path) => [path, after[path]]));
}

/** A remote whose merges go file by file. */
export class Git {
  /** The default branch's first-parent history, oldest first. */
  readonly main: string[] = [];
  /** What a force-push took off the default branch. */
  readonly dropped = new Set<string>();
  private readonly commits = new Map<string, Stored>();
  private readonly merges = new Map<string, { commit: string } | { conflicts: string[] }>();
  readonly branches = new Map<string, string>();
  /** By commit: its parents whose files it did not take. */
  readonly keeps = new Map<string, string[]>();

  get tip(): string {
    return this.main.at(-1)!;
  }

  get(id: string): Stored {
    const commit = this.commits.get(id.slice(0, 7));
    if (!commit) throw new Error(`There is no commit ${id}.`);
    return commit;
  }

  add(parents: string[], edits: Edits): string {
    const id = `c${String(this.commits.size).padStart(6, "0")}`.padEnd(40, "f");
    const before = parents[0] ? this.get(parents[0]).files : {};
    const entries = Object.entries({ ...before, ...edits }).filter(([, text]) => text !== undefined);
    const files = Object.fromEntries(entries.sort(([a], [b]) => (a < b ? -1 : 1))) as Files;
    this.commits.set(id.slice(0, 7), { id, parents, files, paths: Object.keys(editsBetween(before, files)) });
    return id;
  }

  treeOf(id: string): Tree {
    const commit = this.get(id);
    if (commit.tree) return commit.tree;
    const key = JSON.stringify(commit.files);
    if (trees.size > MOST_TREES) trees.clear();
    if (!trees.has(key)) trees.set(key, memoryTree(commit.files));
    return (commit.tree = trees.get(key)!);
  }

  isAncestor(ancestor: string, id: string, seen = new Set<string>()): boolean {
    // IDs grow with time.
    if (ancestor >= id || seen.has(id)) return ancestor === id;
    seen.add(id);
    return this.get(id).parents.some((parent) => this.isAncestor(ancestor, parent, seen));
  }

  wasOnMain(id: string): boolean {
    return this.main.includes(id) || this.dropped.has(id);
  }

  merge(base: string, head: string): { commit: string } | { conflicts: string[] } {
    const known = this.merges.get(base + head);
    if (known) return known;
    let fork = head;
    while (!this.isAncestor(fork, base)) fork = this.get(fork).parents[0];
    const [old, ours] = [this.get(fork).files, this.get(base).files];
    const edits = editsBetween(old, this.get(head).files);
    const conflicts = Object.keys(edits).filter((path) => ours[path] !== old[path] && ours[path] !== edits[path]);
    const merged = conflicts.length > 0 ? { conflicts } : { commit: this.add([base, head], edits) };
    this.merges.set(base + head, merged);
    return merged;
  }

  /** First parents only, oldest first. */
  history({ since, tip, limit = Infinity }: { since?: string; tip: string; limit?: number }): Commit[] {
    const found: Commit[] = [];
    for (let id = tip; id && found.length < limit; id = this.get(id).parents[0]) {
      if (since !== undefined && this.isAncestor(id, since)) break;
      found.unshift(this.get(id));
    }
    return found;
  }

  private tipOf(branch: string): string | undefined {
    return branch === "main" ? this.tip : this.branches.get(branch);
  }

  private push({ branch, parent, keeps, files }: CommitRequest): PushResult {
    if (this.tipOf(branch) !== parent) return { kind: "moved" };
    const edits = [...files].map(([path, bytes]) => [path, bytes ? Buffer.from(bytes).toString() : undefined]);
    const commit = this.add(parent ? [parent] : [], Object.fromEntries(edits) as Edits);
    if (keeps) this.keeps.set(commit, keeps);
    if (branch === "main") this.main.push(commit);
    else this.branches.set(branch, commit);
    return { kind: "pushed", commit };
  }

  /** What a commit holds never changes, so reading it is no step: no other run could come between to any effect. */
  repoOf(job: Job): Repo {
    return {
      tip: (branch) => job.call(`git: fetch ${branch}`, () => this.tipOf(branch)),
      branches: () => job.call("git: list the branches", () => new Map([["main", this.tip], ...this.branches])),
      commit: (request) => job.call(`git: push to ${request.branch}`, () => this.push(request)),
      deleteBranch: (branch, tip) =>
        job.call(
          `git: delete ${branch}`,
          () => void (this.branches.get(branch) === tip && this.branches.delete(branch)),
        ),
      checkout: (commit, name) =>
        job.call(`disk: check out ${name}`, () => {
          const dir = `/work/${name}`;
          job.machine.checkouts.set(dir, commit);
          return { dir, remove: () => job.call(`disk: remove ${name}`, () => void job.machine.checkouts.delete(dir)) };
        }),
      fetchCommit: async (commit) => this.commits.has(commit.slice(0, 7)),
      tree: async (commit) => this.treeOf(commit),
      merge: async (base, head) => this.merge(base, head),
      mergeBase: async (one, other) => this.history({ tip: other }).findLast(({ id }) => this.isAncestor(id, one))?.id,
      history: async (range) => this.history(range),
      isAncestor: async (ancestor, commit) => this.isAncestor(ancestor, commit),
    };
  }
}
