import { isUnaffected } from "../inputs/upstream-edits.ts";
import { canonical } from "../lib/digest.ts";
import { distinctBy } from "../lib/distinct.ts";
import type { ApprovedPlan, Blocker } from "../model/approval.ts";
import { canBlock, type PolicyCheck } from "../model/check.ts";
import type { Cluster } from "../model/cluster.ts";
import type { Emergency } from "../model/override.ts";
import type { PlanPart } from "../model/part.ts";
import type { Edits } from "../model/plan-record.ts";
import type { Protection, RulesInForce, Timing } from "../model/policy.ts";
import { findPartRequest, latestPlan, planRequestFor, type ThreadRecord } from "../model/thread.ts";
import { namesOf, needsReview, rulesInForce, strictestProtection, strictestTiming } from "../spec/rules.ts";
import { coversChange, findApplyRequests, type ThreadApplyRequest, type WaitingChange } from "./apply-requests.ts";
import { hasLgtm, isVoid, toApprovedPlan, type ReviewContext } from "./approvals.ts";
import { findPlanAwaitingReview, withoutAwaitingReview } from "./awaiting-review.ts";
import { evaluateCluster, holdBlockers } from "./gate.ts";
import { withoutUnshown, withoutWithdrawn } from "./shown-changes.ts";

/** The policy's `checks`, and the commit whose tree they are run from. */
export interface PolicyChecks {
  commands: PolicyCheck[];
  at: string;
}

/** What an apply may do now. With any blocker it may do nothing. */
export interface ApplyAuthorization {
  approvedPlans: ApprovedPlan[];
  blockers: Blocker[];
  protection: Protection;
  /** For the stages that were deferred, and so have not been checked yet. */
  checks: PolicyChecks[];
  /** Tainted objects that somebody chose to keep. */
  untaint: string[];
}

/** A merged pull request, or the cluster issue, whose approvals may authorize an apply. */
export interface ApprovalSource extends ReviewContext, WaitingChange {
  edits: Edits;
  /** Its commits are among the unapplied ones. Otherwise its approvals count, but are not needed. */
  required: boolean;
  /** The commit whose policy applies to it. */
  policyAt: string;
}

/** An authorization that comes from threads. */
export interface ThreadAuthorization extends ApplyAuthorization {
  /** Threads whose commits nobody has approved. */
  unapproved: number[];
  /** Set when a thread asks for a partial apply. */
  part?: PlanPart;
  /** Any of these passes every wait. */
  emergencies: Emergency[];
  skipAfter: boolean;
  skipSoak: boolean;
  /** Under the policies from before the merges. */
  timing: Timing;
}

