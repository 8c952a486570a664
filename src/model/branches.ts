import { Problem } from "./problem.ts";

export const LEDGER_BRANCH = "slipway/ledger";

/** Git keeps branches like files, so it cannot have both `a` and `a/b`. */
export function rulesOut(one: string, other: string): boolean {
  return one.startsWith(`${other}/`) || other.startsWith(`${one}/`);
}

/** Throws if one of the `existing` branches keeps `branch` from being created. */
export function requireRoomFor(branch: string, existing: Iterable<string>): void {
  const obstacles = [...existing].filter((other) => rulesOut(branch, other));
  const [first] = obstacles;
  if (first === undefined) return;
  const more = obstacles.length > 1 ? ` and the ${obstacles.length - 1} more below ${branch}/` : "";
  throw new Problem({
    what: `Slipway needs the branch ${branch}, and git cannot have it beside the branch "${first}".`,
    fix: `Rename or delete the branch "${first}"${more}${isSlipways(branch) ? "" : ", or choose another assets.branch"}.`,
  });
}

/** The head of the one pull request that brings all clusters' assets to the protected branch `base`. */
export function assetsPullBranch(base: string): string {
  return `slipway/pending-assets/${base}`;
}

/** Keeps the commits that a preview's teardown will run. */
export function previewBranch(preview: string): string {
  return `slipway/previews/${preview}`;
}

/** The first release opened a pull request for each cluster, from this branch. */
export function formerAssetsPullBranch(cluster: string): string {
  return `slipway/assets-${cluster.replace(/[^\p{L}\p{N}_-]/gu, (char) => `%${char.charCodeAt(0).toString(16)}`)}`;
}

function isSlipways(branch: string): boolean {
  return (
    branch === LEDGER_BRANCH || [assetsPullBranch(""), previewBranch("")].some((start) => branch.startsWith(start))
  );
}
