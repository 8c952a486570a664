import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import pLimit from "p-limit";
import type { Ledger } from "../model/ledger.ts";
import { withFolderLock } from "./folder-lock.ts";
import { filesToWrite, openSnapshot, type StoredSnapshot } from "./snapshot.ts";

/** The ledger of a repository that has none on its remote: the same files, in `slipway/ledger` of the git directory. */
export function localLedger(gitDir: string): Ledger {
  const home = join(gitDir, "slipway");
  const dir = join(home, "ledger");
  const serially = pLimit(1);
  const withLock = <T>(work: () => T) => serially(() => withFolderLock(join(home, "ledger.lock"), work));

  function writeAtomically(path: string, text: string): void {
    const tempFile = join(home, `draft-${randomUUID()}`);
    fs.writeFileSync(tempFile, text, { flush: true });
    fs.mkdirSync(dirname(path), { recursive: true });
    fs.renameSync(tempFile, path);
  }

  return {
    read: async () =>
      serially.activeCount > 0 || fs.existsSync(dir) ? withLock(() => readSnapshot(dir)) : readSnapshot(dir),
    follow: () => undefined,
    update: (_message, decide) =>
      withLock(() => {
        const snapshot = readSnapshot(dir);
        const { write, result } = decide(snapshot);
        const files = filesToWrite(snapshot, write);
        // Removals come last: a cluster rename that is killed halfway leaves both records, never neither.
        for (const [path, text] of files) if (text !== null) writeAtomically(join(dir, path), text);
        for (const [path, text] of files) if (text === null) fs.rmSync(join(dir, path));
        return result;
      }),
  };
}

function readSnapshot(dir: string): StoredSnapshot {
  const exists = fs.existsSync(dir);
  const names = exists ? fs.readdirSync(dir, { recursive: true, encoding: "utf8" }) : [];
  const paths = names.filter((name) => name.endsWith(".json"));
  const texts = new Map(paths.map((path) => [path, fs.readFileSync(join(dir, path), "utf8")]));
  return openSnapshot({ exists, location: `in ${dir}`, paths, text: (path) => texts.get(path) });
}
