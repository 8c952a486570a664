import { PLAN_MARKER } from "../../event/prefilter.ts";
import { evaluateGate } from "../../gate/gate.ts";
import type { Gate } from "../../model/approval.ts";
import type { Comment, PullRequest, Status } from "../../model/forge.ts";
import { JUST_READ_MS } from "../../model/ledger.ts";
import type { Finding } from "../../model/problem.ts";
import type { ThreadRecord } from "../../model/thread.ts";
import { gateStatus } from "../../report/commit-status.ts";
import { planComment, showsOpenGate } from "../../report/plan-comment.ts";
import {
  addCommentText,
  findPlanComment,
  markShown,
  revisionIn,
  setPlanComment,
  textDigest,
} from "../../state/revisions.ts";
import { addOwnLabels } from "../../state/thread.ts";
import type { ActionContext } from "../action-context.ts";
import type { ThreadRef } from "../work.ts";
import { findApplyStatus } from "./find-apply-status.ts";
import { changeLabels, findLabelChange } from "./labels.ts";
import { findOutdatedPlans } from "./outdated-plans.ts";
import { fetchReviewContext, threadRecord } from "./review-context.ts";

/** A job summary may have 1 MiB. */
const SUMMARY_LIMIT = 900_000;
const MAX_WRITES = 5;

export interface SyncedComment {
  gate: Gate;
  /** The current revision's ID. */
  plan?: string;
  /** The comment says that an apply has failed. */
  hasFailedApply?: boolean;
  /** The comment, with the detail that it has no room for. */
  summary: () => string;
  /** For the job summary: the labels that GitHub rejected. */
  warnings: Finding[];
}

interface SyncOptions {
  /** The thread's comments, as they were just listed. */
  comments: Comment[];
  prefix: string;
  /** A merge group's commit, which gets the same status. */
  queued?: string;
}

/**
 * Makes the plan comment, the status and the labels say what the ledger says. Another run may write the ledger or the
 * comment meanwhile, so it ends only when what it wrote is still what the ledger says.
 */
export async function syncComment(
  context: ActionContext,
  threadRef: ThreadRef,
  options: SyncOptions,
): Promise<SyncedComment> {
  const { forge, ledger } = context;
  const { prefix, queued } = options;
  const isOpen = threadRef.state === "open";
  const stage = threadRef.kind === "issue" ? "issue" : isOpen ? "open" : "merged";
  let { labels } = threadRef;
  // Another run may drop a label from the ledger just before this one adds it.
  let added: string[] = [];
  let written: string | undefined;
  let edited: Comment | undefined;
  const warnings: Finding[] = [];
  for (let round = 1; ; round++) {
    const snapshot = await ledger.read(round === 1 ? JUST_READ_MS : 0);
    const reviewContext = await fetchReviewContext(context, threadRef, snapshot);
    const { thread, approverContext } = reviewContext;
    if (edited && markShown(thread, edited) !== thread) await recordShown(context, threadRef, edited);
    const revision = thread.revisions.at(-1);
    const gate = evaluateGate(reviewContext, isOpen ? threadRef.head : undefined);
    const outdated = await findOutdatedPlans(context, threadRef, gate, snapshot);
    const applyStatus = { ...findApplyStatus(threadRef, gate, snapshot, options.comments), outdated };
    const content = { gate, prefix, revision, stage, applyStatus } as const;
    const clusters = gate.clusters.map((cluster) => ({ ...cluster, record: cluster.record.id }));
    const state = JSON.stringify([revision?.id, { ...gate, clusters }, applyStatus]);
    if (state === written || round > MAX_WRITES) {
      const summary = () => planComment({ ...content, limit: SUMMARY_LIMIT });
      return { gate, plan: revision?.id, hasFailedApply: applyStatus.failed.length > 0, summary, warnings };
    }

    const comments = round === 1 ? options.comments : await forge.comments(threadRef.number);
    // This run's idea of the pull request may be out of date, and then the comment is a newer run's to write.
    const isUnchanged = (pull: PullRequest) => pull.state === "open" && pull.head === threadRef.head;
    const isCurrent = !isOpen || revision?.head === threadRef.head || isUnchanged(await forge.pull(threadRef.number));
    if (!isCurrent) return { gate, plan: revision?.id, summary: () => "", warnings };
    const own = [...(thread.labels ?? []), ...added];
    const labelChange = findLabelChange({ ...threadRef, labels }, own, gate, approverContext.governance);
    added = labelChange.own;
    const old = findPlanComment(comments, thread);
    const hasComment = thread.comment !== undefined || old !== undefined;
    const status: Status = { ...gateStatus(gate, prefix, outdated), url: revision?.url };
    if (status.state === "failure" && revision?.interrupted) status.state = "error";
    if (revision && (hasComment || gate.clusters.length + gate.blockers.length > 0)) {
      const body = `${planComment(content)}\n${PLAN_MARKER}`;
      // After the merge the status guards nothing, so it is written only where the old comment shows it to be wrong.
      const isSame =
        old && (status.state === "success" ? showsOpenGate(old.body) : textDigest(old.body) === textDigest(body));
      if (threadRef.state === "merged" && threadRef.head && !isSame) await forge.setStatus(threadRef.head, status);
      edited = await writePlanComment(context, threadRef, thread, {
        body,
        revision: revision.id,
        comments,
        labels: added,
      });
    }
    if (isOpen && threadRef.head) await forge.setStatus(threadRef.head, status);
    if (queued) await forge.setStatus(queued, status);
    const changed = await changeLabels(context, { ...threadRef, labels }, labelChange);
    labels = changed.labels;
    warnings.push(...changed.warnings);
    written = state;
  }
}

