import { evaluateCluster } from "../../gate/gate.ts";
import { canonical } from "../../lib/digest.ts";
import type { Blocker } from "../../model/approval.ts";
import { newClusterRecord, type ClusterRecord, type LedgerSnapshot } from "../../model/ledger.ts";
import { GOVERNANCE, hasFailed, type PlanRecord } from "../../model/plan.ts";
import { plansOf, type ThreadRecord } from "../../model/thread.ts";
import { twinsAmong } from "../../safety/shared-state.ts";
import { addRevision, newPlanRecord } from "../../state/revisions.ts";
import { readResumeCounts } from "../../state/status.ts";
import type { ActionContext } from "../action-context.ts";
import { holding } from "../default-branch/pending-changes.ts";
import { parkedAt } from "../default-branch/run-apply.ts";
import { fetchReviewContext, threadRecord } from "../threads/review-context.ts";
import type { ApprovalRequest, ResultWithRequest, ThreadRef, WorkResult } from "../work.ts";
import { adoptCluster, matchesAlready } from "./adopt.ts";
import { isStale, needsNewPlan } from "./build-request.ts";
import { ensureClusterIssue } from "./cluster-issue.ts";
import { clearDrift, hasDrifted } from "./drift.ts";

/**
 * Puts a blocked cluster's new plan before the people who can approve it, and parks the cluster until they do.
 * Nothing when the question has gone out of date, or has answered itself.
 */
export async function recordApprovalRequest(
  context: ActionContext,
  given: ResultWithRequest,
  mayResume: boolean,
): Promise<WorkResult | undefined> {
  const done = await withTwins(context, given);
  const { approvalRequest, planData, result } = done;
  const { name } = result;
  const { inputs } = approvalRequest.metadata;
  if (result.result === "postponed") return { ...done, threadRefs: [] };
  if (approvalRequest.adopt && planData && matchesAlready(planData.plan)) return adoptCluster(context, done);
  if (approvalRequest.drift && (!planData || hasFailed(planData.plan))) return { result, threadRefs: [] };
  if (approvalRequest.drift && planData && !hasDrifted(planData.plan)) return clearDrift(context, done);

  const opened = await ensureClusterIssue(context, done);
  const targets = (planData ? approvalRequest.targets : []).flatMap((target) => {
    const threadRef = target.threadRef?.kind === "pull" ? target.threadRef : opened;
    const record = planData && newPlanRecord({ ...planData, ...approvalRequest.metadata, edits: target.edits });
    return threadRef && record ? [{ ...target, threadRef, record }] : [];
  });
  const threadRefs = [
    ...approvalRequest.threadRefs.filter(({ kind }) => kind === "pull" || !opened),
    ...(opened ? [opened] : []),
  ];
  const asked = {
    ...result,
    result: result.result === "failed" ? "failed" : "blocked",
    blockers: approvalRequest.blockers,
  } as const;

  const { recorded, known: before } = await context.ledger.update(`Ask about ${name}`, (snapshot) => {
    const known = snapshot.cluster(name) ?? newClusterRecord(name);
    const rival =
      opened &&
      known.issue !== undefined &&
      ![opened, ...approvalRequest.threadRefs].some(({ number }) => number === known.issue);
    if (isStale(known, approvalRequest) || rival) return { result: { recorded: false, known } };
    // Where no thread answers for it, those that were last told can still free it.
    const told = threadRefs.length > 0 ? threadRefs.map(({ number }) => number) : known.threads;
    const resumeCounts =
      threadRefs.length > 0
        ? Object.fromEntries(told.map((number) => [number, approvalRequest.resumeCounts[number] ?? 0]))
        : readResumeCounts(told, snapshot);
    const record: ClusterRecord = {
      ...known,
      since: known.since ?? approvalRequest.since,
      threads: told,
      issue: opened?.number ?? known.issue,
      parked: approvalRequest.blockers.length > 0 ? parkedAt(context, asked, inputs, resumeCounts) : known.parked,
      ...(approvalRequest.drift
        ? { drifted: true, parked: { why: "blocked", inputs, resumeCounts: resumeCounts } }
        : {}),
    };
    const threads = targets.map((target) => withPlan(context, approvalRequest, target, snapshot));
    return { write: { clusters: [record], threads }, result: { recorded: true, known } };
  });
  if (!recorded) {
    if (opened?.created && opened.number !== before.issue) await context.forge.closeIssue(opened.number);
    return undefined;
  }
  if (approvalRequest.blockers.length === 0) {
    const drifted = approvalRequest.drift && result.result === "no-changes";
    return {
      ...done,
      result: drifted ? { ...result, result: "changes" } : result,
      threadRefs: [],
      showPlanOn: threadRefs,
    };
  }
  const owed = await owedFor(context, targets);
  // The new plan needs nobody: its threads need no review, or approvals that they have already cover it.
  if (mayResume && owed?.length === 0 && needsNewPlan(approvalRequest.blockers)) {
    await unpark(context, name);
    return undefined;
  }
  const asks = [
    ...new Set([
      ...targets.map(({ threadRef }) => threadRef.number),
      ...(await holding(context, threadRefs, approvalRequest.blockers)),
    ]),
  ];
  return {
    ...done,
    result: { ...asked, blockers: stillInTheWay(approvalRequest.blockers, owed) },
    threadRefs,
    waitingOn: asks,
    alsoNotify: threadRefs.length > 0 ? done.alsoNotify : before.threads,
  };
}

