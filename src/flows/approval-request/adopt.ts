import { readInputs } from "../../inputs/edits.ts";
import { newClusterRecord, type ClusterRecord } from "../../model/ledger.ts";
import type { ClusterPlan } from "../../model/plan.ts";
import { stagesInOrder } from "../../model/stage-order.ts";
import { recordStage, settled } from "../../state/stages.ts";
import type { ActionContext } from "../action-context.ts";
import type { ResultWithRequest, WorkResult } from "../work.ts";
import { isStale } from "./build-request.ts";
import { isClean } from "./drift.ts";

export function matchesAlready(plan: ClusterPlan<unknown>): boolean {
  return (
    isClean(plan) &&
    plan.stages.every(
      (stage) => stage.kind === "planned" && stage.outputs.length === 0 && !(stage.blank && stage.changes.length > 0),
    )
  );
}

/** A cluster that Slipway has never applied, and that already matches, is recorded as it is. */
export async function adoptCluster(
  context: ActionContext,
  { approvalRequest, result, planData }: ResultWithRequest,
): Promise<WorkResult | undefined> {
  const { name } = result;
  const { cluster } = await readInputs(await context.repo.tree(approvalRequest.tip), name);
  if (!cluster) return undefined;
  const state = { commit: approvalRequest.tip, inputs: approvalRequest.metadata.inputs, at: context.host.clock.now() };
  return context.ledger.update<WorkResult | undefined>(`Record ${name} as it is`, (snapshot) => {
    const known = snapshot.cluster(name) ?? newClusterRecord(name);
    if (isStale(known, approvalRequest)) return { result: undefined };
    const record = stagesInOrder(cluster).reduce((so: ClusterRecord, stage) => {
      const planned = planData?.plan.stages.find((one) => one.name === stage.name);
      return planned?.kind === "planned" ? recordStage(so, stage, planned) : so;
    }, known);
    return {
      write: { clusters: [{ ...settled(record, cluster, state), since: approvalRequest.tip, issue: undefined }] },
      result: {
        result: { ...result, result: "no-changes" },
        threadRefs: approvalRequest.threadRefs,
        closeIssue: known.issue,
      },
    };
  });
}
