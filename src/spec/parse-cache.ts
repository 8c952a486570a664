import { memoizeAsync } from "../lib/memoize.ts";
import type { Finding } from "../model/problem.ts";
import type { Layout } from "./layout.ts";

const MAX_CACHE_ENTRIES = 50_000;

/** Wraps a parser so that it runs once for each git blob, across trees. `realPath` is `file` with symlinks followed. */
export function memoizeByBlob<T>(parse: (file: string, bytes: Uint8Array) => T) {
  const parsed = new Map<string, Promise<T>>();
  return async ({ tree }: Layout, file: string, realPath: string): Promise<T> => {
    if (parsed.size > MAX_CACHE_ENTRIES) parsed.clear();
    const key = `${tree.files.get(realPath)?.id} ${file}`;
    return memoizeAsync(parsed, key, async () => parse(file, await tree.read(realPath)));
  };
}

/** `memoizeByBlob` for a spec, policy or owners file. A symlink that does not resolve to a file is a finding. */
export function createConfigReader<T extends { findings: Finding[] }>(parse: (file: string, bytes: Uint8Array) => T) {
  const read = memoizeByBlob(parse);
  return async (layout: Layout, file: string): Promise<Partial<T> & { findings: Finding[] }> => {
    const { kind, path } = layout.resolve(file);
    if (kind === "file") return read(layout, file, path);
    const what = "This is a link that leads to no file in the repository.";
    return { findings: [{ at: { file, line: 1 }, what, fix: "Fix the link, or replace it with the file." }] } as T;
  };
}
