import { canonical } from "../../lib/digest.ts";
import { distinctBy } from "../../lib/distinct.ts";
import type { Refusal } from "../../model/approval.ts";
import type { PlanRecord } from "../../model/plan-record.ts";
import { changesOf, hasFailed } from "../../model/plan.ts";
import { isRequested } from "../../model/preview.ts";
import {
  isPreviewPlan,
  isReservedIn,
  planFor,
  plansOf,
  type AllowFlags,
  type Approval,
  type Revision,
  type ThreadRecord,
} from "../../model/thread.ts";
import { shownDuring } from "../../state/revisions.ts";
import { addApprovals, removeApprovals } from "../../state/thread.ts";
import { whyNotCovered, type ReviewContext } from "../approvals.ts";
import { approvalRequirements, isInGroup, mayApprove, rulesForPlan, unreadableTeams } from "../approvers.ts";
import { refusalsOfEmergency } from "../emergency.ts";
import { findProtected } from "../protected.ts";
import {
  isCommentTampered,
  refuseCommand,
  refuseUnknownClusters,
  resolveName,
  type CommandContext,
  type CommandOrigin,
  type CommandResult,
} from "./command-context.ts";
import { refusalsOfPreview, reserveApprovedPreviews } from "./preview-commands.ts";

/** Somebody who began to type before the plan grew has not seen what was added. */
export const JUST_NOW_MS = 30_000;

export interface ApproveCommand extends CommandOrigin, AllowFlags {
  clusters: string[];
  /** `--plan` */
  plan?: string;
  /** The reason of `--emergency`. */
  emergency?: string;
  /** The review that it came from. */
  review?: number;
}

/** `/approve` */
export function runApprove(command: ApproveCommand, context: CommandContext): CommandResult {
  if (isCommentTampered(context, command.at)) return refuseCommand({ kind: "comment-tampered" });
  const { approvals = [], refusals } = bindApproval(command, context);
  if (approvals.length === 0) return { refusals };
  // After the merge, an approval of an older plan of the same edits is kept: part of it may be left to apply.
  const { thread, state } = context;
  const tokenOf = ({ plan }: Approval) => thread.plans[plan]?.edits.token;
  // A review may be dismissed, which must not take its writer's `/approve` along.
  const repeatsCommand = (added: Approval, old: Approval) =>
    added.review !== undefined && old.review === undefined && tokenOf(added) === tokenOf(old);
  const repeatsEmergency = (added: Approval, old: Approval) =>
    !added.emergency && old.emergency !== undefined && !old.emergency.spent && tokenOf(added) === tokenOf(old);
  const supersedes = (added: Approval, old: Approval) =>
    !repeatsCommand(added, old) &&
    !repeatsEmergency(added, old) &&
    added.by === old.by &&
    added.cluster === old.cluster &&
    (added.plan === old.plan || state === "open" || tokenOf(added) !== tokenOf(old));
  const others = removeApprovals(thread, (old) => approvals.some((added) => supersedes(added, old)));
  const { by, at } = command;
  return reserveApprovedPreviews({ thread: addApprovals(others, approvals), refusals }, { by, at }, context);
}

/** Binds an approval to the plans that the comment showed when it was given. */
function bindApproval(
  command: ApproveCommand,
  context: CommandContext,
): { approvals?: Approval[]; refusals?: Refusal[] } {
  const { by, at, review } = command;
  const emergency = command.emergency === undefined ? undefined : { reason: command.emergency };
  const { thread } = context;
  const earlier = shownDuring(thread, at - JUST_NOW_MS, at);
  const revision = earlier.pop();
  if (!revision) return refuseCommand({ kind: "no-plan-shown" });
  if (command.plan !== undefined && command.plan !== revision.id) {
    return refuseCommand({ kind: "other-plan", named: command.plan, shown: revision.id });
  }
  // A reviewer's approval is of the merge, and creates no cluster.
  const isOffered = ({ previewOf }: PlanRecord) =>
    review === undefined && context.state === "open" && previewOf && isRequested(thread, previewOf);
  const shown = plansOf(thread, revision).filter((record) => !isPreviewPlan(thread, record) || isOffered(record));
  const isMeant = (cluster: string) =>
    command.clusters.some((name) => resolveName([cluster], name) === cluster) || shown.length === 0;
  const reserved = (revision.reserved ?? []).flatMap(({ names: [cluster = ""], pull }): Refusal[] =>
    isMeant(cluster) ? [{ kind: "blocked", blocker: { kind: "reserved", cluster, pull } }] : [],
  );
  if (reserved.length > 0) return refuseCommand(...reserved);
  if (shown.length === 0) return refuseCommand({ kind: revision.untrusted ? "no-plan-shown" : "nothing-to-approve" });
  const known = shown.map(({ plan }) => plan.cluster);
  const named = command.clusters.map((name) => resolveName(known, name));
  const unknown = refuseUnknownClusters(named, known);
  if (unknown) return unknown;
  if ((command.allowDestroy || command.allowSkew) && named.length === 0) {
    const destructive = shown.filter((record) => protectedAddresses(record, context).length > 0);
    return refuseCommand({
      kind: "name-the-cluster",
      clusters: destructive.map(({ plan }) => plan.cluster),
      withSkew: shown.flatMap(({ plan }) => (plan.skew ? plan.cluster : [])),
    });
  }
  if (earlier.length === 0) earlier.push(...revisionsWithNoComment(revision, at, thread));

  const previews: PlanRecord[] = [];
  const candidates = shown
    .filter(({ plan }) => named.length === 0 || named.includes(plan.cluster))
    .map((record) => {
      const allowed = findAllowed(command, record, thread);
      const ofPerson = (emergency ? refusalsOfEmergency : refusalsOfPerson)(by, record, context);
      const refusals = [...ofPerson, ...refusalsOfPlan(allowed, record, context)];
      if (command.plan === undefined && earlier.some((before) => hasGrown(before, revision, record, context))) {
        refusals.push({ kind: "plan-just-grew", plan: revision.id });
      }
      if (isPreviewPlan(thread, record)) {
        refusals.push(...refusalsOfPreview(record, context, previews));
        if (refusals.length === 0) previews.push(record);
      }
      const approval = {
        by,
        at,
        ...allowed,
        review,
        cluster: record.plan.cluster,
        plan: record.id,
        ...(emergency && { emergency }),
      };
      return { approval, refusals, isApprover: ofPerson.length === 0 };
    });
  // A plain `/approve` is for the clusters that its writer may approve, if there are any.
  const theirs = candidates.filter(({ isApprover }) => isApprover);
  const meant = named.length > 0 || theirs.length === 0 ? candidates : theirs;
  return {
    approvals: meant.filter(({ refusals }) => refusals.length === 0).map(({ approval }) => approval),
    refusals: distinctBy(
      meant.flatMap(({ refusals }) => refusals),
      canonical,
    ),
  };
}

