import { createHash } from "node:crypto";
import type { Tree, TreeEntry } from "../../model/repo.ts";
import type { ReadObject } from "./objects.ts";
import { splitEntry, splitFields } from "./paths.ts";
import type { Git } from "./run.ts";

const KINDS: Record<string, TreeEntry["kind"]> = { 100755: "executable", 120000: "symlink", 160000: "submodule" };

export function kindOf(mode: string): TreeEntry["kind"] {
  return KINDS[mode] ?? "file";
}

export function blobId(content: Uint8Array, algorithm = "sha1"): string {
  return createHash(algorithm).update(`blob ${content.length}\0`).update(content).digest("hex");
}

export type ReadEntry = (entry: TreeEntry, path: string) => Promise<Uint8Array>;

export function createTree(files: ReadonlyMap<string, TreeEntry>, read: ReadEntry): Tree {
  return {
    files,
    async read(path) {
      const entry = files.get(path);
      if (!entry || entry.kind === "submodule") throw new Error(`The tree has no file ${path}.`);
      return read(entry, path);
    },
  };
}

export async function readTree(git: Git, readObject: ReadObject, commit: string): Promise<Tree> {
  return createTree(await listFiles(git, commit), ({ id }) => readObject(id));
}

export async function listFiles(git: Git, commit: string): Promise<Map<string, TreeEntry>> {
  const files = new Map<string, TreeEntry>();
  for (const field of splitFields(await git.bytes(["ls-tree", "-r", "-z", "--full-tree", commit]))) {
    const { details, path } = splitEntry(field);
    const [mode = "", , id = ""] = details;
    files.set(path, { id, kind: kindOf(mode) });
  }
  return files;
}
