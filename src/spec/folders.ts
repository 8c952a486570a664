import { posix } from "node:path";
import { memoize } from "../lib/memoize.ts";
import type { Tree } from "../model/repo.ts";
import { childPath, pathAndAncestors } from "./paths.ts";

/** The names of the files and folders directly in `dir`, in git's order. Nothing when it is no folder. */
export type Folders = (dir: string) => ReadonlySet<string> | undefined;

const byTree = new WeakMap<Tree, Folders>();

export function foldersOf(tree: Tree): Folders {
  return memoize(byTree, tree, () => (tree.derived ? editFolders(tree, tree.derived) : listFolders(tree)));
}

function listFolders(tree: Tree): Folders {
  const folders = new Map<string, Set<string>>([[".", new Set()]]);
  for (const path of tree.files.keys()) {
    for (let inner = path, known = false; !known;) {
      const cut = inner.lastIndexOf("/");
      const dir = cut < 0 ? "." : inner.slice(0, cut);
      known = folders.has(dir);
      memoize(folders, dir, () => new Set()).add(inner.slice(cut + 1));
      inner = dir;
    }
  }
  return (dir) => folders.get(dir);
}

/** Shares the folders in which no file was added or removed. The others are worked out when they are asked for. */
function editFolders({ files }: Tree, { from, paths }: NonNullable<Tree["derived"]>): Folders {
  const before = foldersOf(from);
  const touched = new Map<string, Set<string>>();
  for (const path of paths.filter((one) => files.has(one) !== from.files.has(one))) {
    for (const inner of pathAndAncestors(path).slice(0, -1))
      memoize(touched, posix.dirname(inner), () => new Set()).add(posix.basename(inner));
  }
  const edited = new Map<string, ReadonlySet<string>>();
  const folders: Folders = (dir) => {
    const candidates = touched.get(dir);
    if (!candidates) return before(dir);
    const names = memoize(edited, dir, () => {
      // Git sorts a folder as if its name ended in a slash.
      const keys = [...new Set([...(before(dir) ?? []), ...candidates])].flatMap((name) => {
        const path = childPath(dir, name);
        return files.has(path) ? name : folders(path) ? `${name}/` : [];
      });
      return new Set(keys.sort().map((key) => key.replace(/\/$/, "")));
    });
    return names.size > 0 || dir === "." ? names : undefined;
  };
  return folders;
}
