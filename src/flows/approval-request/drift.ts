import { isIdleChange, isScriptOutput } from "../../model/change.ts";
import type { ClusterRecord, LedgerSnapshot } from "../../model/ledger.ts";
import { changesOf, hasFailed, type ClusterPlan, type PlanData } from "../../model/plan.ts";
import type { Listing } from "../../model/view.ts";
import { UNREADY_NODES } from "../../plan/nodes.ts";
import type { DifferenceCause } from "../../report/cluster-issue.ts";
import { clearDrift } from "../../state/cluster.ts";
import { stateOf } from "../../state/status.ts";
import type { ActionContext } from "../action-context.ts";
import { learnFromCleanPlan } from "../default-branch/learn-inputs.ts";
import type { PendingChanges } from "../default-branch/pending-changes.ts";
import { toPlanWork, type PlanWork, type ResultWithRequest, type WorkResult } from "../work.ts";
import { buildApprovalRequest, isStale } from "./build-request.ts";

/** As far as the ledger knows it matches git, and nothing but an earlier drift holds it up. */
export function mayHaveDrifted(record: ClusterRecord): boolean {
  const state = stateOf(record);
  // A cluster that is gone is planned only to close an issue, which a teardown with `--break-glass` leaves open.
  if (record.retired && record.issue === undefined) return false;
  return state === "converged" || (state === "drifted" && record.parked?.why === "blocked");
}

/** A plan of a cluster that should have no changes, for its cluster issue. */
export async function buildDriftCheck(
  context: ActionContext,
  pending: PendingChanges,
  snapshot: LedgerSnapshot,
): Promise<PlanWork> {
  const { cluster, rules } = pending;
  const reason = { blockers: [], unapproved: [], protection: rules, drift: true };
  const { approvalRequest, job } = await buildApprovalRequest(context, pending, reason, snapshot);
  return { ...toPlanWork(cluster.name, job, rules), approvalRequest };
}

/** Nothing would change. A partial plan does not tell. */
export function isClean({ stages, objections, part }: ClusterPlan<unknown>): boolean {
  return (
    !part &&
    objections.length === 0 &&
    stages.every((stage) => stage.kind === "planned" && stage.changes.every(isIdleChange))
  );
}

export function hasDrifted(plan: ClusterPlan<unknown>): boolean {
  return !hasFailed(plan) && (!isClean(plan) || plan.warnings.some(({ at }) => at?.key === UNREADY_NODES));
}

/** Why a cluster whose files are as they were applied has changes. Only what the engine saw changed outside git is drift. */
export function findDifferenceCause({ plan, view }: PlanData): DifferenceCause {
  const changes = changesOf(plan);
  const localFiles = changes.filter(({ local }) => local).map(({ address }) => `- gone ${address}`);
  const isDrift = ({ count, lines }: Listing) => count > localFiles.filter((line) => lines.includes(line)).length;
  const hasUnreadyNodes = plan.warnings.some(({ at }) => at?.key === UNREADY_NODES);
  if (hasUnreadyNodes || view.stages?.some(({ drift }) => isDrift(drift))) return "drift";
  // A script does not say what its differences come from.
  const real = changes.filter((change) => !isIdleChange(change));
  return real.length > 0 && !real.some(isScriptOutput) ? "input" : "unknown";
}

/** The cluster has no drift, or no longer, so its issue closes. */
export async function recordNoDrift(context: ActionContext, given: ResultWithRequest): Promise<WorkResult> {
  const { result: planned, approvalRequest } = given;
  const result = { ...planned, result: "no-changes" as const };
  const recorded = await context.ledger.update<WorkResult>(`${result.name} has not drifted`, (snapshot) => {
    const record = snapshot.cluster(result.name);
    const cleared = record && !isStale(record, approvalRequest) ? clearDrift(record) : record;
    if (!record || !cleared || cleared === record) return { result: { result, threadRefs: [] } };
    const alsoNotify = record.issue === undefined ? [] : [record.issue];
    return { write: { clusters: [cleared] }, result: { result, threadRefs: [], alsoNotify, closeIssue: record.issue } };
  });
  return learnFromCleanPlan(context, given, recorded);
}
