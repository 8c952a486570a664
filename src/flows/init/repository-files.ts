import { decodeText } from "../../lib/text.ts";
import type { Layout } from "../../spec/layout.ts";
import { inDefaultAssets } from "../../spec/paths.ts";

const VENDORED = /(?:^|\/)(?:\.terraform|\.terragrunt-cache|\.terragrunt-stack|node_modules|vendor)\//;
const SAMPLES = /(?:^|\/)_?(?:examples?|samples?|tests?\/fixtures|fixtures|testdata|templates?|skeleton)(?:\/|$)/;

/** The repository's own files, sorted: none that was downloaded or generated. */
export function listOwnFiles({ tree }: Layout): string[] {
  return [...tree.files.keys()].filter((path) => !VENDORED.test(path) && !inDefaultAssets(path)).sort();
}

export function isSample(path: string): boolean {
  return SAMPLES.test(path);
}

export interface TextFile {
  path: string;
  /** With symlinks followed. */
  realPath: string;
  text: string;
}

export function readTextFiles(layout: Layout, paths: string[]): Promise<TextFile[]> {
  const files = paths.map((path) => ({ path, real: layout.resolve(path) })).filter(({ real }) => real.kind === "file");
  return Promise.all(
    files.map(async ({ path, real }) => ({
      path,
      realPath: real.path,
      text: decodeText(await layout.tree.read(real.path)),
    })),
  );
}
