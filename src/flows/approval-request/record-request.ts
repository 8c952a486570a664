import { evaluateCluster } from "../../gate/gate.ts";
import { canonical } from "../../lib/digest.ts";
import { distinctBy } from "../../lib/distinct.ts";
import type { Blocker } from "../../model/approval.ts";
import type { ClusterRecord } from "../../model/ledger.ts";
import { GOVERNANCE, type PlanRecord } from "../../model/plan-record.ts";
import { hasFailed } from "../../model/plan.ts";
import type { ClusterResult } from "../../model/result.ts";
import { planFor, plansOf, replacementsFor, type ThreadRecord } from "../../model/thread.ts";
import { checkSharedStates } from "../../safety/shared-state.ts";
import { awaitRequest, markDrifted, markDue, newClusterRecord, park, reportTo, startAt } from "../../state/cluster.ts";
import { newPlanRecord, recordPlans } from "../../state/revisions.ts";
import { readResumeCounts } from "../../state/status.ts";
import type { ActionContext } from "../action-context.ts";
import { recordCheckOfApplied } from "../default-branch/parked-clusters.ts";
import { findBlockingThreads } from "../default-branch/waiting-threads.ts";
import { fetchReviewContext, threadRecord } from "../threads/review-context.ts";
import { updateClusters } from "../update-clusters.ts";
import {
  numbersOf,
  type ApprovalRequest,
  type ApprovalTarget,
  type ResultWithRequest,
  type ThreadRef,
  type WorkResult,
} from "../work.ts";
import { adoptCluster, matchesAlready } from "./adopt.ts";
import { isStale, needsNewPlan } from "./build-request.ts";
import { ensureClusterIssue } from "./cluster-issue.ts";
import { findDifferenceCause, hasDrifted, recordNoDrift } from "./drift.ts";
import { recordWait } from "./record-wait.ts";

type PlannedTarget = ApprovalTarget & { threadRef: ThreadRef; record: PlanRecord };

/** Blockers that are about one plan, and so do not carry over to the next. */
const ABOUT_THE_PLAN = new Set<Blocker["kind"]>([
  "not-planned",
  "plan-failed",
  "objection",
  "needs-approval",
  "needs-allow-destroy",
  "needs-allow-skew",
]);

/**
 * Records a blocked cluster's new plan on the threads of those who can approve it, and parks the cluster until they do.
 * Nothing when the request has gone out of date, or when it needs nobody after all and `mayResume`.
 */
export async function recordApprovalRequest(
  context: ActionContext,
  given: ResultWithRequest,
  mayResume: boolean,
): Promise<WorkResult | undefined> {
  const { waiting } = given.approvalRequest;
  if (waiting) return recordCheckOfApplied(context, given, waiting);
  if (given.result.postponed?.why === "waits") return recordWait(context, given, given.result.postponed);
  const planned = await blockSharedState(context, given);
  const { approvalRequest, planData, result } = planned;
  const { blockers, drift } = approvalRequest;
  if (result.result === "postponed") return { ...planned, threadRefs: [] };
  if (approvalRequest.adopt && planData && matchesAlready(planData.plan)) return adoptCluster(context, planned);
  if (drift && (!planData || hasFailed(planData.plan))) return { result, threadRefs: [] };
  const isCheck = drift ?? approvalRequest.recheck;
  if (isCheck && planData && !hasFailed(planData.plan) && !hasDrifted(planData.plan))
    return recordNoDrift(context, planned);

  const issue = await ensureClusterIssue(context, planned);
  const partAskedBy = planData && hasFailed(planData.plan) ? (approvalRequest.partAskedBy ?? []) : [];
  const targets = approvalRequest.targets.concat(partAskedBy).flatMap((target): PlannedTarget[] => {
    const threadRef = target.threadRef?.kind === "pull" ? target.threadRef : issue;
    if (!threadRef || !planData) return [];
    return [
      {
        ...target,
        threadRef,
        record: newPlanRecord({ ...planData, ...approvalRequest.metadata, edits: target.edits }),
      },
    ];
  });
  const threadRefs = issue
    ? [...approvalRequest.threadRefs.filter(({ kind }) => kind === "pull"), issue]
    : approvalRequest.threadRefs;
  const stopped: ClusterResult = { ...result, result: result.result === "failed" ? "failed" : "blocked", blockers };

  const { recorded, before, hadFailedPlan } = await writeRequest(context, approvalRequest, {
    stopped,
    targets,
    threadRefs,
    issue: issue?.number,
  });
  if (!recorded) {
    if (issue?.created && issue.number !== before.issue) await context.forge.closeIssue(issue.number);
    return undefined;
  }
  const isMended = waitsForPlan(before, hadFailedPlan) && blockers.length === 0;
  if (mayResume && isMended && !drift && (await findPlanBlockers(context, targets))?.length === 0)
    return resume(context, result.name);
  if (blockers.length === 0) {
    // Nodes that are not ready are drift, although the plan is empty.
    const shown = drift && result.result === "no-changes" ? { ...result, result: "changes" as const } : result;
    return { ...planned, result: shown, threadRefs: [], showPlanOn: threadRefs };
  }
  const ofNewPlan = await findPlanBlockers(context, targets);
  // The new plan needs nobody: its threads need no review, or approvals that they have already cover it.
  if (mayResume && ofNewPlan?.length === 0 && needsNewPlan(blockers)) return resume(context, result.name);
  const approveOn = targets.map(({ threadRef }) => threadRef.number);
  const blocking = await findBlockingThreads(context, threadRefs, blockers);
  return {
    ...planned,
    result: { ...stopped, blockers: updateBlockers(blockers, ofNewPlan) },
    threadRefs,
    waitingOn: [...new Set([...approveOn, ...blocking])],
    approveOn,
    alsoNotify: threadRefs.length > 0 ? planned.alsoNotify : before.threads,
  };
}