/** Each source is under the policy from before its merge. What the tip's policy protects is protected too. */
export function authorizeApply(
  cluster: Pick<Cluster, "name" | "renamedFrom">,
  sources: ApprovalSource[],
  tipProtection: Protection,
): ThreadAuthorization {
  const { name } = cluster;
  const requests = findApplyRequests(name, sources);
  const approvedPlans: ApprovedPlan[] = [];
  const protections = [tipProtection];
  const blockers: Blocker[] = [];
  const unapproved: number[] = [];
  const checks: PolicyChecks[] = [];
  const withApproval: ThreadRecord[] = [];
  const emergencies: Emergency[] = [];
  const rulesOf = ({ thread, approverContext }: ApprovalSource) => {
    // A later commit may have dropped the `renamedFrom` that this thread was planned with.
    const names = [...namesOf(cluster), ...(latestPlan(thread, name)?.governs ?? [])];
    return rulesInForce(approverContext.governance.policy, { names, authors: thread.authors });
  };
  const isReviewed = (source: ApprovalSource) => source.thread.kind === "issue" || needsReview(rulesOf(source));
  const awaitingReview = sources.every(isReviewed)
    ? []
    : sources
        .filter((one) => one.required && isReviewed(one))
        .flatMap((one) => findPlanAwaitingReview(name, one) ?? []);
  for (const source of sources) {
    const { thread, required } = source;
    const rules = rulesOf(source);
    const { approved, lacking, declared = [] } = findApprovedPlans(name, source, rules);
    const shown = approved.map((plan) => narrowToShown(plan, source, rules));
    approvedPlans.push(
      ...(isReviewed(source) ? shown : shown.map((plan) => withoutAwaitingReview(plan, awaitingReview))),
    );
    if (rules.checks.length > 0) checks.push({ commands: rules.checks, at: source.policyAt });
    protections.push(rules);
    blockers.push(...holdBlockers(thread));
    if (!required && approved.length === 0) continue;

    if (lacking.length > 0) unapproved.push(thread.number);
    else withApproval.push(thread);
    blockers.push(...lacking);
    emergencies.push(...declared);
    if (rules.requireLgtm && declared.length === 0 && !hasLgtm(source)) blockers.push({ kind: "needs-lgtm" });
    const isIdle = approved.length > 0 && approved.every(({ plan }) => isUnaffected({ plan, edits: source.edits }));
    if (rules.apply === "manual" && !isIdle && !requests.some((request) => coversChange(request, source))) {
      blockers.push({ kind: "needs-apply", cluster: name });
    }
  }
  const coversAll = (request: ThreadApplyRequest) =>
    sources.every((source) => !source.required || coversChange(request, source));
  const asking = findPartRequest(withApproval, name)?.thread;
  return {
    approvedPlans,
    blockers: distinctBy(blockers, canonical),
    protection: strictestProtection(protections),
    checks: distinctBy(checks, ({ commands }) => canonical(commands)),
    untaint: requests.flatMap(({ untaint }) => untaint),
    unapproved,
    part: asking && latestPlan(asking, name)?.plan.part,
    emergencies: distinctBy(emergencies, canonical),
    skipAfter: emergencies.length > 0 || requests.some((request) => request.skipAfter && coversAll(request)),
    skipSoak: requests.some((request) => request.skipSoak === true && coversAll(request)),
    timing: strictestTiming(sources.filter(({ required }) => required).map(rulesOf)),
  };
}

function narrowToShown(
  approved: ApprovedPlan,
  { thread, mergedAt }: ApprovalSource,
  rules: RulesInForce,
): ApprovedPlan {
  const requested = withoutWithdrawn(approved, thread);
  return mergedAt !== undefined && needsReview(rules) ? withoutUnshown(requested, thread, mergedAt) : requested;
}

/** Every fully approved plan of exactly the edits that were merged. One is enough for its commits to count as approved. */
function findApprovedPlans(
  cluster: string,
  source: ApprovalSource,
  rules: RulesInForce,
): { approved: ApprovedPlan[]; lacking: Blocker[]; declared?: Emergency[] } {
  const { thread, approverContext, edits, snapshot } = source;
  const { findings } = approverContext;
  if (findings.length > 0) return { approved: [], lacking: [{ kind: "bad-files", findings }] };
  const ids = [...thread.approvals.map(({ plan }) => plan), ...thread.revisions.flatMap(({ plans }) => plans)];
  const gates = [...new Set(ids.reverse())]
    .reverse()
    .flatMap((id) => thread.plans[id] ?? [])
    .filter((record) => record.plan.cluster === cluster && record.edits.token === edits.token)
    .filter((record) => !isVoid(record, snapshot))
    .map((record) => evaluateCluster(record, source));
  const newest = gates.at(-1);
  // A check that fails on the newest plan blocks, even if it passed on an older one.
  const objections = newest?.blockers.filter(({ kind }) => kind === "objection") ?? [];
  if (objections.length > 0) return { approved: [], lacking: objections };
  // Where a part is asked for, its own plan must be approved. An older approval would apply more than is wanted now.
  if (findPartRequest([thread], cluster)) {
    if (newest?.blockers.length) return { approved: [], lacking: newest.blockers };
    const isShown = newest?.record.plan.part && newest.record.id === latestPlan(thread, cluster)?.id;
    if (!isShown || planRequestFor(thread, cluster)) return { approved: [], lacking: [{ kind: "not-planned" }] };
  }
  const open = gates.filter(({ blockers }) => blockers.length === 0);
  const approved = open.map(({ record }) => toApprovedPlan(thread, record));
  const declared = open.flatMap(({ emergencies = [] }) => emergencies);
  const needsNoPlan = !needsReview(rules) && !rules.checks.some(canBlock) && thread.kind === "pull" && !newest;
  if (approved.length > 0 || needsNoPlan) return { approved, lacking: [], declared };
  return { approved, lacking: newest?.blockers ?? [{ kind: "not-planned" }] };
}
