import { appendFileSync, lstatSync, lutimesSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { unlessThrown } from "../../lib/unless-thrown.ts";
import type { TakeReads, Tree } from "../../model/repo.ts";
import { pathBytes } from "./paths.ts";

/** A file system's clock moves in ticks of up to 10 ms. */
const PROBE_WAITS_MS = [0, 2, 4, 8, 16, 32];

/**
 * In a fresh checkout, a file whose access time is later than its modification time was read. That holds under
 * `relatime`, which is Linux's default. Nothing where it does not, as under `noatime`.
 */
export async function watchReads(dir: string, tree: Tree): Promise<TakeReads | undefined> {
  const checkedOutAt = await probeAccessTimes(join(dir, ".git", "access-probe"));
  if (checkedOutAt === undefined) return undefined;
  // Setting an access time back changes the inode, which git must not take for an edit.
  appendFileSync(join(dir, ".git", "config"), "[core]\n\ttrustctime = false\n\tcheckStat = minimal\n");
  // `git status` reads the files that are no older than the index. All of them is noticed; a random few would be learnt.
  const ageIndex = () => unlessThrown(() => lutimesSync(join(dir, ".git", "index"), 1, 1));
  ageIndex();

  const takeRead = (path: string) => {
    const onDisk = pathBytes(join(dir, path));
    const { atimeMs, mtimeMs } = lstatSync(onDisk);
    // A file that a step wrote no longer holds what git has.
    if (atimeMs <= mtimeMs || mtimeMs > checkedOutAt) return false;
    lutimesSync(onDisk, 1, mtimeMs / 1000);
    return true;
  };
  const paths = [...tree.files].flatMap(([path, { kind }]) => (kind === "submodule" ? [] : path));
  return () => {
    ageIndex();
    // A step may have removed a file.
    return Promise.resolve(paths.filter((path) => unlessThrown(() => takeRead(path))));
  };
}

/** The time at which the probe was written, once a read of it is seen to be later. */
async function probeAccessTimes(file: string): Promise<number | undefined> {
  writeFileSync(file, "probe");
  for (const waitMs of PROBE_WAITS_MS) {
    if (waitMs > 0) await sleep(waitMs);
    readFileSync(file);
    const { atimeMs, mtimeMs } = statSync(file);
    if (atimeMs > mtimeMs) return mtimeMs;
  }
  return undefined;
}
