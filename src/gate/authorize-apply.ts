import { isUnaffected } from "../inputs/upstream-edits.ts";
import { canonical } from "../lib/digest.ts";
import { distinctBy } from "../lib/distinct.ts";
import type { ApprovedPlan, Blocker } from "../model/approval.ts";
import type { PolicyCheck } from "../model/check.ts";
import type { Cluster } from "../model/cluster.ts";
import type { Emergency } from "../model/override.ts";
import type { PlanPart } from "../model/part.ts";
import { commonKind, type PlanCondition, type PlanKind } from "../model/plan-kind.ts";
import type { Protection, RulesInForce, Timing } from "../model/policy.ts";
import type { CreatedObjects } from "../model/preview.ts";
import { findPartRequest, latestPlan, type ThreadRecord } from "../model/thread.ts";
import { needsReview, strictestProtection, strictestTiming } from "../spec/rules.ts";
import { coversChange, findApplyRequests, type ThreadApplyRequest } from "./apply-requests.ts";
import { findPlanAwaitingReview, withoutAwaitingReview } from "./awaiting-review.ts";
import { holdBlockers } from "./gate.ts";
import { judgeSource, type ApprovalSource } from "./judge-source.ts";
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
  /** What rules with `plan` ask of every fresh plan. */
  conditions?: PlanCondition[];
  /** In the teardown of a preview: what it may delete with no approval. */
  mayDelete?: CreatedObjects;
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
  /** What the plans of all its threads are. */
  planKind?: PlanKind;
  /** Under the tip's policy, where a rule with `plan` changes that. */
  tipTiming?: Timing;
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
  const conditions: PlanCondition[] = [];
  const kinds: (PlanKind | undefined)[] = [];
  const isPartial =
    findPartRequest(
      sources.map(({ thread }) => thread),
      name,
    ) !== undefined;
  const judged = sources.map((source) => ({ ...source, ...judgeSource(cluster, source, isPartial) }));
  const isReviewed = ({ thread, rules }: (typeof judged)[number]) => thread.kind === "issue" || needsReview(rules);
  const awaitingReview = judged.every(isReviewed)
    ? []
    : judged.filter((one) => one.required && isReviewed(one)).flatMap((one) => findPlanAwaitingReview(name, one) ?? []);
  for (const source of judged) {
    const { thread, required, rules, approved, lacking } = source;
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
    emergencies.push(...source.emergencies);
    kinds.push(source.kind);
    if (source.reliesOn) conditions.push({ thread: thread.number, plan: source.reliesOn });
    if (source.needsLgtm) blockers.push({ kind: "needs-lgtm" });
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
    timing: strictestTiming(judged.filter(({ required }) => required).map(({ rules }) => rules)),
    conditions,
    planKind: commonKind(kinds),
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
