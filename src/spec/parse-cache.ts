import { memoizeAsync } from "../lib/memoize.ts";
import type { Finding } from "../model/problem.ts";
import type { Layout } from "./layout.ts";

const MAX_KEPT = 50_000;

/** Wraps a parser so that it runs once for each blob, across trees. `real` is `file` with symlinks followed. */
export function memoizeByBlob<T>(parse: (file: string, bytes: Uint8Array) => T) {
  const parsed = new Map<string, Promise<T>>();
  return async ({ tree }: Layout, file: string, real: string): Promise<T> => {
    if (parsed.size > MAX_KEPT) parsed.clear();
    const key = `${tree.files.get(real)?.id} ${file}`;
    return memoizeAsync(parsed, key, async () => parse(file, await tree.read(real)));
  };
}

/** The same for a file that users write, where a symlink that leads to no file is a finding. */
export function userFile<T extends { findings: Finding[] }>(parse: (file: string, bytes: Uint8Array) => T) {
  const read = memoizeByBlob(parse);
  return async (layout: Layout, file: string): Promise<Partial<T> & { findings: Finding[] }> => {
    const { kind, path } = layout.resolve(file);
    if (kind === "file") return read(layout, file, path);
    const what = "This is a link that leads to no file in the repository.";
    return { findings: [{ at: { file, line: 1 }, what, fix: "Mend the link, or put the file in its place." }] } as T;
  };
}
