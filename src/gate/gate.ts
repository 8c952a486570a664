import { digestOf, type Digest } from "../lib/digest.ts";
import type { ApprovedPlan, Blocker, ClusterGate, Gate, LapsedApproval } from "../model/approval.ts";
import type { LedgerSnapshot } from "../model/ledger.ts";
import { GOVERNANCE, hasFailed, type PlanRecord } from "../model/plan.ts";
import { plansOf, type Approval, type Revision, type ThreadRecord } from "../model/thread.ts";
import { rulesFor } from "../spec/rules.ts";
import {
  approvalRequirements,
  countsAsApprover,
  mayApprove,
  protectedUnder,
  unreadableTeams,
  type ApprovalRequirement,
  type ApproverContext,
} from "./approvers.ts";
import { staysWithin } from "./coverage/coverage.ts";

/** A thread, with all that is needed to judge it. */
export interface ReviewContext {
  thread: ThreadRecord;
  approverContext: ApproverContext;
  snapshot: Pick<LedgerSnapshot, "cluster">;
}

export function toApprovedPlan(thread: ThreadRecord, { plan, seq }: PlanRecord): ApprovedPlan {
  return { source: String(thread.number), plan, seq };
}

/** Why an approval of one plan does not hold for another, if it does not. */
export function whyNotCovered(
  approved: PlanRecord,
  later: PlanRecord,
  reviewContext: ReviewContext,
): LapsedApproval["why"] | undefined {
  if (approved.edits.token !== later.edits.token) return "edits-changed";
  if (approved.id === later.id) return undefined;
  const journal = reviewContext.snapshot.cluster(later.plan.cluster)?.journal ?? [];
  return staysWithin(later, toApprovedPlan(reviewContext.thread, approved), journal) ? undefined : "plan-grew";
}

export function isVoid({ plan, seq }: PlanRecord, snapshot: Pick<LedgerSnapshot, "cluster">): boolean {
  return seq < (snapshot.cluster(plan.cluster)?.voidBefore ?? 0);
}

/** Where one plan stands: who has approved it, and what is still owed. Holds and `/lgtm` belong to the whole thread. */
export function evaluateCluster(record: PlanRecord, reviewContext: ReviewContext): ClusterGate {
  const { thread, approverContext } = reviewContext;
  const { cluster } = record.plan;
  const requirements = approvalRequirements(record, thread.authors, approverContext.governance);
  const rules = requirements[0]?.rules;
  const guarded = protectedUnder(requirements, record);
  const destroys = guarded.addresses.length > 0;

  const valid: Approval[] = [];
  const lapsed = new Map<string, LapsedApproval>();
  for (const approval of thread.approvals.filter((one) => one.cluster === cluster)) {
    const why = lapseOf(approval, record, requirements, reviewContext);
    if (why) lapsed.set(approval.by, { by: approval.by, why });
    else if (approval.allowDestroy || !destroys) valid.push(approval);
  }
  const approvedBy = [...new Set(valid.map(({ by }) => by))];
  const owed = requirements.map((requirement) => owedUnder(requirement, approvedBy, destroys, reviewContext));
  const missing = Math.max(...owed.map((one) => one.missing));
  const from = [...new Map(owed.flatMap((one) => one.from).map((group) => [group.join(), group])).values()];

  const blockers: Blocker[] = record.plan.objections.map((finding) => ({ kind: "objection", cluster, finding }));
  if (hasFailed(record.plan)) blockers.push({ kind: "plan-failed", cluster });
  else if (lacksChecks(record, reviewContext)) blockers.push({ kind: "not-planned" });
  else if (missing > 0) {
    const gone = [...lapsed.values()].filter(({ by }) => !approvedBy.includes(by));
    blockers.push({ kind: "needs-approval", cluster, missing, from, lapsed: gone });
    if (destroys) blockers.push({ kind: "needs-allow-destroy", cluster, ...guarded });
    blockers.push(
      ...unreadableTeams(from, approverContext).map((team): Blocker => ({ kind: "team-unreadable", team })),
    );
  }
  const manual = cluster !== GOVERNANCE && rules?.apply === "manual";
  return { cluster, record, approvedBy, protected: guarded.addresses, manual, blockers };
}

