import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

/** Paths to contents. `null` deletes. */
export type Files = Record<string, string | Uint8Array | null>;

let root: string | undefined;

/** An empty folder, removed after the test file or when the process exits. Set SLIPWAY_KEEP_TEMP to look inside. */
export function tempDir(): Promise<string> {
  return mkdtemp(join(tempRoot(), "t"));
}

export function tempRoot(): string {
  if (root === undefined) {
    root = realpathSync(mkdtempSync(join(tmpdir(), "slipway-")));
    process.once("exit", removeTempDirs);
  }
  return root;
}

export function removeTempDirs(): void {
  if (root === undefined || process.env.SLIPWAY_KEEP_TEMP) return;
  rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  root = undefined;
}

/** A file that starts with `#!` is made executable. */
export async function writeFiles(dir: string, files: Files): Promise<void> {
  for (const [path, content] of Object.entries(files)) {
    const file = join(dir, path);
    await rm(file, { recursive: true, force: true });
    if (content === null) continue;
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, content, { mode: typeof content === "string" && content.startsWith("#!") ? 0o755 : 0o644 });
  }
}
