import { rmSync } from "node:fs";
import { join } from "node:path";
import { git, gitBytes, type GitOptions, readRefs } from "../git.ts";
import type { Files } from "../temp.ts";

export const NO_COMMIT = "0".repeat(40);

export type TreeFiles = Record<string, Files[string] | { symlink: string } | { submodule: string }>;

/** The files that add these submodules, each given by its path, with its URL and its commit. */
export function gitmodules(submodules: Record<string, [url: string, commit: string]>): TreeFiles {
  const all = Object.entries(submodules);
  return {
    ".gitmodules": all.map(([path, [url]]) => `[submodule "${path}"]\n\tpath = ${path}\n\turl = ${url}\n`).join(""),
    ...Object.fromEntries(all.map(([path, [, commit]]) => [path, { submodule: commit }])),
  };
}

export interface Authorship {
  message: string;
  by: string;
  /** In seconds. */
  at: number;
}

export interface LogEntry {
  id: string;
  parents: string[];
  author: string;
  subject: string;
  message: string;
}

/** The repository on GitHub's disk, worked on by plumbing. Calls block, so that no request sees half a change. */
export class BareRepository {
  private readonly answers = new Map<string, Buffer>();

  constructor(readonly dir: string) {}

  git(args: string[], options?: GitOptions): string {
    return git(this.dir, args, options);
  }

  /** Runs a command that only reads. What it says of a commit never changes, so git is asked once. */
  private ask(args: string[]): Buffer {
    const key = args.join("\0");
    if (!this.answers.has(key)) this.answers.set(key, gitBytes(this.dir, args));
    return this.answers.get(key);
  }

  /** The commit's ID, in place of a name that may move. */
  private pin(ref: string): string {
    return /^[0-9a-f]{40}$/.test(ref) ? ref : this.commitOf(ref);
  }

  resolve(ref: string): string | undefined {
    if (/^refs\/(?:heads|pull)\/[^~^@]+$/.test(ref)) return readRefs(this.dir).get(ref);
    const branch = readRefs(this.dir).get(`refs/heads/${ref}`);
    if (branch) return branch;
    const [id, type] = this.git(["cat-file", "--batch-check"], { input: `${ref}^{commit}\n` }).split(" ");
    return type === "commit" ? id : undefined;
  }

  commitOf(ref: string): string {
    const id = this.resolve(ref);
    if (!id) throw new Error(`The repository has no "${ref}".`);
    return id;
  }

  setRef(ref: string, commit: string | undefined): void {
    this.git(commit ? ["update-ref", ref, commit] : ["update-ref", "-d", ref]);
  }

  commitFiles(parent: string | undefined, files: TreeFiles, authorship: Authorship): string {
    const env = { GIT_INDEX_FILE: join(this.dir, "scenario-index") };
    rmSync(env.GIT_INDEX_FILE, { force: true });
    if (parent) this.git(["read-tree", parent], { env });
    const input = Object.entries(files).map(([path, content]) => `${this.indexEntry(content)}\t${path}\0`);
    this.git(["update-index", "-z", "--index-info"], { env, input: input.join("") });
    return this.commitTree(this.git(["write-tree"], { env }), parent ? [parent] : [], authorship);
  }

  private indexEntry(content: TreeFiles[string]): string {
    if (content === null) return `0 ${NO_COMMIT}`;
    const store = (input: string | Uint8Array) => this.git(["hash-object", "-w", "--stdin"], { input });
    if (typeof content === "string") return `${content.startsWith("#!") ? 100755 : 100644} ${store(content)}`;
    if ("submodule" in content) return `160000 ${content.submodule}`;
    return "symlink" in content ? `120000 ${store(content.symlink)}` : `100644 ${store(content)}`;
  }

  commitTree(tree: string, parents: string[], { message, by, at }: Authorship): string {
    const env = Object.fromEntries(
      ["AUTHOR", "COMMITTER"].flatMap((role) => [
        [`GIT_${role}_NAME`, by],
        [`GIT_${role}_EMAIL`, `${by}@example.com`],
        [`GIT_${role}_DATE`, `${at} +0000`],
      ]),
    );
    return this.git(["commit-tree", tree, ...parents.flatMap((id) => ["-p", id])], { env, input: `${message}\n` });
  }

  /** Nothing when the two conflict. */
  mergedTree(base: string, head: string): string | undefined {
    try {
      return this.git(["merge-tree", "--write-tree", base, head]);
    } catch (error) {
      if (error.status === 1) return undefined;
      throw error;
    }
  }

  /** Replays on `base` the commits that only `head` has, merges left out, and gives the new tip. */
  rebase(base: string, head: string, at: number): string {
    let tip = base;
    for (const commit of this.log(`${base}..${head}`, "--no-merges", "--topo-order", "--reverse")) {
      const authorship = { message: commit.message, by: commit.author, at };
      // Before git 2.40 a merge base cannot be named, so the tip's tree is given the commit's parent as its own.
      const onto = this.commitTree(`${tip}^{tree}`, commit.parents, authorship);
      const tree = this.mergedTree(onto, commit.id);
      if (!tree) throw new Error(`"${commit.subject}" cannot be rebased: it conflicts.`);
      tip = this.commitTree(tree, [tip], authorship);
    }
    return tip;
  }

  isAncestor(ancestor: string, commit: string): boolean {
    return this.ask(["rev-list", "--max-count=1", this.pin(ancestor), `^${this.pin(commit)}`]).length === 0;
  }

  log(...range: string[]): LogEntry[] {
    const entries = this.git(["log", "-z", "--format=%H%n%P%n%an%n%B", ...range, "--"]).split("\0");
    return entries.filter(Boolean).map((entry) => {
      const [id, parents, author, ...lines] = entry.split("\n");
      const message = lines.join("\n").trim();
      return { id, parents: parents.split(" ").filter(Boolean), author, subject: lines[0], message };
    });
  }

  paths(ref: string): string[] {
    return this.ask(["ls-tree", "-rz", "--name-only", this.pin(ref)])
      .toString()
      .split("\0")
      .filter(Boolean);
  }

  bytes(ref: string, path: string): Buffer {
    return this.ask(["cat-file", "blob", `${this.pin(ref)}:${path}`]);
  }
}