/** The policy has gained a check since the plan was made. */
function lacksChecks({ plan, checks = [] }: PlanRecord, { thread, approverContext }: ReviewContext): boolean {
  if (plan.cluster === GOVERNANCE) return false;
  return rulesFor(approverContext.governance.policy, plan.cluster, thread.authors).checks.some(
    (one) => !checks.includes(one),
  );
}

function lapseOf(
  approval: Approval,
  record: PlanRecord,
  requirements: ApprovalRequirement[],
  reviewContext: ReviewContext,
): LapsedApproval["why"] | undefined {
  const { thread, approverContext, snapshot } = reviewContext;
  const approved = thread.plans[approval.plan];
  if (!approved) return "plan-grew";
  if (isVoid(approved, snapshot)) return "voided";
  if (requirements.some(({ rules }) => approverContext.now - approval.at > (rules.approvalMaxAgeMs ?? Infinity)))
    return "expired";
  if (!mayApprove(approval.by, requirements, thread.authors, approverContext)) return "no-rights";
  return whyNotCovered(approved, record, reviewContext);
}

function owedUnder(
  requirement: ApprovalRequirement,
  approvers: string[],
  destroys: boolean,
  { thread, approverContext }: ReviewContext,
) {
  const { authors, kind } = thread;
  // `approvals: 0` trusts a merge. A direct push or drift has not even had that.
  const quorum = Math.max(requirement.rules.approvals, destroys || kind === "issue" ? 1 : 0);
  if (quorum === 0) return { missing: 0, from: [] };
  const answers = (login: string, group: string[]) =>
    countsAsApprover(login, group, requirement, authors, approverContext);
  const counted = approvers.filter((login) => requirement.groups.some((group) => answers(login, group)));
  const open = requirement.groups.filter((group) => !counted.some((login) => answers(login, group)));
  const missing = Math.max(quorum - counted.length, open.length > 0 ? 1 : 0);
  const groups = open.length > 0 || missing === 0 ? open : [[...new Set(requirement.groups.flat())]];
  const from = groups.map((group) => {
    const others = group.filter((name) => !counted.includes(name));
    const eligible = others.filter((name) => requirement.rules.selfApproval || !authors.includes(name));
    return [eligible, others].find((names) => names.length > 0) ?? group;
  });
  return { missing, from };
}

/** `/lgtm` is given to a pull request's edits, and lasts while they stay the same. */
export function editsDigest(thread: ThreadRecord, revision?: Revision): Digest {
  return digestOf(Object.fromEntries(plansOf(thread, revision).map(({ plan, edits }) => [plan.cluster, edits.token])));
}

export function hasLgtm({ thread, approverContext }: ReviewContext): boolean {
  const now = editsDigest(thread);
  return thread.lgtms.some(
    ({ by, edits }) => edits === now && approverContext.writers.has(by) && !thread.authors.includes(by),
  );
}

export function holdBlockers({ holds }: ThreadRecord): Blocker[] {
  return holds.map(({ by, reason }) => ({ kind: "held", by, reason }));
}

/** The gate for the current revision. `head` is the pull request's head now, where it is still open. */
export function evaluateGate(reviewContext: ReviewContext, head?: string): Gate {
  const { thread, approverContext } = reviewContext;
  const revision = thread.revisions.at(-1);
  const records = plansOf(thread);
  const lgtm = hasLgtm(reviewContext);
  const blockers: Blocker[] = [];

  const inherited = approverContext.findings.map((one) => ({
    ...one,
    fix: `${one.fix} Mend it on the default branch first.`,
  }));
  const findings = [...(head === undefined ? approverContext.findings : inherited), ...(revision?.findings ?? [])];
  if (findings.length > 0) blockers.push({ kind: "bad-files", findings });
  if (!revision || (head !== undefined && revision.head !== head)) blockers.push({ kind: "not-planned" });
  else if (revision.untrusted) blockers.push({ kind: "needs-ok-to-test", head: revision.head });
  else if (revision.conflicts.length > 0) blockers.push({ kind: "conflict", files: revision.conflicts });
  else if (records.length < revision.plans.length) blockers.push({ kind: "not-planned" });
  const requirements = records.flatMap((record) =>
    approvalRequirements(record, thread.authors, approverContext.governance),
  );
  if (!lgtm && requirements.some(({ rules }) => rules.requireLgtm)) blockers.push({ kind: "needs-lgtm" });
  blockers.push(...holdBlockers(thread));
  return { blockers, clusters: records.map((record) => evaluateCluster(record, reviewContext)), lgtm };
}
