import { posix } from "node:path";
import type { Cluster } from "../model/cluster.ts";
import { Problem } from "../model/problem.ts";
import { escapeFileName, isSafePath } from "./asset.ts";

export interface FolderOptions {
  firstApplyAt: number;
  /** `assets-dir`, or `SLIPWAY_ASSETS_DIR`: relative to the repository's root. */
  parent?: string;
  /** The cluster's name at its first apply, if it was renamed since. */
  name?: string;
}

/** Where a cluster's assets go, relative to the repository's root. */
export function assetsFolder(cluster: Cluster, { firstApplyAt, parent, name = cluster.name }: FolderOptions): string {
  const stamped = `${escapeFileName(name)}_${timeStamp(firstApplyAt)}`;
  const chosen = cluster.assets.dir ?? posix.join(parent || posix.join(cluster.dir, "assets"), stamped);
  const folder = posix.normalize(chosen).replace(/\/$/, "");
  if (isSafePath(folder) && !/^(?:\.github(?:\/|$)|~\/|[a-z]:[\\/])/i.test(folder)) return folder;
  const inSpec = cluster.assets.dir !== undefined || !parent;
  const setting = inSpec ? "assets.dir" : "assets-dir (or SLIPWAY_ASSETS_DIR)";
  throw new Problem({
    ...(inSpec && { at: { file: cluster.file, key: "assets.dir" } }),
    what: `The assets of ${cluster.name} cannot go to "${chosen}".`,
    fix: `Set ${setting} to a relative path of a folder inside the repository, and outside .git and .github.`,
  });
}

/** In UTC, as in `2026-12-25_04-20-00`. */
export function timeStamp(at: number): string {
  return new Date(at).toISOString().slice(0, 19).replace("T", "_").replaceAll(":", "-");
}