/** An apply that was stopped before it began, for a plan that failed or was missing, is resumed by the next plan. */
function waitsForPlan({ parked, drifted }: ClusterRecord, hadFailedPlan = false): boolean {
  if (!parked || drifted) return false;
  if (hadFailedPlan) return parked.why === "blocked" || parked.inPlan === true;
  return parked.blockers?.length === 1 && parked.blockers[0] === "not-planned";
}

async function resume({ ledger }: ActionContext, name: string): Promise<undefined> {
  await updateClusters(ledger, `Resume ${name}`, [name], markDue);
}

async function blockSharedState(
  { repo, ledger }: ActionContext,
  planned: ResultWithRequest,
): Promise<ResultWithRequest> {
  const { planData, approvalRequest } = planned;
  if (!planData) return planned;
  const blockShared = await checkSharedStates(
    await repo.tree(approvalRequest.tip),
    [planData.plan],
    await ledger.read(),
  );
  return { ...planned, planData: { ...planData, plan: blockShared(planData.plan) } };
}

interface WrittenRequest {
  recorded: boolean;
  before: ClusterRecord;
  /** A thread showed a failed plan of the cluster until now. */
  hadFailedPlan?: boolean;
}

/** Writes nothing when the request is out of date, or another run has opened an issue first. */
function writeRequest(
  { ledger, run, url }: ActionContext,
  request: ApprovalRequest,
  {
    stopped,
    targets,
    threadRefs,
    issue,
  }: { stopped: ClusterResult; targets: PlannedTarget[]; threadRefs: ThreadRef[]; issue?: number },
) {
  const { name } = stopped;
  const { tip, since, startedAt, metadata } = request;
  return ledger.update<WrittenRequest>(`Ask about ${name}`, (snapshot) => {
    const before = snapshot.cluster(name) ?? newClusterRecord(name);
    const hasOtherIssue =
      issue !== undefined && ![undefined, issue, ...numbersOf(request.threadRefs)].includes(before.issue);
    if (isStale(before, request) || hasOtherIssue) return { result: { recorded: false, before } };

    let record = reportTo(startAt(before, since), numbersOf(threadRefs), issue);
    // The counts from before the plan, so that a command which came meanwhile resumes the cluster.
    const resumeCounts =
      threadRefs.length > 0
        ? Object.fromEntries(record.threads.map((number) => [number, request.resumeCounts[number] ?? 0]))
        : readResumeCounts(name, record.threads, snapshot);
    const changedInput = targets.some((target) => findDifferenceCause(target.record) === "input") || undefined;
    if (request.drift) record = markDrifted(record, metadata.inputs, resumeCounts, changedInput);
    else if (stopped.blockers.length > 0)
      record = park(record, { result: stopped, inputs: metadata.inputs, resumeCounts, run, at: startedAt });
    else if (issue !== undefined && !record.parked && asksToReplace(snapshot.thread(issue), name))
      record = awaitRequest(record, issue, resumeCounts[issue] ?? 0);

    const revision = { head: tip, startedAt, findings: [], conflicts: [], url };
    const threads = targets.map((target) => {
      const thread = threadRecord(target.threadRef, snapshot);
      const { policyAt, authors } = target;
      // An issue is about one cluster, so a plan under another name is from before a rename.
      const others = thread.kind === "pull" ? plansOf(thread) : [];
      return recordPlans(thread, revision, replacePlan(others, target.record), {
        policyAt,
        authors,
        request: target.request,
        mergedAt: target.threadRef.mergedAt,
      });
    });
    const hadFailedPlan = targets
      .flatMap(({ threadRef }) => planFor(threadRecord(threadRef, snapshot), name) ?? [])
      .some(({ plan }) => hasFailed(plan));
    return { write: { clusters: [record], threads }, result: { recorded: true, before, hadFailedPlan } };
  });
}

function asksToReplace(thread: ThreadRecord | undefined, cluster: string): boolean {
  return thread !== undefined && replacementsFor(thread, cluster).length > 0;
}

/** The thread's other clusters keep their plans, and the policy's entry stays last. */
function replacePlan(all: PlanRecord[], record: PlanRecord): PlanRecord[] {
  const isSame = ({ plan }: PlanRecord) => plan.cluster === record.plan.cluster;
  const records = all.some(isSame) ? all.map((one) => (isSame(one) ? record : one)) : [...all, record];
  return records.sort((a, b) => Number(a.plan.cluster === GOVERNANCE) - Number(b.plan.cluster === GOVERNANCE));
}

/** What the new plan still lacks on the threads that show it. Nothing when there is no new plan. */
async function findPlanBlockers(context: ActionContext, targets: PlannedTarget[]): Promise<Blocker[] | undefined> {
  if (targets.length === 0) return undefined;
  const snapshot = await context.ledger.read();
  const blockers: Blocker[] = [];
  for (const { threadRef, record } of targets) {
    const reviewContext = await fetchReviewContext(context, threadRef, snapshot);
    const { findings } = reviewContext.approverContext;
    if (findings.length > 0) blockers.push({ kind: "bad-files", findings });
    blockers.push(...evaluateCluster(record, reviewContext).blockers);
  }
  return blockers;
}

/** What blocked the old plan gives way to what blocks the new one. */
function updateBlockers(blockers: Blocker[], ofNewPlan: Blocker[] | undefined): Blocker[] {
  const all = ofNewPlan ? [...blockers.filter(({ kind }) => !ABOUT_THE_PLAN.has(kind)), ...ofNewPlan] : blockers;
  return all.length === 0 ? blockers : distinctBy(all, canonical);
}
