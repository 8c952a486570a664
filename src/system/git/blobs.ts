// The files of a store whose commits came without them.
import { memoize } from "../../lib/memoize.ts";
import type { Tree } from "../../model/repo.ts";
import { unlessMissingObject } from "./objects.ts";
import type { GitStore } from "./store.ts";
import type { GitTransport } from "./transport.ts";
import { blobIds, listBlobs, type PathChange } from "./tree-diff.ts";
import type { ReadEntry } from "./tree.ts";

/** Above this many, naming the files costs as much as fetching their folders a second time, and packs them worse. */
const MANY_FILES = 5000;

/** Who reads one version of a file in a walk through history goes on to read those around it. */
const VERSIONS_AHEAD = 100;

export interface BlobReader {
  /** Fetches a blob when it is first read. Reads that are made together share a request. */
  read: ReadEntry;
  /** An edit in a stretch of history that this run looks at. */
  noteEdit: (change: PathChange) => void;
}

export function createBlobReader({ readObject }: GitStore, transport: GitTransport): BlobReader {
  const versions = new Map<string, Set<string>>();
  let lastLookup: Promise<Buffer | undefined> | undefined;
  return {
    async read({ id }, path) {
      const content = await (lastLookup = readObject(id).catch(unlessMissingObject));
      if (content) return content;
      // Git answers in order, and the first miss would otherwise have a request to itself.
      await lastLookup.catch(() => undefined);
      const all = [...(versions.get(path) ?? [])];
      const at = all.indexOf(id);
      await transport.fetchContents(at < 0 ? [id] : all.slice(Math.max(0, at - VERSIONS_AHEAD), at + VERSIONS_AHEAD));
      return readObject(id);
    },
    noteEdit(change) {
      if (!change.before || !change.after) return;
      for (const id of listBlobs([change])) memoize(versions, change.path, () => new Set()).add(id);
    },
  };
}

/** Git searches its folders anew for each object that it lacks, so it is quicker to list those that it has. */
async function findMissing({ git }: GitStore, ids: string[]): Promise<string[]> {
  const missing = new Set(ids);
  const all = await git.bytes(["cat-file", "--batch-all-objects", "--unordered", "--batch-check=%(objectname)"]);
  for (let start = 0; start < all.length; start += 41) missing.delete(all.toString("latin1", start, start + 40));
  return [...missing];
}

export async function fetchMissingBlobs(store: GitStore, transport: GitTransport, ids: string[]): Promise<void> {
  const missing = await findMissing(store, ids);
  if (missing.length > 0) await transport.fetchContents(missing);
}

/** `like` is a commit of the remote's that has all or nearly all of these files. */
export async function fetchWholeTree(store: GitStore, transport: GitTransport, tree: Tree, like: string) {
  const missing = await findMissing(store, blobIds(tree.files.values()));
  if (missing.length > Math.max(MANY_FILES, tree.files.size / 2)) {
    await transport.fetchContents([await store.git.text(["rev-parse", `${like}^{tree}`])]);
    await fetchMissingBlobs(store, transport, missing);
  } else if (missing.length > 0) await transport.fetchContents(missing);
}
