import { posix } from "node:path";
import { memoize, memoizeAsync } from "../lib/memoize.ts";
import { pathsWhere, type Tree, type TreeEntry } from "../model/repo.ts";
import { foldersOf, type Folders } from "./folders.ts";
import { childPath } from "./paths.ts";

export interface ResolvedPath {
  kind: "file" | "folder" | "submodule" | "missing" | "outside";
  /** With symlinks followed. For a path inside a submodule, the submodule. */
  path: string;
  /** The symlinks on the way. */
  links: string[];
}

const MAX_LINKS = 40;
const layouts = new WeakMap<Tree, Promise<Layout>>();

const isSymlink = (_path: string, { kind }: TreeEntry) => kind === "symlink";

export function readLayout(tree: Tree): Promise<Layout> {
  return memoizeAsync(layouts, tree, async () => {
    const targets = pathsWhere(tree, isSymlink).map(
      async (path) => [path, Buffer.from(await tree.read(path)).toString()] as const,
    );
    return new Layout(tree, new Map(await Promise.all(targets)));
  });
}

/** A tree's folders and symlinks, so that it can be walked as a file system is. */
export class Layout {
  readonly tree: Tree;
  readonly #linkTargets: Map<string, string>;
  readonly #folders: Folders;
  readonly #sortedNames = new Map<string, string[]>();
  readonly #holdsCache = new WeakMap<object, Map<string, boolean>>();

  constructor(tree: Tree, targets: Map<string, string>) {
    this.tree = tree;
    this.#linkTargets = targets;
    this.#folders = foldersOf(tree);
  }

  /** The names of the files and folders directly in `dir`. */
  names(dir: string): ReadonlySet<string> {
    return this.#folders(dir) ?? new Set();
  }

  namesStarting(dir: string, prefix: string): string[] {
    const sorted = memoize(this.#sortedNames, dir, () => [...this.names(dir)].sort());
    const firstFrom = (bound: string) => {
      let [low, high] = [0, sorted.length];
      while (low < high) {
        const middle = (low + high) >> 1;
        if ((sorted[middle] ?? "") < bound) low = middle + 1;
        else high = middle;
      }
      return low;
    };
    return sorted.slice(firstFrom(prefix), firstFrom(`${prefix}\uffff`));
  }

  /** Whether a name directly in `dir` passes the test. Cached, since thousands of clusters may share a folder. */
  holds(dir: string, test: (name: string) => boolean): boolean {
    const answers = memoize(this.#holdsCache, test, () => new Map<string, boolean>());
    return memoize(answers, dir, () => [...this.names(dir)].some(test));
  }

  /** Every entry below `dir`, without following symlinks. */
  below(dir: string): string[] {
    return [...this.names(dir)].flatMap((name) => {
      const path = childPath(dir, name);
      return this.#folders(path) ? this.below(path) : [path];
    });
  }

  /** Follows symlinks. As in a file system, `..` after a symlink is the parent of the link's target. */
  resolve(path: string): ResolvedPath {
    const links: string[] = [];
    const segments = path.split("/").reverse();
    let at = ".";
    for (let segment = segments.pop(); segment !== undefined; segment = segments.pop()) {
      if (segment === "" || segment === ".") continue;
      if (segment === "..") {
        if (at === ".") return { kind: "outside", path, links };
        at = posix.dirname(at);
        continue;
      }
      const next = childPath(at, segment);
      const target = this.#linkTargets.get(next);
      if (target !== undefined) {
        if (links.push(next) > MAX_LINKS) return { kind: "missing", path: next, links };
        if (target.startsWith("/")) return { kind: "outside", path, links };
        segments.push(...target.split("/").reverse());
        continue;
      }
      const entry = this.tree.files.get(next);
      if (entry?.kind === "submodule") return { kind: "submodule", path: next, links };
      if (!entry && !this.#folders(next)) return { kind: "missing", path: next, links };
      at = next;
    }
    return { kind: this.#folders(at) ? "folder" : "file", path: at, links };
  }
}
