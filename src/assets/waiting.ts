import { pathsBetween, type Repo, type Tree } from "../model/repo.ts";
import { readClusters } from "../spec/discover.ts";
import { inDefaultAssets, isWithin } from "../spec/paths.ts";

/** What the branch of an assets pull request has yet to bring to its base. */
export interface WaitingEdits {
  paths: string[];
  /** The base has changed a file that the branch changed too. */
  conflicts: boolean;
}

/**
 * A squash or a rebase leaves no trace of the merge, and the branch is used again. So an edit no longer waits once the
 * base has touched its file: it was merged, and perhaps changed or deleted since.
 */
export async function findWaitingEdits(repo: Repo, tip: string, pullTip: string | undefined): Promise<WaitingEdits> {
  const fork = pullTip && (await repo.mergeBase(tip, pullTip));
  if (!pullTip || !fork) return { paths: [], conflicts: false };
  const [atFork, base, side] = await Promise.all([repo.tree(fork), repo.tree(tip), repo.tree(pullTip)]);
  const differing = new Set(pathsBetween(base, side));
  const edited = pathsBetween(atFork, side).filter((path) => differing.has(path));
  if (edited.length === 0) return { paths: [], conflicts: false };
  const touched = new Set((await repo.history({ since: fork, tip })).flatMap(({ paths }) => paths));
  if (!edited.some((path) => touched.has(path))) return { paths: edited, conflicts: false };

  // The branch's last commit may have been pushed just as the one before it was merged.
  const [last] = await repo.history({ tip: pullTip, limit: 1 });
  const previous = await repo.tree(last?.parents[0] ?? fork);
  const isAsBefore = (path: string) =>
    base.files.has(path) && base.files.get(path)?.id === previous.files.get(path)?.id;
  return { paths: edited.filter((path) => !touched.has(path) || isAsBefore(path)), conflicts: true };
}

/** Those of `paths` in `proposed` that are not plain files of an assets folder. `specs` holds the specs that name the folders. */
export async function findNonAssets(paths: string[], proposed: Tree, specs: Tree): Promise<string[]> {
  const dirs = (await readClusters(specs)).clusters.flatMap(({ assets }) => assets.dir ?? []);
  const isAsset = (path: string) =>
    (inDefaultAssets(path) || dirs.some((dir) => isWithin(path, dir))) &&
    !isWithin(path, ".github") &&
    ["file", "executable", undefined].includes(proposed.files.get(path)?.kind);
  return paths.filter((path) => !isAsset(path));
}
