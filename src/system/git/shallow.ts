// The store's file `shallow`. Every commit in the store has all its trees, and either all its parents or a line there.
import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { findAbsent, readParents, type GitStore } from "./store.ts";

export function readShallow({ dir }: GitStore): string[] {
  const file = join(dir, "shallow");
  return existsSync(file) ? readFileSync(file, "utf8").split("\n").filter(Boolean) : [];
}

function writeShallow({ dir }: GitStore, commits: string[]): void {
  const draft = join(dir, `shallow-${randomUUID()}`);
  writeFileSync(draft, [...new Set(commits)].map((commit) => `${commit}\n`).join(""));
  renameSync(draft, join(dir, "shallow"));
}

/** Called before the commits arrive. One that is there already keeps its parents, which a walk may rely on. */
export async function markShallow(store: GitStore, commits: string[]): Promise<void> {
  const coming = await findAbsent(store, commits);
  if (coming.length > 0) writeShallow(store, [...readShallow(store), ...coming]);
}

/** Joins commits to the parents that have arrived since. */
export async function pruneShallow(store: GitStore): Promise<void> {
  const joined = new Set<string>();
  await Promise.all(
    readShallow(store).map(async (commit) => {
      const parents = await readParents(store, commit);
      if (parents && (await findAbsent(store, parents)).length === 0) joined.add(commit);
    }),
  );
  if (joined.size > 0)
    writeShallow(
      store,
      readShallow(store).filter((commit) => !joined.has(commit)),
    );
}

/** For the server. A fetch that failed may have marked a commit that never came. */
export async function listShallow(store: GitStore): Promise<string[]> {
  const marked = readShallow(store);
  const absent = new Set(await findAbsent(store, marked));
  return marked.filter((commit) => !absent.has(commit));
}
