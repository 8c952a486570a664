import { lstat, readFile, readlink, realpath } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Tree, TreeEntry } from "../../model/repo.ts";
import { unlessMissing } from "../disk.ts";
import type { ReadObject } from "./objects.ts";
import { pathBytes, quotePath, splitEntry, splitFields } from "./paths.ts";
import type { Git } from "./run.ts";
import { blobId, kindOf, createTree } from "./tree.ts";

/**
 * The files on disk, except those that git ignores, with the IDs that committing them would give. It writes
 * nothing, and hashes only the files that may differ from the index.
 */
export async function readWorkingTree(git: Git, readObject: ReadObject, root: string): Promise<Tree> {
  const fields = async (...args: string[]) => splitFields(await git.bytes([...args, "-z"]));
  const [index, touched, untracked, trustsModes, algorithm] = await Promise.all([
    fields("ls-files", "--stage", "-v"),
    fields("diff-files", "--name-only", "--ignore-submodules=dirty"),
    fields("ls-files", "--others", "--exclude-standard"),
    git.text(["config", "--type=bool", "--default=true", "core.fileMode"]),
    git.text(["rev-parse", "--show-object-format"]),
  ]);
  const onDisk = (path: string) => pathBytes(join(root, path));
  const files = new Map<string, TreeEntry>();
  // A name that ends in a slash is another repository.
  const maybeChanged = new Set([...touched, ...untracked.filter((path) => !path.endsWith("/"))]);
  const sparse = new Set<string>();
  for (const { details, path } of index.map(splitEntry)) {
    const [tag, mode = "", id = ""] = details;
    files.set(path, { id, kind: kindOf(mode) });
    // Git does not look at files that are marked assume-unchanged or skip-worktree.
    if (tag !== "H") maybeChanged.add(path);
    if (tag?.toUpperCase() === "S") sparse.add(path);
  }

  const toHash: [string, TreeEntry][] = [];
  const inspect = async (path: string) => {
    const tracked = files.get(path);
    const mark = tracked ? {} : { untracked: true };
    const stats = await unlessMissing(lstat(onDisk(path)));
    if (!stats && sparse.has(path)) return;
    sparse.delete(path);
    if (!stats || (await isBehindSymlink(join(root, path)))) {
      files.delete(path);
    } else if (stats.isSymbolicLink()) {
      files.set(path, { id: blobId(await readlink(onDisk(path), "buffer"), algorithm), kind: "symlink", ...mark });
    } else if (stats.isFile()) {
      const executable = trustsModes === "true" ? (stats.mode & 0o100) !== 0 : tracked?.kind === "executable";
      toHash.push([path, { id: "", kind: executable ? "executable" : "file", ...mark }]);
    } else if (tracked?.kind === "submodule") {
      const head = await git.attempt(["--git-dir", join(root, path, ".git"), "rev-parse", "HEAD"]);
      if (head.code === 0) files.set(path, { ...tracked, id: head.stdout.toString().trim() });
    } else {
      files.delete(path);
    }
  };
  await Promise.all([...maybeChanged].map(inspect));

  if (toHash.length > 0) {
    const input = toHash.map(([path]) => `${quotePath(path)}\n`).join("");
    const ids = (await git.text(["hash-object", "--stdin-paths"], { input })).split("\n");
    toHash.forEach(([path, entry], position) => files.set(path, { ...entry, id: ids[position] ?? "" }));
  }
  return createTree(new Map([...files].sort(([a], [b]) => (a < b ? -1 : 1))), async ({ id, kind }, path) => {
    if (sparse.has(path)) return readObject(id);
    return kind === "symlink" ? readlink(onDisk(path), "buffer") : readFile(onDisk(path));
  });
}

async function isBehindSymlink(path: string): Promise<boolean> {
  const folder = pathBytes(dirname(path));
  return !folder.equals(await realpath(folder, "buffer"));
}