/** A slow edit has put an older plan back on show, to which an `/approve` of that moment must bind. */
function recordShown({ ledger }: ActionContext, threadRef: ThreadRef, comment: Comment): Promise<void> {
  return ledger.update(`Note what #${threadRef.number} showed`, (snapshot) => ({
    write: { threads: [markShown(threadRecord(threadRef, snapshot), comment)] },
    result: undefined,
  }));
}

/** Gives the edited comment, if the ledger seemed to know already which plan it shows. */
async function writePlanComment(
  { forge, ledger }: ActionContext,
  threadRef: ThreadRef,
  thread: ThreadRecord,
  { body, revision, comments, labels }: { body: string; revision: string; comments: Comment[]; labels: string[] },
): Promise<Comment | undefined> {
  const { number } = threadRef;
  const old = findPlanComment(comments, thread);
  const duplicates = comments.filter(
    (one) => one.bot && one !== old && old?.id === thread.comment && revisionIn(thread, one),
  );
  for (const { id } of duplicates) await forge.deleteComment(id);
  if (old && old.id === thread.comment && textDigest(old.body) === textDigest(body)) return undefined;

  await ledger.update(`Draft the comment on #${number}`, (snapshot) => ({
    write: { threads: [addOwnLabels(addCommentText(threadRecord(threadRef, snapshot), body, revision), labels)] },
    result: undefined,
  }));
  const id = old?.id ?? thread.comment;
  const edited = id === undefined ? undefined : await forge.editComment(id, body);
  const comment = edited ?? (await forge.createComment(number, body));
  if (comment.id === thread.comment && thread.shown.at(-1)?.revision === revision) return comment;

  const recorded = await ledger.update(`Show plan ${revision} on #${number}`, (snapshot) => {
    const now = threadRecord(threadRef, snapshot);
    if (now.comment !== thread.comment && now.comment !== comment.id) return { result: now.comment };
    return { write: { threads: [setPlanComment(now, comment)] }, result: comment.id };
  });
  if (recorded === undefined || recorded === comment.id) return undefined;
  // Two runs each made a comment, and the other one was recorded first.
  await forge.deleteComment(comment.id);
  return forge.editComment(recorded, body);
}
