import type { Review } from "../../model/forge.ts";
import type { PlanRecord } from "../../model/plan-record.ts";
import { editsDigest, isPreviewPlan, plansOf, type Revision, type ThreadRecord } from "../../model/thread.ts";
import { shownDuring } from "../../state/revisions.ts";
import { addLgtm, cancelLgtm, liftHolds, removeApprovals, trustCommit } from "../../state/thread.ts";
import { approvalRequirements, mayApprove } from "../approvers.ts";
import { JUST_NOW_MS, runApprove } from "./approve.ts";
import {
  isCommentTampered,
  refuseCommand,
  type CommandContext,
  type CommandOrigin,
  type CommandResult,
} from "./command-context.ts";

/* `/lgtm`, `/unhold`, `/ok-to-test` and the cancels, and GitHub's own reviews. */

export function runLgtm({ by, at }: CommandOrigin, context: CommandContext): CommandResult {
  const { thread } = context;
  if (thread.authors.includes(by)) return refuseCommand({ kind: "own-change" });
  if (isCommentTampered(context, at)) return refuseCommand({ kind: "comment-tampered" });
  const revision = shownDuring(thread, at, at).at(-1);
  if (!revision) return refuseCommand({ kind: "no-plan-shown" });
  return { thread: addLgtm(thread, by, editsDigest(thread, revision)) };
}

/** With nothing to take back, what was asked for is so already. The reply is for whoever thought that it was not. */
export function runCancel(what: "approval" | "lgtm", { by }: CommandOrigin, context: CommandContext): CommandResult {
  const { thread: before } = context;
  const thread = what === "lgtm" ? cancelLgtm(before, by) : removeApprovals(before, (one) => one.by === by);
  const count = ({ approvals, lgtms }: ThreadRecord) => approvals.length + lgtms.length;
  return { thread, refusals: count(thread) < count(before) ? [] : [{ kind: "nothing-to-cancel", what }] };
}

export function runUnhold({ by }: CommandOrigin, context: CommandContext): CommandResult {
  const { thread, approverContext, snapshot, clusters } = context;
  const { authors } = thread;
  const holders = thread.holds.map((hold) => hold.by);
  if (holders.length === 0) {
    const related = new Set(clusters.flatMap((name) => snapshot.cluster(name)?.threads ?? []));
    const isHeld = (number: number) => number !== thread.number && snapshot.thread(number)?.holds.length;
    return { thread, refusals: [{ kind: "no-hold", heldOn: [...related].filter(isHeld) }] };
  }
  // An approver who also holds means their own hold, and lifts the others with a second `/unhold`.
  if (holders.includes(by)) return { thread: liftHolds(thread, [by]) };
  const requirements = findHeldPlans(thread).flatMap((record) =>
    approvalRequirements(record, authors, approverContext.governance),
  );
  const isApprover =
    requirements.length > 0 ? mayApprove(by, requirements, authors, approverContext) : !authors.includes(by);
  if (!isApprover) return refuseCommand({ kind: "not-your-hold", holders });
  return { thread: liftHolds(thread, holders) };
}

/** The plans whose approvers may lift a hold. A conflict leaves a revision with none, and any writer can add a preview's. */
function findHeldPlans(thread: ThreadRecord): PlanRecord[] {
  const own = thread.revisions.map((one) => plansOf(thread, one).filter((record) => !isPreviewPlan(thread, record)));
  return own.findLast((records) => records.length > 0) ?? plansOf(thread);
}

/** With no commit it means the one that the comment has shown for a while, and only if that is still the head. */
export function runOkToTest(
  commit: string | undefined,
  { at }: CommandOrigin,
  { thread, head, state }: CommandContext,
): CommandResult {
  if (state !== "open" || head === undefined) return {};
  const shown = shownDuring(thread, at - JUST_NOW_MS, at);
  const isAmbiguous = thread.revisions.some((one) => one.head !== head && commit && one.head.startsWith(commit));
  const meansHead = commit
    ? head.startsWith(commit) && !isAmbiguous
    : shown.length > 0 && shown.every((one) => one?.head === head);
  return meansHead ? { thread: trustCommit(thread, head) } : refuseCommand({ kind: "name-the-commit", head });
}

/** An approving review is a plain `/approve`. Requesting changes, or a dismissal, cancels it. */
export function runReview({ id, author: by, state, submittedAt: at }: Review, context: CommandContext): CommandResult {
  const { thread } = context;
  if (state === "dismissed") return { thread: removeApprovals(thread, ({ review }) => review === id) };
  if (state !== "approved") return { thread: removeApprovals(thread, (one) => one.by === by && one.at <= at) };
  // Most reviews are of pull requests that affect no cluster.
  const isEmpty = (revision: Revision) =>
    !revision.untrusted && plansOf(thread, revision).every((record) => isPreviewPlan(thread, record));
  const affectsNothing = thread.revisions.length > 0 && thread.revisions.every(isEmpty);
  if (context.state === "closed" || affectsNothing) return {};
  return runApprove({ by, at, clusters: [], allowDestroy: false, review: id }, context);
}
