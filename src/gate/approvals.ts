import { unlessThrown } from "../lib/unless-thrown.ts";
import type { ApprovedPlan, LapsedApproval } from "../model/approval.ts";
import { findKeyMismatch } from "../model/hash-key.ts";
import type { LedgerSnapshot } from "../model/ledger.ts";
import type { PlanRecord } from "../model/plan-record.ts";
import { editsDigest, type Approval, type ThreadRecord } from "../model/thread.ts";
import { timeWaited } from "../state/waiting.ts";
import {
  approvalRequirements,
  countsAsApprover,
  isOnCall,
  mayApprove,
  onCallFor,
  rulesForPlan,
  type ApprovalRequirement,
  type ApproverContext,
} from "./approvers.ts";
import { findAddedChanges, staysWithin } from "./coverage/later-plan.ts";

/** A thread, with all that is needed to evaluate its approvals. */
export interface ReviewContext {
  thread: ThreadRecord;
  approverContext: ApproverContext;
  snapshot: Pick<LedgerSnapshot, "cluster" | "clusterNames">;
}

export function toApprovedPlan(thread: ThreadRecord, { plan, seq }: PlanRecord): ApprovedPlan {
  return { source: String(thread.number), plan, seq };
}

/** Somebody ran `--break-glass` on the cluster after this plan was made. */
export function isVoid({ plan, seq }: PlanRecord, snapshot: Pick<LedgerSnapshot, "cluster">): boolean {
  return seq < (snapshot.cluster(plan.cluster)?.voidBefore ?? 0);
}

/** Why an approval of one plan does not carry over to a later one, if it does not. */
export function whyNotCovered(
  approved: PlanRecord,
  later: PlanRecord,
  { thread, snapshot }: ReviewContext,
): Omit<LapsedApproval, "by"> | undefined {
  if (approved.edits.token !== later.edits.token) return { why: "edits-changed" };
  if (approved.id === later.id) return undefined;
  if (findKeyMismatch(approved.plan, later.plan.keyCheck)) return { why: "key-changed" };
  const journal = snapshot.cluster(later.plan.cluster)?.journal ?? [];
  const approvedPlan = toApprovedPlan(thread, approved);
  if (staysWithin(later, approvedPlan, journal)) return undefined;
  const changes = findAddedChanges(later, approvedPlan, journal).length;
  return { why: "plan-grew", ...(changes > 0 ? { changes } : {}) };
}

/** Whether an approval has the force of an emergency, as long as it has not lapsed. */
export function isEmergency({ by, emergency }: Approval, record: PlanRecord, context: ReviewContext): boolean {
  const { thread, approverContext } = context;
  if (!emergency || emergency.spent) return false;
  return isOnCall(by, onCallFor(record, thread.authors, approverContext.governance), approverContext);
}

/** Why an approval no longer counts for `record`, if it does not. */
export function whyLapsed(
  approval: Approval,
  record: PlanRecord,
  context: ReviewContext,
): Omit<LapsedApproval, "by"> | undefined {
  const { thread, approverContext, snapshot } = context;
  const { governance, now } = approverContext;
  const approved = thread.plans[approval.plan];
  if (!approved) return { why: "plan-grew" };
  if (isVoid(approved, snapshot)) return { why: "voided" };
  const { approvalMaxAgeMs = Infinity } = rulesForPlan(record, thread.authors, governance);
  const upstream = Object.keys(record.edits.upstream ?? {}).map((name) => unlessThrown(() => snapshot.cluster(name)));
  const waited = timeWaited([snapshot.cluster(record.plan.cluster), ...upstream], thread.number, {
    from: approval.at,
    to: now,
  });
  if (now - approval.at - waited > approvalMaxAgeMs) return { why: "expired" };
  const requirements = approvalRequirements(record, thread.authors, governance);
  if (
    !isEmergency(approval, record, context) &&
    !mayApprove(approval.by, requirements, thread.authors, approverContext)
  )
    return { why: approval.emergency?.spent ? "emergency-spent" : "no-rights" };
  return whyNotCovered(approved, record, context);
}

/** How many approvals one requirement still lacks, and the groups that can give them. */
export function missingApprovals(
  requirement: ApprovalRequirement,
  approvedBy: string[],
  needsPerson: boolean,
  { thread: { authors, kind }, approverContext }: ReviewContext,
): { missing: number; from: string[][] } {
  const { rule, groups } = requirement;
  // `approvals: 0` trusts a merge. A direct push or drift has not even had that.
  const quorum = Math.max(rule.approvals, needsPerson || kind === "issue" ? 1 : 0);
  if (quorum === 0) return { missing: 0, from: [] };
  const counts = (login: string, group: string[]) =>
    countsAsApprover(login, group, requirement, authors, approverContext);
  const counted = approvedBy.filter((login) => groups.some((group) => counts(login, group)));
  const silent = groups.filter((group) => !counted.some((login) => counts(login, group)));
  const missing = Math.max(quorum - counted.length, silent.length > 0 ? 1 : 0);
  const asked = silent.length > 0 || missing === 0 ? silent : [[...new Set(groups.flat())]];
  const from = asked.map((group) => {
    const others = group.filter((name) => !counted.includes(name));
    const eligible = others.filter((name) => rule.selfApproval || !authors.includes(name));
    return [eligible, others].find((names) => names.length > 0) ?? group;
  });
  return { missing, from };
}

export function hasLgtm({ thread, approverContext: { writers } }: ReviewContext): boolean {
  const current = editsDigest(thread);
  return thread.lgtms.some(({ by, edits }) => edits === current && writers.has(by) && !thread.authors.includes(by));
}
