import { memoize } from "../lib/memoize.ts";
import type { Cluster, Stage } from "../model/cluster.ts";
import type { LedgerSnapshot } from "../model/ledger.ts";
import type { ClusterPlan, PlannedStage } from "../model/plan.ts";
import type { Finding } from "../model/problem.ts";
import { desiredStateOf } from "../model/stage-order.ts";
import { clusterIdentity, findRecord, KUBERNETES_IDENTITY, type RecordedIdentity } from "../state/identity.ts";
import type { StateUse } from "./declared-states.ts";

const START_ANEW =
  "To start anew, merge `state: abandoned` for the cluster, which destroys nothing, and then take it out again.";

type Seen = Pick<PlannedStage<unknown>, "identity" | "blank" | "stateAt">;

/** A stage whose state or cluster is not the one that the ledger knows must not be applied, whoever approves it. */
export function checkIdentity(
  cluster: Cluster,
  stage: Stage,
  { identity, blank }: Seen,
  known: RecordedIdentity,
): Finding[] {
  const at = { file: cluster.file };
  if (identity?.startsWith(KUBERNETES_IDENTITY)) {
    if ([undefined, identity].includes(clusterIdentity(known))) return [];
    const what = `The kubeconfig leads to another cluster than the one that Slipway knows as ${cluster.name}.`;
    const fix = `Correct \`kubeconfig\`. Slipway follows a replacement only of an object whose role is cluster or control-plane. ${START_ANEW}`;
    return [{ at: { ...at, key: "kubeconfig" }, what, fix }];
  }
  const recorded = Object.hasOwn(known.identity, stage.name) ? known.identity[stage.name] : undefined;
  if (recorded === undefined || stage.engine.kind !== "terraform" || stage.state === "abandoned") return [];
  if (known.gone.includes(stage.name)) return [];
  const fix = `Check the backend, its key and the workspace, or restore the state. ${START_ANEW}`;
  if (blank && !known.emptied.includes(stage.name)) {
    return [
      {
        at,
        what: `The state of stage ${stage.name} is suddenly empty, although Slipway knows that it managed objects.`,
        fix,
      },
    ];
  }
  if (!identity || !recorded || identity === recorded) return [];
  return [
    { at, what: `The state of stage ${stage.name} is another's: its lineage is not the one that Slipway knows.`, fix },
  ];
}

/** What a plan of the whole stage says that the ledger should know from now on. */
export function identityToRecord({ identity, blank }: Seen, stage: Stage): string | undefined {
  if (stage.state !== "present") return undefined;
  if (stage.engine.kind !== "terraform") return identity;
  return blank ? undefined : (identity ?? "");
}

/** The states that `clusters` hold: as they were just planned, or else as the ledger knows them. */
export function stateUses(clusters: Cluster[], plans: ClusterPlan<unknown>[], snapshot: LedgerSnapshot): StateUse[] {
  const planned = new Map(plans.map((plan) => [plan.cluster, plan]));
  return clusters.flatMap((cluster) => {
    const record = readable(() => findRecord(cluster, snapshot));
    const held = cluster.stages.filter(
      (stage) => stage.engine.kind === "terraform" && desiredStateOf(cluster, stage) !== "abandoned",
    );
    return held.map(({ name }) => {
      const stage = planned.get(cluster.name)?.stages.find((one) => one.name === name);
      const state = stateKey(
        stage?.kind === "planned" ? stage : { stateAt: record?.states?.[name], identity: record?.identity[name] },
      );
      return { cluster: cluster.name, file: cluster.file, stage: name, state };
    });
  });
}

/** A damaged record stops its own cluster alone. */
function readable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** By cluster: each stage that shares its state with another. Applying either would destroy what the other made. */
export function findSharedStates(claims: StateUse[]): Map<string, Finding[]> {
  const holders = new Map<string | undefined, StateUse[]>();
  for (const claim of claims.filter(({ state }) => state)) memoize(holders, claim.state, () => []).push(claim);
  const findings = new Map<string, Finding[]>();
  for (const claim of claims) {
    const other = holders.get(claim.state)?.find((one) => one !== claim);
    const finding = other && sharedState(claim, other);
    const known = finding && memoize(findings, claim.cluster, () => []);
    if (finding && known?.every(({ what }) => what !== finding.what)) known.push(finding);
  }
  return findings;
}

/** A lineage counts only where the place is not known: a copy of a state that lies elsewhere is another state. */
export function stateKey({ stateAt, identity }: Pick<Seen, "stateAt" | "identity">): string | undefined {
  return stateAt ?? identity;
}

function sharedState(one: StateUse, other: StateUse): Finding {
  return {
    at: { file: one.file },
    what: `Stage ${one.stage} in ${one.file} has the same state as stage ${other.stage} in ${other.file}, so applying either would undo the other.`,
    fix: "Give each its own `workspace`, or its own key in `backendConfig`.",
  };
}

export function withObjections<L>(plan: ClusterPlan<L>, objections: Finding[] = []): ClusterPlan<L> {
  return objections.length === 0
    ? plan
    : {
        ...plan,
        objections: [
          ...plan.objections,
          ...objections.filter(({ what }) => plan.objections.every((one) => one.what !== what)),
        ],
      };
}
