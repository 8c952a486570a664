import type { ThreadAuthorization } from "../../gate/authorize-apply.ts";
import { canonical } from "../../lib/digest.ts";
import { distinctBy } from "../../lib/distinct.ts";
import type { Blocker } from "../../model/approval.ts";
import { isTeardown } from "../../model/cluster.ts";
import type { ClusterRecord, LedgerSnapshot } from "../../model/ledger.ts";
import type { RulesInForce } from "../../model/policy.ts";
import { reservationKey } from "../../model/reservation.ts";
import { findPartRequest, latestPlan, planRequestFor, type ThreadRecord } from "../../model/thread.ts";
import { isConverged, readResumeCounts } from "../../state/status.ts";
import type { ActionContext } from "../action-context.ts";
import { buildPlanRequest } from "../cluster/plan-request.ts";
import { approvingThreadsOf, threadRefsOf, type PendingChanges } from "../default-branch/pending-changes.ts";
import { findUpstreamOfRequest } from "../default-branch/upstream-changes.ts";
import { fetchRules, isSureOfReview } from "../fetch-policy.ts";
import { threadRecord } from "../threads/review-context.ts";
import { numbersOf, type ApprovalRequest, type ApprovalTarget, type PlanJob } from "../work.ts";
import { findReplacementIssue, findReplacementsLeft } from "./replacements-left.ts";

/** Whether somebody must see a new plan before the blocker can be lifted. */
const NEEDS_NEW_PLAN: Record<Blocker["kind"], boolean> = {
  "bad-files": true,
  conflict: true,
  "needs-ok-to-test": true,
  "not-planned": true,
  "plan-failed": true,
  objection: true,
  "needs-approval": true,
  "needs-allow-destroy": true,
  "needs-allow-skew": true,
  "team-unreadable": true,
  "not-covered": true,
  "rule-unmatched": true,
  "pins-changed": true,
  "key-mismatch": true,
  "direct-push": true,
  "history-rewritten": true,
  "no-record": true,
  "partly-applied": true,
  "upstream-changed": true,
  "unmerged-changes": true,
  "teardown-stopped": true,
  "inputs-changed": true,
  "not-confirmed": true,
  elsewhere: true,
  held: false,
  "not-applied": false,
  reserved: false,
  "reservation-ended": false,
  "needs-apply": false,
  "needs-lgtm": false,
  "needs-unlock": false,
  "waits-for": false,
};

export function needsNewPlan(blockers: Blocker[]): boolean {
  return blockers.some(({ kind }) => NEEDS_NEW_PLAN[kind]);
}

/** Something was applied since the request was planned, here or upstream, or is being applied, or the cluster was renamed. */
export function isStale(record: ClusterRecord, request: ApprovalRequest): boolean {
  const { convergedAt, wasStarted, upstreamCount, metadata } = request;
  if (record.upstreamCount !== upstreamCount || reservationKey(record.reservation) !== request.target) return true;
  if (wasStarted && record.since === undefined) return true;
  return record.lock !== undefined || record.converged?.commit !== convergedAt || record.seq !== metadata.seq;
}

/** The threads on which `/plan` was typed for this cluster. */
export function threadsAskingForPlan(pending: PendingChanges, snapshot: LedgerSnapshot): number[] {
  return numbersOf(
    approvingThreadsOf(pending).filter((threadRef) =>
      planRequestFor(threadRecord(threadRef, snapshot), pending.cluster.name),
    ),
  );
}

type RequestReason = Pick<ThreadAuthorization, "blockers" | "unapproved" | "protection"> & {
  drift?: boolean;
  skipAfter?: boolean;
  approvedPlans?: ThreadAuthorization["approvedPlans"];
};

