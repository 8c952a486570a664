import { resultOfError } from "../../apply/converge-cluster.ts";
import { carryOverPins } from "../../gate/coverage/pins.ts";
import { readInputs } from "../../inputs/edits.ts";
import type { Gate } from "../../model/approval.ts";
import type { Cluster } from "../../model/cluster.ts";
import type { LedgerSnapshot } from "../../model/ledger.ts";
import type { PlanRecord } from "../../model/plan.ts";
import type { ClusterResult } from "../../model/result.ts";
import { withClusterRun, type ClusterRun } from "../../plan/cluster-run.ts";
import { twinsAmong } from "../../safety/shared-state.ts";
import { rulesFor } from "../../spec/rules.ts";
import { findRecord, recordedIdentity } from "../../state/identity.ts";
import { newPlanRecord } from "../../state/revisions.ts";
import { planCluster, withObjectionBlockers, type PlanData } from "../cluster/plan-cluster.ts";
import type { CliContext } from "./cli-context.ts";

export interface LocalPlan {
  result: ClusterResult;
  /** Nothing when planning was cut short. */
  record?: PlanRecord;
}

export async function planLocally(
  context: CliContext,
  cluster: Cluster,
  snapshot: LedgerSnapshot,
  { replace, upgrade }: { replace: string[]; upgrade: boolean },
): Promise<LocalPlan> {
  const { host, root } = context;
  try {
    const known = findRecord(cluster, snapshot);
    const pins = upgrade ? {} : carryOverPins(known?.pins ?? {});
    return await withClusterRun(
      { host, cluster, root, phase: "plan", pins, recorded: recordedIdentity(known) },
      (clusterRun) => planHere(context, clusterRun, known?.seq ?? 0, replace),
    );
  } catch (error) {
    return { result: resultOfError(cluster.name, error) };
  }
}

/** Refuses the plans that share a state with each other, or with a cluster that the ledger knows. */
export async function refuseSharedStates(
  { tree }: CliContext,
  plans: LocalPlan[],
  snapshot: LedgerSnapshot,
): Promise<LocalPlan[]> {
  const checked = await twinsAmong(
    tree,
    plans.flatMap(({ record }) => record?.plan ?? []),
    snapshot,
  );
  return plans.map(({ result, record }) => {
    const plan = record && checked(record.plan);
    return record && plan ? { result: withObjectionBlockers(plan, result), record: { ...record, plan } } : { result };
  });
}

export async function planHere(
  { tree, policy, root }: CliContext,
  clusterRun: ClusterRun,
  seq: number,
  replace: string[] = [],
) {
  const { name } = clusterRun.cluster;
  const rules = rulesFor(policy, name, []);
  const { digest: inputs } = await readInputs(tree, name);
  const checks = { commands: rules.checks, root: () => Promise.resolve(root) };
  const { result, planData } = await planCluster(clusterRun, { replace, checks, protection: rules });
  return { result, record: localPlanRecord(planData, inputs, seq) };
}

/** A plan that belongs to no pull request. */
export function localPlanRecord(planData: PlanData, inputs: string, seq: number): PlanRecord {
  return newPlanRecord({ ...planData, inputs, seq, edits: { token: inputs, digest: inputs, head: "", files: [] } });
}

export function protectedOf({ stages }: ClusterResult): string[] {
  return stages.flatMap(({ changes }) => changes.filter((change) => change.protected).map(({ address }) => address));
}

/** What the comment is made from, where nobody approves. */
export function previewGate(plans: LocalPlan[]): Gate {
  const clusters = plans.flatMap(({ result, record }) =>
    record
      ? [{ cluster: result.name, record, approvedBy: [], protected: protectedOf(result), manual: false, blockers: [] }]
      : [],
  );
  return { blockers: [], clusters, lgtm: false };
}
