import type { Digest } from "../lib/digest.ts";
import type { ApprovedPlan } from "../model/approval.ts";
import type { ClusterPlan } from "../model/plan.ts";
import { latestPlan } from "../model/thread.ts";
import type { ReviewContext } from "./approvals.ts";
import { evaluateCluster } from "./gate.ts";

/*
 * A pull request is planned on top of the merged changes that still wait, so its plan holds theirs too. One that needs
 * no review must not stand in for the approval that they lack.
 */

/** The plan that a thread shows for a cluster, if it still lacks something. */
export function findPlanAwaitingReview(cluster: string, context: ReviewContext): ClusterPlan<Digest> | undefined {
  const record = latestPlan(context.thread, cluster);
  return record && evaluateCluster(record, context).blockers.length > 0 ? record.plan : undefined;
}

/** A plan that nobody reviewed, less the objects of the plans that reviewers are being asked about. */
export function withoutAwaitingReview(unreviewed: ApprovedPlan, awaiting: ClusterPlan<Digest>[]): ApprovedPlan {
  const stages = unreviewed.plan.stages.flatMap((stage): ClusterPlan<Digest>["stages"] => {
    const same = awaiting.flatMap((plan) => plan.stages).filter(({ name }) => name === stage.name);
    const asked = new Set(
      same.flatMap((one) => (one.kind === "planned" ? one.changes.map(({ address }) => address) : [])),
    );
    if (stage.kind !== "planned") return asked.size > 0 ? [] : [stage];
    return [{ ...stage, changes: stage.changes.filter(({ address }) => !asked.has(address)) }];
  });
  return { ...unreviewed, plan: { ...unreviewed.plan, stages } };
}
