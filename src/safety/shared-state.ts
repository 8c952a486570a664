import type { Digest } from "../lib/digest.ts";
import { memoize } from "../lib/memoize.ts";
import { unlessThrown } from "../lib/unless-thrown.ts";
import type { Cluster } from "../model/cluster.ts";
import { ownsState } from "../model/engine-traits.ts";
import type { LedgerSnapshot } from "../model/ledger.ts";
import { withObjections, type ClusterPlan, type PlannedStage } from "../model/plan.ts";
import type { Finding } from "../model/problem.ts";
import type { Tree } from "../model/repo.ts";
import { desiredStateOf } from "../model/stage-order.ts";
import { readClusters, readPreview } from "../spec/discover.ts";
import { findRecord, KUBERNETES_IDENTITY, listPreviews } from "../state/identity.ts";
import { findDeclaredStateUses, type StateUse } from "./declared-states.ts";

/** Gives a function that blocks each of these plans that shares a state with another cluster or stage. */
export async function checkSharedStates(tree: Tree, plans: ClusterPlan<Digest>[], snapshot: LedgerSnapshot) {
  const { clusters } = await readClusters(tree);
  const names = plans.map(({ cluster }) => cluster);
  const previews = await readPreviews(tree, names);
  const shared = findSharedStates([
    ...(await findDeclaredStateUses(tree, previews)),
    ...stateUses([...clusters, ...previews], plans, snapshot),
    ...stateUsesOfPreviews(snapshot, names),
  ]);
  return (plan: ClusterPlan<Digest>) => withObjections(plan, shared.get(plan.cluster));
}

/** The states that specs share, and those that the ledger has recorded for the tree's other clusters. */
export async function findOtherStateUses(tree: Tree, name: string, snapshot: LedgerSnapshot): Promise<StateUse[]> {
  const { clusters } = await readClusters(tree);
  const others = clusters.filter((cluster) => cluster.name !== name);
  return [
    ...(await findDeclaredStateUses(tree, await readPreviews(tree, [name]))),
    ...stateUses(others, [], snapshot),
    ...stateUsesOfPreviews(snapshot, [name]),
  ];
}

async function readPreviews(tree: Tree, names: string[]): Promise<Cluster[]> {
  return (await Promise.all(names.map((name) => readPreview(tree, name)))).flatMap((preview) => preview ?? []);
}

/** No tree declares other pull requests' previews, so only the ledger knows their states. */
function stateUsesOfPreviews(snapshot: LedgerSnapshot, except: string[]): StateUse[] {
  return listPreviews(snapshot)
    .filter(({ name }) => !except.includes(name))
    .flatMap(({ name, preview, states, identity }) =>
      Object.keys({ ...states, ...identity })
        .filter((stage) => !identity[stage]?.startsWith(KUBERNETES_IDENTITY))
        .map((stage) => ({
          cluster: name,
          file: `${preview.spec}, as ${name}`,
          stage,
          state: stateKey({ stateAt: states?.[stage], identity: identity[stage] }),
        })),
    );
}

/** The states that `clusters` use: as they were just planned, or else as the ledger has them. */
export function stateUses(clusters: Cluster[], plans: ClusterPlan<unknown>[], snapshot: LedgerSnapshot): StateUse[] {
  const planned = new Map(plans.map((plan) => [plan.cluster, plan]));
  return clusters.flatMap((cluster) => {
    // A damaged record stops its own cluster alone.
    const record = unlessThrown(() => findRecord(cluster, snapshot));
    const stages = cluster.stages.filter((stage) => ownsState(stage) && desiredStateOf(cluster, stage) !== "abandoned");
    return stages.map(({ name }) => {
      const stage = planned.get(cluster.name)?.stages.find((one) => one.name === name);
      const recorded = { stateAt: record?.states?.[name], identity: record?.identity[name] };
      const state = stateKey(stage?.kind === "planned" ? stage : recorded);
      return { cluster: cluster.name, file: cluster.file, stage: name, state };
    });
  });
}

/** A lineage counts only where the location is not known: a copy of a state that lies elsewhere is another state. */
export function stateKey({ stateAt, identity }: Pick<PlannedStage, "stateAt" | "identity">): string | undefined {
  return stateAt ?? identity;
}

/** By cluster: each stage that shares its state with another. Applying either would destroy what the other made. */
export function findSharedStates(uses: StateUse[]): Map<string, Finding[]> {
  const byState = new Map<string | undefined, StateUse[]>();
  for (const use of uses.filter(({ state }) => state)) memoize(byState, use.state, () => []).push(use);
  const findings = new Map<string, Finding[]>();
  for (const use of uses) {
    const other = byState.get(use.state)?.find((one) => one !== use);
    if (!other) continue;
    const finding = describeSharedState(use, other);
    const known = memoize(findings, use.cluster, () => []);
    if (known.every(({ what }) => what !== finding.what)) known.push(finding);
  }
  return findings;
}

function describeSharedState(one: StateUse, other: StateUse): Finding {
  return {
    at: { file: one.file },
    what: `Stage ${one.stage} in ${one.file} has the same state as stage ${other.stage} in ${other.file}, so applying either would undo the other.`,
    fix: "Give each its own `workspace`, or its own key in `backendConfig`.",
  };
}
