import type { ApprovedPlan, Blocker } from "../model/approval.ts";
import type { Edits } from "../model/plan.ts";
import type { Rules } from "../model/policy.ts";
import { rulesFor } from "../spec/rules.ts";
import { evaluateCluster, hasLgtm, holdBlockers, isVoid, toApprovedPlan, type ReviewContext } from "./gate.ts";
import type { Protection } from "./protected.ts";

/** What an apply may do now. With any blocker it may do nothing. */
export interface ApplyAuthorization {
  approvedPlans: ApprovedPlan[];
  blockers: Blocker[];
  protection: Protection;
  /** Tainted objects that somebody chose to keep. */
  untaint: string[];
}

/** A merged pull request, or the cluster issue, with the edits that it answers for. */
export interface ApprovalSource extends ReviewContext {
  edits: Edits;
  /** Its commits are among the unapplied ones. Otherwise it may grant, but need not. */
  required: boolean;
}

export interface Judgement extends ApplyAuthorization {
  /** Threads whose commits nobody has approved. */
  unapproved: number[];
  skipAfter: boolean;
}

/** `current` is the cluster's rules at the tip, whose protection counts beside each thread's own. */
export function authorizeApply(cluster: string, approvalSources: ApprovalSource[], current: Rules): Judgement {
  const judgement: Judgement = {
    approvedPlans: [],
    blockers: [],
    protection: { protect: [...current.protect], maxDeletes: current.maxDeletes },
    untaint: [],
    unapproved: [],
    skipAfter: false,
  };
  for (const backing of approvalSources) {
    const { thread, approverContext, required } = backing;
    const rules = rulesFor(approverContext.governance.policy, cluster, thread.authors);
    const { approvedPlans, owed } = grantsOf(cluster, backing, rules);
    const request = Object.hasOwn(thread.requests.apply, cluster) ? thread.requests.apply[cluster] : undefined;
    judgement.approvedPlans.push(...approvedPlans);
    judgement.protection.protect.push(...rules.protect);
    judgement.untaint.push(...(request?.untaint ?? []));
    judgement.skipAfter ||= request?.skipAfter ?? false;
    judgement.blockers.push(...holdBlockers(thread));
    if (!required && approvedPlans.length === 0) continue;

    if (owed.length > 0) judgement.unapproved.push(thread.number);
    judgement.blockers.push(...owed);
    if (rules.requireLgtm && !hasLgtm(backing)) judgement.blockers.push({ kind: "needs-lgtm" });
    if (rules.apply === "manual" && !request) judgement.blockers.push({ kind: "needs-apply", cluster });
  }
  // One `/apply` starts the cluster's apply, however many pull requests wait for it.
  const started = approvalSources.some(({ thread }) => Object.hasOwn(thread.requests.apply, cluster));
  const distinct = new Map(judgement.blockers.map((blocker) => [JSON.stringify(blocker), blocker]));
  return { ...judgement, blockers: [...distinct.values()].filter(({ kind }) => !started || kind !== "needs-apply") };
}

/** Every plan of these very edits that has all it needs. One is enough to vouch for the thread's commits. */
function grantsOf(
  cluster: string,
  backing: ApprovalSource,
  rules: Rules,
): { approvedPlans: ApprovedPlan[]; owed: Blocker[] } {
  const { thread, approverContext, edits, snapshot } = backing;
  if (approverContext.findings.length > 0)
    return { approvedPlans: [], owed: [{ kind: "bad-files", findings: approverContext.findings }] };
  const ids = [...thread.approvals.map(({ plan }) => plan), ...thread.revisions.flatMap(({ plans }) => plans)];
  const standings = [...new Set(ids.reverse())]
    .reverse()
    .flatMap((id) => thread.plans[id] ?? [])
    .filter((record) => record.plan.cluster === cluster && record.edits.token === edits.token)
    .filter((record) => !isVoid(record, snapshot))
    .map((record) => evaluateCluster(record, backing));
  const last = standings.at(-1);
  // What a check says of the newest plan stands, whatever it said of an older one.
  const objections = last?.blockers.filter(({ kind }) => kind === "objection") ?? [];
  if (objections.length > 0) return { approvedPlans: [], owed: objections };
  const approvedPlans = standings
    .filter(({ blockers }) => blockers.length === 0)
    .map(({ record }) => toApprovedPlan(thread, record));
  const unreviewed = rules.approvals === 0 && rules.checks.length === 0 && thread.kind === "pull" && !last;
  return {
    approvedPlans,
    owed: approvedPlans.length > 0 || unreviewed ? [] : (last?.blockers ?? [{ kind: "not-planned" }]),
  };
}
