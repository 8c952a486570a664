import { randomUUID } from "node:crypto";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { mentionsLfs, parseLfsPointer, type LfsPointer } from "../../lib/lfs-pointer.ts";
import { memoizeAsync } from "../../lib/memoize.ts";
import type { Tree } from "../../model/repo.ts";
import { splitFields } from "./paths.ts";
import type { GitStore } from "./store.ts";

const byTree = new WeakMap<Tree, Promise<Map<string, LfsPointer>>>();

/** The files that git would hand to Git LFS, and that hold a pointer. `tree` is that of `commit`. */
export function findLfsFiles({ git, dir }: GitStore, commit: string, tree: Tree): Promise<Map<string, LfsPointer>> {
  return memoizeAsync(byTree, tree, async () => {
    const pointers = new Map<string, LfsPointer>();
    const files = [...tree.files].flatMap(([path, { kind }]) => (kind === "file" || kind === "executable" ? path : []));
    if (!(await mentionsLfs(files, (path) => tree.read(path)))) return pointers;

    const env = { GIT_INDEX_FILE: join(dir, `index-${randomUUID()}`) };
    await git.bytes(["read-tree", commit], { env });
    const input = files.map((path) => `${path}\0`).join("");
    const fields = splitFields(await git.bytes(["check-attr", "--cached", "-z", "--stdin", "filter"], { env, input }));
    await rm(env.GIT_INDEX_FILE);
    // Each file has three fields: its path, the attribute, and the value.
    const filtered = files.filter((_, index) => fields[index * 3 + 2] === "lfs");
    await Promise.all(
      filtered.map(async (path) => {
        const pointer = parseLfsPointer(await tree.read(path));
        if (pointer) pointers.set(path, pointer);
      }),
    );
    return pointers;
  });
}
