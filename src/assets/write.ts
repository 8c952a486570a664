import { randomBytes } from "node:crypto";
import { join, resolve } from "node:path";
import type { Disk } from "../model/disk.ts";
import { Problem } from "../model/problem.ts";
import { computeAssetsUpdate, type SavedAssets, type SaveAssetsRequest } from "./update.ts";

export interface WriteAssetsRequest extends SaveAssetsRequest {
  disk: Disk;
  /** The working tree, as an absolute path. */
  root: string;
}

/** Writes what changed into the working tree, and leaves committing to the user. */
export async function writeAssets(request: WriteAssetsRequest): Promise<SavedAssets> {
  const { disk, root, folder, cluster, assets, secrets } = request;
  await rejectEscapingSymlinks(request);
  const encrypts = cluster.assets.encryptTo.length > 0 && assets.some(({ sensitive }) => sensitive);
  const digestKey = encrypts && !secrets.keyed ? await loadOrCreateLocalKey(disk, root) : undefined;
  const { edits, ...kept } = await computeAssetsUpdate({ ...request, digestKey }, (path) =>
    disk.read(join(root, folder, path)),
  );
  for (const [path, content] of edits) {
    const file = join(root, folder, path);
    await (content === null ? disk.remove(file) : disk.write(file, content));
  }
  return kept;
}

async function rejectEscapingSymlinks({ disk, root, folder }: WriteAssetsRequest): Promise<void> {
  const literal = folder.replace(/[\\*?[\]{}()!+@|]/g, "\\$&");
  const links = (await disk.find(root, [`${literal}/**`])).filter(({ escapes }) => escapes);
  if (links.length === 0) return;
  throw new Problem(
    links.map(({ path }) => ({
      what: `No assets were written, because the symlink ${path} leads out of the repository.`,
      fix: "Remove it, or choose another assets folder.",
    })),
  );
}

/** A random key that stays in this clone's git directory, to detect unchanged secrets without a `hash-key`. */
async function loadOrCreateLocalKey(disk: Disk, root: string): Promise<string | undefined> {
  const text = async (path: string) => new TextDecoder().decode(await disk.read(path)).trim();
  // In a linked work tree, .git is a file that names the git directory.
  const gitDir = resolve(root, /^gitdir: (.+)/.exec(await text(join(root, ".git")))?.[1] ?? ".git");
  if (!(await text(join(gitDir, "HEAD")))) return undefined;
  const folder = join(gitDir, "slipway", "keys");
  const stored = await text(join(folder, "assets"));
  if (stored) return stored;
  const key = randomBytes(32).toString("hex");
  await disk.makeDir(folder);
  await disk.write(join(folder, "assets"), key);
  return key;
}
