import { resultOfError } from "../../apply/converge-cluster.ts";
import { basisOf, readInputs } from "../../inputs/read-inputs.ts";
import type { Gate } from "../../model/approval.ts";
import type { Cluster } from "../../model/cluster.ts";
import { INPUT_RULES } from "../../model/inputs.ts";
import type { LedgerSnapshot } from "../../model/ledger.ts";
import type { PlanPart } from "../../model/part.ts";
import type { PlanRecord } from "../../model/plan-record.ts";
import type { PlanData } from "../../model/plan.ts";
import type { RulesInForce } from "../../model/policy.ts";
import type { ClusterResult } from "../../model/result.ts";
import { checkSharedStates } from "../../safety/shared-state.ts";
import { namesOf, rulesInForce } from "../../spec/rules.ts";
import { findRecord } from "../../state/identity.ts";
import { newPlanRecord } from "../../state/revisions.ts";
import { planCheckout } from "../cluster/plan-cluster.ts";
import { buildPlanRequest } from "../cluster/plan-request.ts";
import { withObjectionBlockers } from "../cluster/plan-result.ts";
import type { UpstreamPlans } from "../pull-request/upstream-plans.ts";
import type { CliContext } from "./cli-context.ts";
import { openLocalLinks } from "./links.ts";
import { refuseUnfetchedInputs } from "./unfetched.ts";

export interface LocalPlan {
  result: ClusterResult;
  /** Missing when planning was cut short. */
  record?: PlanRecord;
}

/** The CLI has no pull request, so no rule with `authors` selects it. */
export function localRules({ policy }: CliContext, cluster: Cluster): RulesInForce {
  return rulesInForce(policy, { names: namesOf(cluster), authors: [] });
}

export async function planLocally(
  context: CliContext,
  cluster: Cluster,
  snapshot: LedgerSnapshot,
  { upstream, ...flags }: { replace: string[]; part?: PlanPart; upgrade: boolean; upstream: UpstreamPlans },
): Promise<LocalPlan> {
  const { host, root, tree } = context;
  try {
    await refuseUnfetchedInputs(context, cluster);
    const { observed } = basisOf(cluster, snapshot);
    const { digest: inputs } = await readInputs(tree, cluster.name, { observed });
    const record = findRecord(cluster, snapshot);
    const { request, metadata } = buildPlanRequest({
      cluster,
      inputs,
      record,
      rules: localRules(context, cluster),
      ...flags,
    });
    const links = await openLocalLinks(context, cluster, snapshot, upstream.future);
    const { result, planData } = await planCheckout({ host, cluster, root, links }, request, () =>
      Promise.resolve({ policy: root, source: root }),
    );
    return { result, record: { ...localPlanRecord(planData, inputs, metadata.seq, observed), ...upstream.metadata } };
  } catch (error) {
    return { result: resultOfError(cluster.name, error) };
  }
}

/** Blocks the plans that share a state with each other, or with a cluster that the ledger knows. */
export async function refuseSharedStates(
  { tree }: CliContext,
  plans: LocalPlan[],
  snapshot: LedgerSnapshot,
): Promise<LocalPlan[]> {
  const blockShared = await checkSharedStates(
    tree,
    plans.flatMap(({ record }) => record?.plan ?? []),
    snapshot,
  );
  return plans.map(({ result, record }) => {
    if (!record) return { result };
    const plan = blockShared(record.plan);
    return { result: withObjectionBlockers(plan, result), record: { ...record, plan } };
  });
}

/** A plan that belongs to no pull request. */
export function localPlanRecord(planData: PlanData, inputs: string, seq: number, observed: string[] = []): PlanRecord {
  return newPlanRecord({
    ...planData,
    inputs,
    seq,
    edits: { token: inputs, digest: inputs, head: "", files: [], rules: INPUT_RULES, observed },
  });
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
