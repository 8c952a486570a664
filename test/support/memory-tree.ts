import { createHash } from "node:crypto";
import type { Tree, TreeEntry } from "../../src/model/repo.ts";

/** A file's text or bytes, or one of git's other kinds of entry. */
export type Content = string | Uint8Array | { symlink: string } | { executable: string } | { submodule: string };

/** A tree that needs no repository. Its IDs are the ones git would give. */
export function memoryTree(contents: Record<string, Content>): Tree {
  const files = new Map<string, TreeEntry>();
  const blobs = new Map<string, Uint8Array>();
  const add = (path: string, kind: TreeEntry["kind"], content: string | Uint8Array) => {
    const bytes = Buffer.from(content);
    blobs.set(path, bytes);
    files.set(path, { kind, id: createHash("sha1").update(`blob ${bytes.length}\0`).update(bytes).digest("hex") });
  };
  for (const [path, content] of Object.entries(contents)) {
    if (typeof content === "string" || content instanceof Uint8Array) add(path, "file", content);
    else if ("symlink" in content) add(path, "symlink", content.symlink);
    else if ("executable" in content) add(path, "executable", content.executable);
    else files.set(path, { kind: "submodule", id: content.submodule });
  }
  return {
    files,
    async read(path) {
      const bytes = blobs.get(path);
      if (!bytes) throw new Error(`The tree has no file ${path}.`);
      return bytes;
    },
  };
}
