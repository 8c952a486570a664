import { canonical } from "../lib/digest.ts";
import type { ApprovedPlan, Blocker } from "../model/approval.ts";
import { canBlock } from "../model/check.ts";
import type { Cluster } from "../model/cluster.ts";
import type { Emergency } from "../model/override.ts";
import { kindOfPlan, type PlanKind } from "../model/plan-kind.ts";
import type { Edits, PlanRecord } from "../model/plan-record.ts";
import type { RulesInForce } from "../model/policy.ts";
import { findPartRequest, latestPlan, planRequestFor } from "../model/thread.ts";
import { hasPlanRules, namesOf, needsReview, rulesInForce } from "../spec/rules.ts";
import type { WaitingChange } from "./apply-requests.ts";
import { hasLgtm, isVoid, toApprovedPlan, type ReviewContext } from "./approvals.ts";
import { evaluateCluster } from "./gate.ts";
import { KINDS_OR_NONE, limitToKind } from "./plan-rules.ts";

/** A merged pull request, or the cluster issue, whose approvals may authorize an apply. */
export interface ApprovalSource extends ReviewContext, WaitingChange {
  edits: Edits;
  /** Its commits are among the unapplied ones. Otherwise its approvals count, but are not needed. */
  required: boolean;
  /** The commit whose policy applies to it. */
  policyAt: string;
}

/** What one thread approves of a cluster, and under which rules. */
export interface Judgement {
  rules: RulesInForce;
  /** Every fully approved plan of exactly the edits that were merged. One is enough for its commits to count as approved. */
  approved: ApprovedPlan[];
  lacking: Blocker[];
  emergencies: Emergency[];
  needsLgtm: boolean;
  /** Of its newest plan. */
  kind?: PlanKind;
  /** It would be judged otherwise if that plan were not of this kind. */
  reliesOn?: PlanKind;
}

type ClusterNames = Pick<Cluster, "name" | "renamedFrom">;

/** `isPartial`: some thread asks for a partial apply, which no rule with `plan` matches. */
export function judgeSource(cluster: ClusterNames, source: ApprovalSource, isPartial: boolean): Judgement {
  const records = findMergedPlans(cluster.name, source);
  const newest = records.at(-1);
  const kind = newest && !isPartial ? kindOfPlan(newest) : undefined;
  const judgeAs = (as: PlanKind | undefined) => judge(cluster, limitToKind(source, as), records, as);
  const judgement = { ...judgeAs(kind), kind };
  if (!kind || !hasPlanRules(source.approverContext.governance.policy)) return judgement;
  const effectOf = ({ rules: { apply, soakMs, windows }, ...rest }: Judgement) =>
    canonical({ ...rest, apply, timing: rest.emergencies.length === 0 && { soakMs, windows }, kind: undefined });
  const reliesOn = KINDS_OR_NONE.find((one) => effectOf(judgeAs(one)) === effectOf(judgement));
  // A rule that is not matched again at the apply must loosen nothing there, such as what counts as reviewed.
  return { ...judgeAs(reliesOn), kind, reliesOn };
}

/** Oldest first. */
function findMergedPlans(cluster: string, { thread, edits, snapshot }: ApprovalSource): PlanRecord[] {
  const ids = [...thread.approvals.map(({ plan }) => plan), ...thread.revisions.flatMap(({ plans }) => plans)];
  return [...new Set(ids.reverse())]
    .reverse()
    .flatMap((id) => thread.plans[id] ?? [])
    .filter((record) => record.plan.cluster === cluster && record.edits.token === edits.token)
    .filter((record) => !isVoid(record, snapshot));
}

function judge(cluster: ClusterNames, source: ApprovalSource, records: PlanRecord[], plan?: PlanKind): Judgement {
  const { thread, approverContext } = source;
  // A later commit may have dropped the `renamedFrom` that this thread was planned with.
  const names = [...namesOf(cluster), ...(latestPlan(thread, cluster.name)?.governs ?? [])];
  const rules = rulesInForce(approverContext.governance.policy, { names, authors: thread.authors, plan });
  const { emergencies = [], ...found } = findApprovedPlans(cluster.name, source, records, rules);
  return { ...found, rules, emergencies, needsLgtm: rules.requireLgtm && emergencies.length === 0 && !hasLgtm(source) };
}

function findApprovedPlans(
  cluster: string,
  source: ApprovalSource,
  records: PlanRecord[],
  rules: RulesInForce,
): Pick<Judgement, "approved" | "lacking"> & { emergencies?: Emergency[] } {
  const { thread, approverContext } = source;
  const { findings } = approverContext;
  if (findings.length > 0) return { approved: [], lacking: [{ kind: "bad-files", findings }] };
  // Only the newest plan is matched by its kind. What an older one shows, a person must have approved.
  const ofOlder = limitToKind(source, undefined);
  const gates = records.map((record) => evaluateCluster(record, record === records.at(-1) ? source : ofOlder));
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
  const approved = open.map(({ record, approvedBy }) => ({ ...toApprovedPlan(thread, record), approvedBy }));
  const emergencies = open.flatMap((gate) => gate.emergencies ?? []);
  const needsNoPlan = !needsReview(rules) && !rules.checks.some(canBlock) && thread.kind === "pull" && !newest;
  if (approved.length > 0 || needsNoPlan) return { approved, lacking: [], emergencies };
  return { approved, lacking: newest?.blockers ?? [{ kind: "not-planned" }] };
}
