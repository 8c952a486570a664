import { PLAN_MARKER } from "../../event/prefilter.ts";
import { evaluateGate } from "../../gate/gate.ts";
import type { Gate } from "../../model/approval.ts";
import type { Comment, PullRequest } from "../../model/forge.ts";
import { JUST_READ_MS } from "../../model/ledger.ts";
import type { Governance } from "../../model/policy.ts";
import type { ThreadRecord } from "../../model/thread.ts";
import { gateLabels, gateStatus, MANAGED_LABELS } from "../../report/commit-status.ts";
import { planComment, showsOpenGate } from "../../report/plan-comment.ts";
import { addCommentText, findPlanComment, revisionIn, setPlanComment, textDigest } from "../../state/revisions.ts";
import type { ActionContext } from "../action-context.ts";
import type { ThreadRef } from "../work.ts";
import { findApplyStatus } from "./find-apply-status.ts";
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
  let written: string | undefined;
  for (let round = 1; ; round++) {
    const snapshot = await ledger.read(round === 1 ? JUST_READ_MS : 0);
    const reviewContext = await fetchReviewContext(context, threadRef, snapshot);
    const { thread, approverContext } = reviewContext;
    const revision = thread.revisions.at(-1);
    const gate = evaluateGate(reviewContext, isOpen ? threadRef.head : undefined);
    const outdated = await findOutdatedPlans(context, threadRef, gate, snapshot);
    const applyStatus = { ...findApplyStatus(threadRef, gate, snapshot, options.comments), outdated };
    const content = { gate, prefix, revision, stage, applyStatus } as const;
    const clusters = gate.clusters.map((cluster) => ({ ...cluster, record: cluster.record.id }));
    const state = JSON.stringify([revision?.id, { ...gate, clusters }, applyStatus]);
    if (state === written || round > MAX_WRITES) {
      const summary = () => planComment({ ...content, limit: SUMMARY_LIMIT });
      return { gate, plan: revision?.id, hasFailedApply: applyStatus.failed.length > 0, summary };
    }

    const comments = round === 1 ? options.comments : await forge.comments(threadRef.number);
    // This run's idea of the pull request may be out of date, and then the comment is a newer run's to write.
    const isUnchanged = (pull: PullRequest) => pull.state === "open" && pull.head === threadRef.head;
    const isCurrent = !isOpen || revision?.head === threadRef.head || isUnchanged(await forge.pull(threadRef.number));
    if (!isCurrent) return { gate, plan: revision?.id, summary: () => "" };
    const old = findPlanComment(comments, thread);
    const hasComment = thread.comment !== undefined || old !== undefined;
    const status = { ...gateStatus(gate, prefix, outdated), url: revision?.url };
    if (revision && (hasComment || gate.clusters.length + gate.blockers.length > 0)) {
      const body = `${planComment(content)}\n${PLAN_MARKER}`;
      // After the merge the status guards nothing, so it is written only where the old comment shows it to be wrong.
      const isSame =
        old && (status.state === "success" ? showsOpenGate(old.body) : textDigest(old.body) === textDigest(body));
      if (threadRef.state === "merged" && threadRef.head && !isSame) await forge.setStatus(threadRef.head, status);
      await writePlanComment(context, threadRef, thread, { body, revision: revision.id, comments });
    }
    if (isOpen && threadRef.head) await forge.setStatus(threadRef.head, status);
    if (queued) await forge.setStatus(queued, status);
    labels = await syncLabels(context, { ...threadRef, labels }, gate, approverContext.governance);
    written = state;
  }
}

async function writePlanComment(
  { forge, ledger }: ActionContext,
  threadRef: ThreadRef,
  thread: ThreadRecord,
  { body, revision, comments }: { body: string; revision: string; comments: Comment[] },
): Promise<void> {
  const { number } = threadRef;
  const old = findPlanComment(comments, thread);
  const duplicates = comments.filter(
    (one) => one.bot && one !== old && old?.id === thread.comment && revisionIn(thread, one),
  );
  for (const { id } of duplicates) await forge.deleteComment(id);
  if (old && old.id === thread.comment && textDigest(old.body) === textDigest(body)) return;

  await ledger.update(`Draft the comment on #${number}`, (snapshot) => ({
    write: { threads: [addCommentText(threadRecord(threadRef, snapshot), body, revision)] },
    result: undefined,
  }));
  const id = old?.id ?? thread.comment;
  const edited = id === undefined ? undefined : await forge.editComment(id, body);
  const comment = edited ?? (await forge.createComment(number, body));
  if (comment.id === thread.comment && thread.shown.at(-1)?.revision === revision) return;

  const recorded = await ledger.update(`Show plan ${revision} on #${number}`, (snapshot) => {
    const now = threadRecord(threadRef, snapshot);
    if (now.comment !== thread.comment && now.comment !== comment.id) return { result: now.comment };
    return { write: { threads: [setPlanComment(now, comment)] }, result: comment.id };
  });
  if (recorded === undefined || recorded === comment.id) return;
  // Two runs each made a comment, and the other one was recorded first.
  await forge.deleteComment(comment.id);
  await forge.editComment(recorded, body);
}

/** Gives the labels that the thread has afterwards. */
async function syncLabels(
  { forge }: ActionContext,
  threadRef: ThreadRef,
  gate: Gate,
  governance: Governance,
): Promise<string[]> {
  const { number, kind, labels } = threadRef;
  if (!governance.policy.labels || kind === "issue") return labels;
  const files = gate.clusters.flatMap(({ record }) => record.edits.files);
  const wanted = [...new Set([...gateLabels(gate), ...files.flatMap((file) => governance.ownersOf(file).labels)])];
  const add = wanted.filter((label) => !labels.includes(label));
  const remove = labels.filter((label) => MANAGED_LABELS.includes(label) && !wanted.includes(label));
  if (add.length + remove.length > 0) await forge.label(number, { add, remove });
  return [...labels.filter((label) => !remove.includes(label)), ...add];
}
