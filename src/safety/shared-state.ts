import type { Digest } from "../lib/digest.ts";
import type { LedgerSnapshot } from "../model/ledger.ts";
import type { ClusterPlan } from "../model/plan.ts";
import type { Tree } from "../model/repo.ts";
import { readClusters } from "../spec/discover.ts";
import { findDeclaredStateUses, type StateUse } from "./declared-states.ts";
import { findSharedStates, stateUses, withObjections } from "./identity.ts";

/** Gives a function that adds an objection to each of these plans that shares a state with another cluster or stage. */
export async function twinsAmong(tree: Tree, plans: ClusterPlan<Digest>[], snapshot: LedgerSnapshot) {
  const { clusters } = await readClusters(tree);
  const shared = findSharedStates([...(await findDeclaredStateUses(tree)), ...stateUses(clusters, plans, snapshot)]);
  return (plan: ClusterPlan<Digest>) => withObjections(plan, shared.get(plan.cluster));
}

/** The states that specs share, and those that the ledger knows the tree's other clusters to hold. */
export async function othersClaims(tree: Tree, name: string, snapshot: LedgerSnapshot): Promise<StateUse[]> {
  const { clusters } = await readClusters(tree);
  const others = clusters.filter((cluster) => cluster.name !== name);
  return [...(await findDeclaredStateUses(tree)), ...stateUses(others, [], snapshot)];
}
