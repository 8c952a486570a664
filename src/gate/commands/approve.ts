import type { Refusal } from "../../model/approval.ts";
import { hasFailed, type PlanRecord } from "../../model/plan.ts";
import { planFor, plansOf, type Approval, type Revision, type ThreadRecord } from "../../model/thread.ts";
import { shownDuring } from "../../state/revisions.ts";
import { approvalRequirements, isInGroup, mayApprove, protectedUnder, unreadableTeams } from "../approvers.ts";
import { whyNotCovered, type ReviewContext } from "../gate.ts";

/** Somebody who began to type before the plan grew has not seen what was added. */
export const JUST_NOW_MS = 30_000;

export interface ApproveCommand {
  by: string;
  at: number;
  clusters: string[];
  allowDestroy: boolean;
  plan?: string;
  review?: number;
}

/** Binds an approval to the plans that were on show when it was given. */
export function bindApproval(
  request: ApproveCommand,
  reviewContext: ReviewContext,
): { approvals: Approval[]; refusals: Refusal[] } {
  const refuse = (...refusals: Refusal[]) => ({ approvals: [], refusals });
  const earlier = shownDuring(reviewContext.thread, request.at - JUST_NOW_MS, request.at);
  const revision = earlier.pop();
  if (!revision) return refuse({ kind: "no-plan-shown" });
  if (request.plan !== undefined && request.plan !== revision.id) {
    return refuse({ kind: "other-plan", named: request.plan, shown: revision.id });
  }
  const shown = plansOf(reviewContext.thread, revision);
  if (shown.length === 0) return refuse({ kind: revision.untrusted ? "no-plan-shown" : "nothing-to-approve" });
  const known = shown.map(({ plan }) => plan.cluster);
  const clusters = resolveNames(known, request.clusters);
  const unknown = clusters.filter((cluster) => !known.includes(cluster));
  if (unknown.length > 0)
    return refuse(...unknown.map((cluster): Refusal => ({ kind: "unknown-cluster", cluster, known })));
  const named = clusters.length > 0;
  if (request.allowDestroy && !named) {
    const guarded = shown.filter((record) => protectedOf(record, reviewContext).length > 0);
    return refuse({ kind: "name-the-cluster", clusters: guarded.map(({ plan }) => plan.cluster) });
  }
  if (earlier.length === 0) earlier.push(...unshownBefore(revision, request.at, reviewContext.thread));

  const verdicts = shown
    .filter(({ plan }) => !named || clusters.includes(plan.cluster))
    .map((record) => {
      const person = personRefusals(request.by, record, reviewContext);
      const grew =
        request.plan === undefined && earlier.some((before) => hasGrown(before, revision, record, reviewContext));
      const allowDestroy = request.allowDestroy || hasAllowed(request.by, record, reviewContext.thread);
      const plan = [...planRefusals(allowDestroy, record, reviewContext), ...(grew ? [justGrew(revision)] : [])];
      return { record, person, plan, allowDestroy };
    });
  // A plain `/approve` is for the clusters that its writer answers for, if there are any.
  const theirs = verdicts.filter(({ person }) => person.length === 0);
  const meant = named || theirs.length === 0 ? verdicts : theirs;
  const { by, at, review } = request;
  const refusals = meant.flatMap(({ person, plan }) => [...person, ...plan]);
  return {
    approvals: meant
      .filter(({ person, plan }) => person.length + plan.length === 0)
      .map(({ record, allowDestroy }) => ({
        by,
        at,
        allowDestroy,
        review,
        cluster: record.plan.cluster,
        plan: record.id,
      })),
    refusals: [...new Map(refusals.map((refusal) => [JSON.stringify(refusal), refusal])).values()],
  };
}

function justGrew({ id }: Revision): Refusal {
  return { kind: "plan-just-grew", plan: id };
}

/** Names as they are known, in whatever letter case they were typed. */
export function resolveNames(known: string[], typed: string[]): string[] {
  return typed.map((name) => {
    const [only, other] = known.filter((one) => one.toLowerCase() === name.toLowerCase());
    return only !== undefined && other === undefined ? only : name;
  });
}

/** A review that follows its writer's `--allow-destroy` of the same plan does not take that back. */
function hasAllowed(by: string, { id }: PlanRecord, { approvals }: ThreadRecord): boolean {
  return approvals.some((one) => one.by === by && one.plan === id && one.allowDestroy);
}

/** A pull request that affects no cluster has no comment, and its reviewer may not have noticed one appear. */
function unshownBefore(revision: Revision, at: number, { revisions, shown }: ThreadRecord): Revision[] {
  if ((shown[0]?.at ?? 0) <= at - JUST_NOW_MS) return [];
  return revisions.slice(0, revisions.indexOf(revision)).filter(({ plans }) => plans.length === 0);
}

/** The first plan that can be approved has not grown, unless it is of another commit than one that had no plan. */
function hasGrown(
  before: Revision | undefined,
  shown: Revision,
  record: PlanRecord,
  reviewContext: ReviewContext,
): boolean {
  if (!before) return true;
  if (before.plans.length === 0) return before.head !== shown.head;
  if (plansOf(reviewContext.thread, before).every(({ plan }) => hasFailed(plan))) return false;
  const old = planFor(reviewContext.thread, record.plan.cluster, before);
  return !old || whyNotCovered(old, record, reviewContext) !== undefined;
}

function personRefusals(by: string, record: PlanRecord, { thread, approverContext }: ReviewContext): Refusal[] {
  const requirements = approvalRequirements(record, thread.authors, approverContext.governance);
  if (mayApprove(by, requirements, thread.authors, approverContext)) return [];
  const groups = requirements.flatMap((requirement) => requirement.groups);
  const unreadable = unreadableTeams(groups, approverContext).map((team): Refusal => ({
    kind: "team-unreadable",
    team,
  }));
  const own: Refusal[] = thread.authors.includes(by) ? [{ kind: "own-change" }] : [];
  if (groups.some((group) => isInGroup(by, group, approverContext))) return own;
  // They may well be in the team.
  if (unreadable.length > 0) return [...own, ...unreadable];
  return [...own, { kind: "not-an-approver", cluster: record.plan.cluster, from: groups }];
}

function protectedOf(record: PlanRecord, { thread, approverContext }: ReviewContext): string[] {
  return protectedUnder(approvalRequirements(record, thread.authors, approverContext.governance), record).addresses;
}

function planRefusals(allowDestroy: boolean, record: PlanRecord, reviewContext: ReviewContext): Refusal[] {
  const { cluster } = record.plan;
  if (hasFailed(record.plan)) return [{ kind: "plan-failed", cluster }];
  const addresses = protectedOf(record, reviewContext);
  return addresses.length > 0 && !allowDestroy ? [{ kind: "needs-allow-destroy", cluster, addresses }] : [];
}