/** A review that follows its writer's `--allow-destroy` or `--allow-skew` of the same plan does not take that back. */
function findAllowed(command: ApproveCommand, { id }: PlanRecord, { approvals }: ThreadRecord): AllowFlags {
  const given = [command, ...approvals.filter((one) => one.by === command.by && one.plan === id)];
  return {
    allowDestroy: given.some((one) => one.allowDestroy),
    ...(given.some((one) => one.allowSkew) && { allowSkew: true }),
  };
}

/** A pull request that affects no cluster has no comment, and its reviewer may not have noticed one appear. */
function revisionsWithNoComment(revision: Revision, at: number, { revisions, shown }: ThreadRecord): Revision[] {
  if ((shown[0]?.at ?? 0) <= at - JUST_NOW_MS) return [];
  return revisions.slice(0, revisions.indexOf(revision)).filter(({ plans }) => plans.length === 0);
}

/** The first plan that can be approved has not grown, unless it is of another commit than one that had no plan. */
function hasGrown(before: Revision | undefined, shown: Revision, record: PlanRecord, context: ReviewContext): boolean {
  if (!before || isReservedIn(before, record.plan.cluster)) return true;
  if (before.plans.length === 0) return before.head !== shown.head;
  if (plansOf(context.thread, before).every(({ plan }) => hasFailed(plan))) return false;
  const old = planFor(context.thread, record.plan.cluster, before);
  return !old || whyNotCovered(old, record, context) !== undefined;
}

function refusalsOfPerson(by: string, record: PlanRecord, { thread, approverContext }: ReviewContext): Refusal[] {
  const requirements = approvalRequirements(record, thread.authors, approverContext.governance);
  if (mayApprove(by, requirements, thread.authors, approverContext)) return [];
  const groups = requirements.flatMap((requirement) => requirement.groups);
  const unreadable = unreadableTeams(groups, approverContext).map((team): Refusal => ({
    kind: "team-unreadable",
    team,
  }));
  const own: Refusal[] = thread.authors.includes(by) ? [{ kind: "own-change" }] : [];
  if (groups.some((group) => isInGroup(by, group, approverContext))) return own;
  // They may well be in the team that could not be read.
  if (unreadable.length > 0) return [...own, ...unreadable];
  return [...own, { kind: "not-an-approver", cluster: record.plan.cluster, from: groups }];
}

function refusalsOfPlan(
  { allowDestroy, allowSkew }: AllowFlags,
  record: PlanRecord,
  context: ReviewContext,
): Refusal[] {
  const { cluster, objections, skew } = record.plan;
  if (hasFailed(record.plan)) return [{ kind: "plan-failed", cluster }];
  if (allowSkew && objections.length > 0) return [{ kind: "skew-not-supported", cluster }];
  const addresses = protectedAddresses(record, context);
  const lacksDestroy = addresses.length > 0 && !allowDestroy;
  if (skew && (!allowSkew || lacksDestroy)) return [{ kind: "needs-allow-skew", cluster, skew, addresses }];
  return lacksDestroy ? [{ kind: "needs-allow-destroy", cluster, addresses }] : [];
}

function protectedAddresses(record: PlanRecord, { thread, approverContext }: ReviewContext): string[] {
  return findProtected(changesOf(record.plan), rulesForPlan(record, thread.authors, approverContext.governance))
    .addresses;
}
