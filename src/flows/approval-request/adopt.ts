import { readInputs } from "../../inputs/read-inputs.ts";
import type { ClusterPlan, StagePlan } from "../../model/plan.ts";
import { stagesInOrder } from "../../model/stage-order.ts";
import { catchUp, converge, newClusterRecord } from "../../state/cluster.ts";
import { recordStage } from "../../state/stages.ts";
import { findEndedChanges, settleUpstream } from "../../state/upstream.ts";
import type { ActionContext } from "../action-context.ts";
import { learnFromCleanPlan } from "../default-branch/learn-inputs.ts";
import type { ResultWithRequest, WorkResult } from "../work.ts";
import { isStale } from "./build-request.ts";
import { isClean } from "./drift.ts";

export function matchesAlready(plan: ClusterPlan<unknown>): boolean {
  const isInPlace = (stage: StagePlan<unknown>) =>
    stage.kind === "planned" && stage.outputs.length === 0 && !(stage.blank && stage.changes.length > 0);
  return isClean(plan) && plan.stages.every(isInPlace);
}

/** A cluster that Slipway has never applied, or of which only the outputs that it reads have changed, and that already matches, is recorded as converged. */
export async function adoptCluster(context: ActionContext, given: ResultWithRequest): Promise<WorkResult | undefined> {
  const { repo, ledger, host } = context;
  const { approvalRequest, result, planData } = given;
  const { name } = result;
  const { tip, metadata, threadRefs } = approvalRequest;
  const { cluster } = await readInputs(await repo.tree(tip), name);
  if (!cluster) return undefined;
  const convergence = { commit: tip, inputs: metadata.inputs, at: host.clock.now() };
  const adopted = await ledger.update<WorkResult | undefined>(`Record ${name} as it is`, (snapshot) => {
    const known = snapshot.cluster(name) ?? newClusterRecord(name);
    if (isStale(known, approvalRequest)) return { result: undefined };
    const withStages = stagesInOrder(cluster).reduce(
      (record, stage) => {
        const planned = planData?.plan.stages.find((one) => one.name === stage.name);
        return planned?.kind === "planned" ? recordStage(record, stage, planned) : record;
      },
      settleUpstream(known, findEndedChanges(known, snapshot)),
    );
    return {
      write: { clusters: [catchUp(converge(withStages, cluster, convergence), tip)] },
      result: { result: { ...result, result: "no-changes" }, threadRefs, closeIssue: known.issue },
    };
  });
  return adopted && learnFromCleanPlan(context, given, adopted);
}
