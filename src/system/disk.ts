import { mkdir, readdir, readFile, readlink, realpath, rm, stat, writeFile } from "node:fs/promises";
import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import type { Disk, FoundFile } from "../model/disk.ts";
import { compileGlob } from "../model/glob.ts";

const SKIPPED_FOLDERS = new Set([".git", ".terraform"]);
const NO_SUCH_FILE = new Set(["ENOENT", "ENOTDIR", "EISDIR", "ELOOP"]);

export const systemDisk: Disk = {
  read: (path) => unlessMissing(readFile(path)),
  async write(path, content) {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, content);
  },
  async makeDir(path) {
    await mkdir(path, { recursive: true, mode: 0o700 });
  },
  remove: (path) => rm(path, { recursive: true, force: true, maxRetries: 3 }),
  find,
};

/** `undefined` when there is no such file. Any other failure still throws. */
export async function unlessMissing<T>(operation: Promise<T>): Promise<T | undefined> {
  try {
    return await operation;
  } catch (error) {
    if (NO_SUCH_FILE.has((error as NodeJS.ErrnoException).code ?? "")) return undefined;
    throw error;
  }
}

/** A symlink that points outside `root` is reported and not followed, so one to a folder is a single result. */
async function find(root: string, globs: string[]): Promise<FoundFile[]> {
  const realRoot = await unlessMissing(realpath(root));
  if (realRoot === undefined || globs.length === 0) return [];
  const matchers = globs.map(compileGlob);
  const matches = (path: string) => matchers.some((matcher) => matcher(path));
  const filters = globs.map(folderFilter);
  const mayHoldMatch = (folder: string) => filters.some((filter) => filter(folder.split("/")));
  const found: FoundFile[] = [];

  const walk = async (dir: string, prefix: string, ancestors: string[]): Promise<void> => {
    for (const entry of await readdir(dir, { withFileTypes: true })) {
      const path = prefix + entry.name;
      if (SKIPPED_FOLDERS.has(entry.name) || !(matches(path) || mayHoldMatch(path))) continue;
      const real = entry.isSymbolicLink() ? await resolveSymlink(join(dir, entry.name)) : join(dir, entry.name);
      const stats = await unlessMissing(stat(real));
      if (isOutside(realRoot, real)) {
        if (matches(path) || !stats?.isFile()) found.push({ path, size: 0, escapes: true });
      } else if (stats?.isDirectory()) {
        if (mayHoldMatch(path) && !ancestors.includes(real)) await walk(real, `${path}/`, [...ancestors, real]);
      } else if (stats?.isFile() && matches(path)) {
        found.push({ path, size: stats.size, escapes: false });
      }
    }
  };
  await walk(realRoot, "", [realRoot]);
  return found.sort((a, b) => (a.path < b.path ? -1 : 1));
}

async function resolveSymlink(link: string): Promise<string> {
  return (await unlessMissing(realpath(link))) ?? resolve(dirname(link), await readlink(link));
}

/** `.git` counts as outside: it is not part of the repository's content. */
function isOutside(realRoot: string, path: string): boolean {
  const fromRoot = relative(realRoot, path);
  return isAbsolute(fromRoot) || fromRoot.split(sep).some((part) => part === ".." || part === ".git");
}

/** Tells whether the glob can match anything inside a folder, so that the others are not walked. */
function folderFilter(glob: string): (folder: string[]) => boolean {
  const parts = glob.replace(/^\.\//, "").split("/");
  const firstUnbounded = parts.findIndex((part) => part.includes("**") || /[{(][^})]*$/.test(part));
  const fixed = parts.slice(0, firstUnbounded < 0 ? -1 : firstUnbounded).map((part) => compileGlob(part || "/"));
  return (folder) => folder.every((name, depth) => fixed[depth]?.(name) ?? firstUnbounded >= 0);
}
