import type { ClusterRecord, LedgerSnapshot } from "../../model/ledger.ts";
import { hasFailed, type ClusterPlan } from "../../model/plan.ts";
import type { ActionContext } from "../action-context.ts";
import { UNREADY_NODES } from "../cluster/plan-cluster.ts";
import { threadRefsOf, type PendingChanges } from "../default-branch/pending-changes.ts";
import type { ResultWithRequest, Work, WorkResult } from "../work.ts";
import { buildApprovalRequest, isStale } from "./build-request.ts";

/** It matches git as far as the ledger knows, and nothing but an earlier drift holds it up. */
export function mayHaveDrifted({ lock, parked, drifted, retired, needsUnlock }: ClusterRecord): boolean {
  return !lock && !retired && !needsUnlock && (!parked || (drifted === true && parked.why === "blocked"));
}

/** A plan of a cluster that should have no changes, for its cluster issue. */
export async function driftWork(
  context: ActionContext,
  survey: PendingChanges,
  snapshot: LedgerSnapshot,
): Promise<Work> {
  const { cluster, rules, issue } = survey;
  const unapproved = threadRefsOf(survey).map(({ number }) => number);
  const { approvalRequest, job } = await buildApprovalRequest(
    context,
    survey,
    { blockers: [], unapproved, protection: rules },
    snapshot,
  );
  const target = approvalRequest.targets.find(({ threadRef }) => threadRef?.kind === "issue") ?? {
    authors: [],
    edits: issue.edits,
  };
  return {
    cluster: cluster.name,
    phase: "plan",
    environment: rules.planEnvironment,
    wave: 0,
    job: { ...job, checks: rules.checks, nodes: true },
    approvalRequest: {
      ...approvalRequest,
      metadata: { ...approvalRequest.metadata, checks: rules.checks },
      targets: [target],
      drift: true,
    },
  };
}

/**
 * Nothing would change. Volatile differences do not count, nor do files that every fresh checkout lacks.
 */
export function isClean({ stages, objections }: ClusterPlan<unknown>): boolean {
  const idle = stages.every(
    (stage) =>
      stage.kind === "planned" &&
      stage.changes.every(({ volatile, local }) => volatile !== undefined || local === true),
  );
  return idle && objections.length === 0;
}

export function hasDrifted(plan: ClusterPlan<unknown>): boolean {
  return !hasFailed(plan) && (!isClean(plan) || plan.warnings.some(({ at }) => at?.key === UNREADY_NODES));
}

/** The drift is gone by other means, so its issue closes. */
export function clearDrift(context: ActionContext, done: ResultWithRequest): Promise<WorkResult> {
  const result = { ...done.result, result: "no-changes" as const };
  return context.ledger.update<WorkResult>(`${result.name} has not drifted`, (snapshot) => {
    const record = snapshot.cluster(result.name);
    if (!record?.drifted || isStale(record, done.approvalRequest)) return { result: { result, threadRefs: [] } };
    const cleared = { ...record, drifted: undefined, parked: undefined, issue: undefined, threads: [] };
    const also = record.issue === undefined ? [] : [record.issue];
    return {
      write: { clusters: [cleared] },
      result: { result, threadRefs: [], alsoNotify: also, closeIssue: record.issue },
    };
  });
}