async function withTwins({ repo, ledger }: ActionContext, done: ResultWithRequest): Promise<ResultWithRequest> {
  const { planData, approvalRequest } = done;
  if (!planData) return done;
  const checked = await twinsAmong(await repo.tree(approvalRequest.tip), [planData.plan], await ledger.read());
  return { ...done, planData: { ...planData, plan: checked(planData.plan) } };
}

type Target = ApprovalRequest["targets"][number] & { threadRef: ThreadRef; record: PlanRecord };

/** The thread's other clusters keep their plans. */
function withPlan(
  context: ActionContext,
  { tip, startedAt }: ApprovalRequest,
  target: Target,
  snapshot: LedgerSnapshot,
): ThreadRecord {
  const { threadRef, record, request, authors, policyAt } = target;
  const known = threadRecord(threadRef, snapshot);
  const old = plansOf(known);
  const isSame = ({ plan }: PlanRecord) => plan.cluster === record.plan.cluster;
  const records = old.some(isSame) ? old.map((one) => (isSame(one) ? record : one)) : [...old, record];
  records.sort((a, b) => Number(a.plan.cluster === GOVERNANCE) - Number(b.plan.cluster === GOVERNANCE));
  const requests = { ...known.requests, plan: known.requests.plan?.at === request ? undefined : known.requests.plan };
  const thread = { ...known, authors: [...new Set([...known.authors, ...authors])], policyAt, requests };
  return addRevision(thread, { head: tip, startedAt, findings: [], conflicts: [], url: context.url }, records);
}

/** What the new plan still needs on the threads that it was put to. Nothing when there is no new plan. */
async function owedFor(context: ActionContext, targets: Target[]): Promise<Blocker[] | undefined> {
  if (targets.length === 0) return undefined;
  const snapshot = await context.ledger.read();
  const owed: Blocker[] = [];
  for (const { threadRef, record } of targets) {
    const reviewContext = await fetchReviewContext(context, threadRef, snapshot);
    const { findings } = reviewContext.approverContext;
    owed.push(
      ...(findings.length > 0 ? [{ kind: "bad-files" as const, findings }] : []),
      ...evaluateCluster(record, reviewContext).blockers,
    );
  }
  return owed;
}

const OF_THE_PLAN = new Set<Blocker["kind"]>([
  "not-planned",
  "plan-failed",
  "objection",
  "needs-approval",
  "needs-allow-destroy",
]);

/** What was said of the old plan gives way to what is true of the new one. */
function stillInTheWay(blockers: Blocker[], owed: Blocker[] | undefined): Blocker[] {
  const all = owed ? [...blockers.filter(({ kind }) => !OF_THE_PLAN.has(kind)), ...owed] : blockers;
  return all.length === 0 ? blockers : [...new Map(all.map((one) => [canonical(one), one])).values()];
}

async function unpark({ ledger }: ActionContext, name: string): Promise<void> {
  await ledger.update(`Resume ${name}`, (snapshot) => {
    const record = snapshot.cluster(name);
    return { write: record && { clusters: [{ ...record, parked: undefined, unfinished: true }] }, result: undefined };
  });
}
