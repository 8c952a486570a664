import { claimsOf, sharedStates, withObjections, type Claim } from "../gate/identity.ts";
import type { Digest } from "../model/digest.ts";
import type { Books } from "../model/ledger.ts";
import type { ClusterPlan } from "../model/plan.ts";
import type { Tree } from "../model/repo.ts";
import { speltClaims } from "../plan/spelt-states.ts";
import { readClusters } from "../spec/discover.ts";

/** Gives a function that adds an objection to each of these plans that shares a state with another cluster or stage. */
export async function twinsAmong(tree: Tree, plans: ClusterPlan<Digest>[], books: Books) {
  const { clusters } = await readClusters(tree);
  const shared = sharedStates([...(await speltClaims(tree)), ...claimsOf(clusters, plans, books)]);
  return (plan: ClusterPlan<Digest>) => withObjections(plan, shared.get(plan.cluster));
}

/** The states that specs share, and those that the ledger knows the tree's other clusters to hold. */
export async function othersClaims(tree: Tree, name: string, books: Books): Promise<Claim[]> {
  const { clusters } = await readClusters(tree);
  const others = clusters.filter((cluster) => cluster.name !== name);
  return [...(await speltClaims(tree)), ...claimsOf(others, [], books)];
}
