// Makes a commit and its pack without starting git, because a run waits for each write of the ledger (gitformat-pack).
import { createHash, randomUUID } from "node:crypto";
import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deflateSync } from "node:zlib";
import { memoize } from "../../lib/memoize.ts";
import { AUTHOR } from "../../model/push-refusal.ts";
import { pathBytes } from "./paths.ts";
import type { GitStore } from "./store.ts";
import { FOLDER_MODE, formatFolder, parseFolder, type FolderEntry } from "./tree-object.ts";

export interface NewCommit {
  parents: string[];
  /** The commit whose files it starts from. Without one it starts with none. */
  base?: string;
  files: { path: string; content: Uint8Array | null; executable?: boolean }[];
  message: string;
  at: number;
}

export interface WrittenCommit {
  id: string;
  /** All that a remote needs which has the parents. */
  pack: Buffer;
}

/** `names` lead from a folder to the file. */
type FileEdit = NewCommit["files"][number] & { names: string[] };

const PACK_TYPES = { commit: 1, tree: 2, blob: 3 };

/** No ref points at it. */
export async function writeCommit(store: GitStore, commit: NewCommit): Promise<WrittenCommit> {
  const packed = new Map<string, Buffer>();

  function write(type: keyof typeof PACK_TYPES, content: Uint8Array): string {
    const id = writeObject(store, type, content);
    packed.set(id, Buffer.concat([packHeader(PACK_TYPES[type], content.length), deflateSync(content)]));
    return id;
  }

  /** A folder that is left empty goes. */
  async function editFolder(id: string | undefined, edits: FileEdit[]): Promise<Map<string, FolderEntry>> {
    const entries = parseFolder(id === undefined ? Buffer.of() : await store.readObject(id));
    const deeper = new Map<string, FileEdit[]>();
    for (const edit of edits) {
      const [name = "", ...names] = edit.names;
      if (names.length > 0) memoize(deeper, name, () => []).push({ ...edit, names });
      else if (edit.content === null) entries.delete(name);
      else entries.set(name, { mode: edit.executable ? "100755" : "100644", id: write("blob", edit.content) });
    }
    for (const [name, inside] of deeper) {
      const old = entries.get(name);
      const isFolder = old?.mode === FOLDER_MODE;
      const inner = await editFolder(isFolder ? old.id : undefined, inside);
      if (inner.size > 0) entries.set(name, { mode: FOLDER_MODE, id: write("tree", formatFolder(inner)) });
      else if (isFolder) entries.delete(name);
    }
    return entries;
  }

  const { parents, base, files, message, at } = commit;
  const edits = files.map((file) => ({ ...file, names: pathBytes(file.path).toString("latin1").split("/") }));
  const tree = write("tree", formatFolder(await editFolder(base && `${base}^{tree}`, edits)));
  const id = write("commit", formatCommit({ tree, parents, message, at }));
  return { id, pack: toPack([...packed.values()]) };
}

/** Gives its ID. */
export function writeObject(store: GitStore, type: keyof typeof PACK_TYPES, content: Uint8Array): string {
  const object = Buffer.concat([Buffer.from(`${type} ${content.length}\0`), content]);
  const id = createHash("sha1").update(object).digest("hex");
  const [folder, draft] = [join(store.dir, "objects", id.slice(0, 2)), join(store.dir, `object-${randomUUID()}`)];
  mkdirSync(folder, { recursive: true });
  writeFileSync(draft, deflateSync(object, { level: 1 }));
  renameSync(draft, join(folder, id.slice(2)));
  return id;
}

export function formatCommit(commit: Pick<NewCommit, "parents" | "message" | "at"> & { tree: string }): Buffer {
  const signature = `${AUTHOR.name} <${AUTHOR.email}> ${Math.floor(commit.at / 1000)} +0000`;
  const lines = [
    `tree ${commit.tree}`,
    ...commit.parents.map((parent) => `parent ${parent}`),
    `author ${signature}`,
    `committer ${signature}`,
    `\n${commit.message.replaceAll("\0", "").trimEnd()}\n`,
  ];
  return Buffer.from(lines.join("\n"));
}

/** The type and four bits of the size, and then seven bits at a time. A byte's top bit says that another follows. */
function packHeader(type: number, size: number): Buffer {
  const bytes = [(type << 4) | (size & 0xf)];
  for (let rest = size >>> 4; rest > 0; rest >>>= 7) bytes.push(rest & 0x7f);
  return Buffer.from(bytes.map((byte, index) => (index < bytes.length - 1 ? byte | 0x80 : byte)));
}

function toPack(objects: Buffer[]): Buffer {
  const header = Buffer.from("PACK\0\0\0\x02\0\0\0\0", "latin1");
  header.writeUInt32BE(objects.length, 8);
  const content = Buffer.concat([header, ...objects]);
  return Buffer.concat([content, createHash("sha1").update(content).digest()]);
}
