import type { TreeEntry } from "../../model/repo.ts";
import { splitFields } from "./paths.ts";
import type { Git } from "./run.ts";
import { kindOf } from "./tree.ts";

/** A side on which the path does not exist is left out. */
export interface PathChange {
  path: string;
  before?: TreeEntry;
  after?: TreeEntry;
}

/** Makes git print each change as two fields, for `parseChange`. It reads no file. */
export const RAW_DIFF = ["--raw", "-z", "--no-abbrev", "--no-renames", "--ignore-submodules=none"];

/** `details` is `:MODE MODE ID ID STATUS`. */
export function parseChange(details: string, path: string): PathChange {
  const [oldMode = "", newMode = "", oldId = "", newId = ""] = details.trimStart().slice(1).split(" ");
  const entry = (mode: string, id: string) => (Number(mode) === 0 ? undefined : { id, kind: kindOf(mode) });
  return { path, before: entry(oldMode, oldId), after: entry(newMode, newId) };
}

export async function diffCommits(git: Git, from: string, to: string): Promise<PathChange[]> {
  const fields = splitFields(await git.bytes(["diff-tree", "-r", ...RAW_DIFF, from, to]));
  return fields.flatMap((field, index) => (index % 2 === 0 ? parseChange(field, fields[index + 1] ?? "") : []));
}

export function listBlobs(changes: PathChange[]): string[] {
  return changes.flatMap(({ before, after }) => blobIds([before, after]));
}

export function blobIds(entries: Iterable<TreeEntry | undefined>): string[] {
  return [...entries].flatMap((entry) => (entry && entry.kind !== "submodule" ? entry.id : []));
}