/** What to plan, and whom to ask, for a cluster that may not be applied as things stand, or is checked for drift. */
export async function buildApprovalRequest(
  context: ActionContext,
  pending: PendingChanges,
  reason: RequestReason,
  snapshot: LedgerSnapshot,
): Promise<{ approvalRequest: ApprovalRequest; job: PlanJob }> {
  const { cluster, tip, inputs, since } = pending;
  const { blockers, protection, drift } = reason;
  const record = snapshot.cluster(cluster.name);
  const threadRefs = threadRefsOf(pending);
  const threads = approvingThreadsOf(pending).map((threadRef) => threadRecord(threadRef, snapshot));
  // The pull request that holds a cluster is planned in its own way, and no other thread gets a plan meanwhile.
  const { reservation } = pending.target;
  const candidates = reservation && !isTeardown(cluster) ? [] : await listCandidates(context, pending, snapshot);
  const chosen = chooseTargets(candidates, pending, reason, snapshot);
  const targets = chosen.map(({ target }) => target);
  const isTarget = ({ number }: ThreadRecord) => targets.some(({ threadRef }) => threadRef?.number === number);
  // What the cluster issue asks for must not get its approval from a pull request.
  const asking = threads.filter((thread) => thread.kind === "pull" || isTarget(thread));
  const replacements = findReplacementsLeft(asking, cluster.name, record);
  const part = findPartRequest(asking, cluster.name);
  const asker = part && candidates.find(({ target }) => target.threadRef?.number === part.thread.number);
  const isWithdrawn = record?.parked?.requested && replacements.replace.length === 0;
  const hasOnlyDrifted = (record?.drifted ?? isWithdrawn) && isConverged(record, inputs) && !pending.issue.cause;
  const recheck = hasOnlyDrifted && blockers.length + pending.pulls.length === 0 ? true : undefined;

  const { request, metadata } = buildPlanRequest({
    cluster,
    inputs,
    record,
    rules: {
      ...protection,
      checks: distinctBy(
        chosen.flatMap(({ rules }) => rules.checks),
        canonical,
      ),
    },
    earlier: threads.flatMap((thread) => latestPlan(thread, cluster.name)?.plan ?? []),
    ...replacements,
    part: part?.request,
    upgrade: threads.filter(isTarget).some(({ requests }) => requests.plan?.upgrade),
    forDrift: drift ?? recheck,
  });
  // An empty plan does not show a `setup` or a provisioner, which adoption would let the next apply run.
  const awaitsApproval = ({ kind, number, revisions }: ThreadRecord) =>
    kind === "pull" && revisions.length > 0 && reason.unapproved.includes(number);
  const { future, upstream } = await findUpstreamOfRequest(context, pending, snapshot, reason.skipAfter);
  const onlyReads =
    record?.upstream !== undefined && record.converged?.inputs === inputs && !future && !reason.skipAfter;
  const isOnlyLeftOver = pending.issue.cause?.kind === "unmerged-changes" && pending.pulls.length === 0;
  const previewOf = cluster.previewOf &&
    record?.preview && { ...cluster.previewOf, requestedAt: record.preview.requestedAt, base: pending.target.base };
  const approvalRequest: ApprovalRequest = {
    tip,
    since,
    blockers,
    threadRefs,
    resumeCounts: readResumeCounts(cluster.name, numbersOf(threadRefs), snapshot),
    targets,
    partAskedBy: asker && !chosen.includes(asker) ? asker.target : undefined,
    metadata: { ...metadata, upstream, ...(previewOf && { previewOf }) },
    target: reservationKey(reservation),
    upstreamCount: record?.upstreamCount,
    convergedAt: record?.converged?.commit,
    wasStarted: record?.since !== undefined,
    adopt:
      !previewOf &&
      !record?.unfinished &&
      (record?.converged ? onlyReads || isOnlyLeftOver : !threads.some(awaitsApproval)),
    drift,
    isTimed: drift && pending.rules.driftEveryMs !== undefined ? true : undefined,
    recheck,
    startedAt: context.host.clock.now(),
  };
  const commits = reservation && previewOf ? { base: reservation.base, head: reservation.head } : { base: tip };
  return { approvalRequest, job: { ...request, future, ...commits, checksAt: targets[0]?.policyAt ?? tip } };
}

interface Candidate {
  target: ApprovalTarget;
  rules: RulesInForce;
  isReviewed: boolean;
}

/** The threads that could show the new plan, each with its own rules. The cluster issue is last. */
function listCandidates(
  context: ActionContext,
  { cluster, tip, pulls, issue }: PendingChanges,
  snapshot: LedgerSnapshot,
): Promise<Candidate[]> {
  const ofPulls = pulls.map((pull) => ({
    ...pull,
    authors: pull.threadRef.authors,
    policyAt: pull.threadRef.policyAt,
  }));
  return Promise.all(
    [...ofPulls, issue].map(async ({ threadRef, authors, policyAt, edits }) => ({
      target: {
        threadRef,
        authors,
        policyAt,
        edits,
        request: threadRef && threadRecord(threadRef, snapshot).requests.plan?.at,
      },
      rules: await fetchRules(context, policyAt ?? tip, cluster, authors),
      isReviewed: await isSureOfReview(context, policyAt ?? tip, cluster, authors),
    })),
  );
}

function chooseTargets(
  all: Candidate[],
  pending: PendingChanges,
  { blockers, unapproved, drift, approvedPlans }: RequestReason,
  snapshot: LedgerSnapshot,
): Candidate[] {
  const { pulls, issue } = pending;
  if (drift) return all.slice(-1);

  const unmatched = blockers.flatMap((blocker) => (blocker.kind === "rule-unmatched" ? blocker.threads : []));
  const wanted = [...unapproved, ...unmatched, ...threadsAskingForPlan(pending, snapshot)];
  const chosen = all.filter(({ target: { threadRef } }) =>
    threadRef ? wanted.includes(threadRef.number) : issue.cause !== undefined,
  );
  if (!needsNewPlan(blockers)) return chosen;
  // A pull request that needs no review must not approve a difference that a reviewed one may have caused.
  const responsible = issue.cause || pulls.length === 0 ? all : all.slice(0, -1);
  const reviewed = responsible.filter(({ isReviewed }) => isReviewed);
  const asked = chosen.length > 0 ? chosen : (reviewed.length > 0 ? reviewed : responsible).slice(-1);
  // The apply would carry out an approved replacement too, so a plan without it would never cover that apply.
  const replaces = findReplacementIssue(pending, { approvedPlans }, snapshot)?.isApproved;
  return all.filter((one) => asked.includes(one) || (replaces && one === all.at(-1)));
}
