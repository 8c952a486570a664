// What a commit only points at: submodules, and files in Git LFS.
import { lstatSync } from "node:fs";
import { chmod, copyFile, lutimes, rm, symlink } from "node:fs/promises";
import { join } from "node:path";
import { memoizeAsyncFunction } from "../../lib/memoize.ts";
import { unlessThrown } from "../../lib/unless-thrown.ts";
import { pathsWhere, type Tree, type TreeEntry, type Unfetched, type WantsExternal } from "../../model/repo.ts";
import { checkOut, leaveOutOfStatus, type WorkTree } from "./checkout.ts";
import { findLfsFiles } from "./lfs-files.ts";
import { pathBytes } from "./paths.ts";
import { createSubmoduleFetcher, type GitSource } from "./submodules.ts";
import type { RemoteOptions } from "./transport.ts";
import { readTree } from "./tree.ts";

interface CheckedOut extends GitSource, WorkTree {
  commit: string;
  tree: Tree;
}

/** What a tool finds in place of what was not fetched, so that it never takes a pointer or an empty folder for it. */
const DANGLING_LINK = "not-fetched-by-slipway--add-it-to-watch";
const NEVER_READ_S = 1;

const isSubmodule = (_path: string, { kind }: TreeEntry) => kind === "submodule";

/** Gives a function that completes a fresh checkout, and lists what it left out. It throws for none of those. */
export function createExternalsFetcher(options: RemoteOptions) {
  const fetchSubmodule = createSubmoduleFetcher(options);
  const loadDownloader = memoizeAsyncFunction(async () =>
    (await import("./lfs-download.ts")).createLfsDownloader(options),
  );

  async function fillSubmodule(parent: CheckedOut, path: string): Promise<Unfetched[]> {
    const { store, url } = await fetchSubmodule(parent, parent.tree, path);
    const commit = parent.tree.files.get(path)?.id ?? "";
    const workTree = { dir: join(parent.dir, path), gitDir: join(parent.gitDir, "modules", path) };
    await checkOut(store, commit, workTree, options.env);
    const tree = await readTree(store.git, store.readObject, commit);
    const nested = await fill({ store, url, commit, tree, ...workTree }, () => true);
    return nested.map((one) => ({ ...one, path: `${path}/${one.path}` }));
  }

  async function fill(checkedOut: CheckedOut, wants: WantsExternal): Promise<Unfetched[]> {
    const { store, url, commit, tree, dir } = checkedOut;
    const pointers = await findLfsFiles(store, commit, tree);
    const paths = [...pathsWhere(tree, isSubmodule), ...pointers.keys()];
    if (paths.length > 0) await leaveOutOfStatus(checkedOut, paths, options.env);
    const leftOut = await Promise.all(
      paths.map(async (path): Promise<Unfetched[]> => {
        const pointer = pointers.get(path);
        const kind = pointer ? "LFS file" : "submodule";
        if (!wants(path, pointer?.size)) return [{ path, kind, wasRead: await placeLink(join(dir, path)) }];
        try {
          if (!pointer) return await fillSubmodule(checkedOut, path);
          const downloadLfs = await loadDownloader();
          await copyFile(await downloadLfs(url, pointer), join(dir, path));
          await chmod(join(dir, path), tree.files.get(path)?.kind === "executable" ? 0o755 : 0o644);
          return [];
        } catch (error) {
          return [{ path, kind, error, wasRead: await placeLink(join(dir, path)) }];
        }
      }),
    );
    return leftOut.flat();
  }

  return fill;
}

/** Following a symlink sets its access time, wherever reading a file sets the file's. */
async function placeLink(name: string): Promise<() => boolean> {
  const path = pathBytes(name);
  await rm(path, { recursive: true, force: true });
  await symlink(DANGLING_LINK, path);
  await lutimes(path, NEVER_READ_S, new Date());
  return () => (unlessThrown(() => lstatSync(path).atimeMs) ?? 0) > NEVER_READ_S * 1000;
}
