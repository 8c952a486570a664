import { claimsOf, sharedStates, withObjections, type Claim } from "../gate/identity.ts";
import type { Digest } from "../model/digest.ts";
import type { Books } from "../model/ledger.ts";
import type { ClusterPlan } from "../model/plan.ts";
import type { Tree } from "../model/repo.ts";
import { readClusters } from "../spec/discover.ts";

/** Gives a function that adds an objection to each of these plans that shares a state with another cluster or stage. */
export async function twinsAmong(tree: Tree, plans: ClusterPlan<Digest>[], books: Books) {
  const shared = sharedStates(claimsOf((await readClusters(tree)).clusters, plans, books));
  return (plan: ClusterPlan<Digest>) => withObjections(plan, shared.get(plan.cluster));
}

/** The states that the ledger knows the tree's other clusters to hold. */
export async function othersClaims(tree: Tree, name: string, books: Books): Promise<Claim[]> {
  const { clusters } = await readClusters(tree);
  return claimsOf(
    clusters.filter((cluster) => cluster.name !== name),
    [],
    books,
  );
}
