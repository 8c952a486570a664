import { memoizeAsync } from "../lib/memoize.ts";
import { assetsPullBranch, LEDGER_BRANCH, requireRoomFor, rulesOut } from "../model/branches.ts";
import type { Cluster } from "../model/cluster.ts";
import { Problem } from "../model/problem.ts";
import type { Repo } from "../model/repo.ts";

/** A run lists them once, however many clusters it has. */
const branchLists = new WeakMap<Repo, Promise<ReadonlyMap<string, string>>>();

/** The branch that a cluster's assets are committed to. */
export function assetsBranch({ assets, file }: Cluster, defaultBranch: string): string {
  const branch = assets.branch ?? defaultBranch;
  const reserved = [LEDGER_BRANCH, assetsPullBranch(defaultBranch)];
  const taken = reserved.find((other) => other === branch || rulesOut(other, branch));
  if (taken === undefined) return branch;
  throw new Problem({
    at: { file, key: "assets.branch" },
    what: `The branch ${branch} would conflict with ${taken}, which Slipway needs.`,
    fix: "Choose another name, such as cluster-assets.",
  });
}

/** Assets that only the apply wrote are lost if they cannot be pushed, so this is found out before an engine runs. */
export async function checkAssetsBranch(repo: Repo, cluster: Cluster, defaultBranch: string): Promise<void> {
  if (cluster.assets.disabled || cluster.state !== "present") return;
  const branch = assetsBranch(cluster, defaultBranch);
  const existing = await memoizeAsync(branchLists, repo, () => repo.branches());
  for (const needed of [branch, assetsPullBranch(branch)]) requireRoomFor(needed, existing.keys());
}
