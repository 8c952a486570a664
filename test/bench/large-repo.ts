// A repository of 100,000 files and 20,000 commits. It is built once, and kept beside the tools.
import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { cacheDir } from "../../scripts/tools/groups.js";
import { withLock } from "../../scripts/tools/lock.js";
import { importedCommit } from "../support/fast-import.ts";
import { git, GIT_ENV } from "../support/git.ts";

const FILES = 100_000;
const COMMITS = 20_000;

/** Twenty to a folder. Each packs to about a kilobyte. */
const pathOf = (file) => `services/s${file % 100}/package${Math.floor(file / 100) % 50}/file${file}.txt`;
const textOf = (seed) => createHash("shake256", { outputLength: 900 }).update(seed).digest("base64");

function* script() {
  const ref = "refs/heads/main";
  const all = Array.from({ length: FILES }, (_, file) => [pathOf(file), textOf(`${file}`)]);
  yield importedCommit({ ref, mark: 1, files: Object.fromEntries(all) });
  for (let mark = 2; mark <= COMMITS; mark++)
    yield importedCommit({ ref, mark, files: { [pathOf((mark * 7919) % FILES)]: textOf(`edit ${mark}`) } });
}

async function build(dir) {
  rmSync(dir, { recursive: true, force: true });
  mkdirSync(dir, { recursive: true });
  git(dir, ["init", "--quiet", "--bare", "--template=", "--initial-branch=main"]);
  const child = spawn("git", ["fast-import", "--quiet"], {
    cwd: dir,
    env: GIT_ENV,
    stdio: ["pipe", "ignore", "inherit"],
  });
  await Promise.all([pipeline(script, child.stdin), once(child, "close")]);
  // With bitmaps, as on GitHub.
  git(dir, ["repack", "-a", "-d", "-b", "-q"]);
}

/** Makes it the history of the stand-in's default branch. */
export async function useLargeRepo(github) {
  const dir = join(cacheDir, "large-repo-1.git");
  await withLock(`${dir}.lock`, async () => {
    if (existsSync(dir)) return;
    await build(`${dir}.partial`);
    renameSync(`${dir}.partial`, dir);
  });
  writeFileSync(join(github.dir, "objects/info/alternates"), `${join(dir, "objects")}\n`);
  github.git("update-ref", "refs/heads/main", git(dir, ["rev-parse", "main"]));
}
