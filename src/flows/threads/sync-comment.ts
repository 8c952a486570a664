import { PLAN_MARKER } from "../../event/prefilter.ts";
import { evaluateGate } from "../../gate/gate.ts";
import { withReservations } from "../../gate/reservations.ts";
import { allInOrder } from "../../lib/all-in-order.ts";
import type { Gate } from "../../model/approval.ts";
import { isClosedOrRetargeted, type Comment, type Status } from "../../model/forge.ts";
import { JUST_READ_MS, type LedgerSnapshot } from "../../model/ledger.ts";
import type { Finding } from "../../model/problem.ts";
import { gateStatus } from "../../report/commit-status.ts";
import { CLOSED_TITLE, planComment, showsApplied, showsOpenGate } from "../../report/plan-comment.ts";
import { findPlanComment, markShown, textDigest } from "../../state/revisions.ts";
import type { ActionContext } from "../action-context.ts";
import type { ThreadRef } from "../work.ts";
import { findApplyStatus } from "./find-apply-status.ts";
import { findPostponed } from "./find-postponed.ts";
import { changeLabels, findLabelChange } from "./labels.ts";
import { findOutdatedPlans } from "./outdated-plans.ts";
import { fetchReviewContext } from "./review-context.ts";
import { isOnShow, preparePlanComment, recordShown, recordWritten, type CommentDraft } from "./write-plan-comment.ts";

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
  let { labels } = threadRef;
  // Another run may drop a label from the ledger just before this one adds it.
  let added: string[] = [];
  let written: string | undefined;
  let edited: Comment | undefined;
  let maxAgeMs = JUST_READ_MS;
  const warnings: Finding[] = [];
  for (let round = 1; ; round++) {
    const view = await viewThread(context, threadRef, await ledger.read(maxAgeMs), options);
    const { thread, governance, content } = view;
    const { gate, revision, applyStatus } = content;
    if (edited && markShown(thread, edited) !== thread) await recordShown(context, threadRef, edited);
    const clusters = gate.clusters.map((cluster) => ({ ...cluster, record: cluster.record.id }));
    const state = JSON.stringify([revision?.id, { ...gate, clusters }, applyStatus]);
    if (state === written || round > MAX_WRITES) {
      const summary = () => planComment({ ...content, limit: SUMMARY_LIMIT });
      return { gate, plan: revision?.id, hasFailedApply: applyStatus.failed.length > 0, summary, warnings };
    }

    const comments = round === 1 ? options.comments : await forge.comments(threadRef.number);
    if (!(await isCurrent(context, threadRef, content)))
      return { gate, plan: revision?.id, summary: () => "", warnings };
    const own = [...(thread.labels ?? []), ...added];
    const labelChange = findLabelChange({ ...threadRef, labels }, own, gate, governance);
    added = labelChange.own;
    const status: Status = { ...gateStatus(gate, prefix, applyStatus.outdated), url: revision?.url };
    if (status.state === "failure" && revision?.interrupted) status.state = "error";
    const draft = draftComment(view, comments, added);
    const old = findPlanComment(comments, thread);
    // Otherwise it could be reopened and merged on a status that rests on an apply which is rolled back.
    if (content.stage === "closed" && revision && old && showsApplied(old.body))
      await forge.setStatus(revision.head, { state: "pending", description: CLOSED_TITLE, url: revision.url });
    if (draft && threadRef.state === "merged" && threadRef.head) {
      // After the merge the status guards nothing, so it is written only where the old comment shows it to be wrong.
      const isSame =
        old && (status.state === "success" ? showsOpenGate(old.body) : textDigest(old.body) === textDigest(draft.body));
      if (!isSame) await forge.setStatus(threadRef.head, status);
    }
    const writing = (draft && (await preparePlanComment(context, threadRef, thread, draft, comments)))?.();
    const setStatuses = async () => {
      // The gate opens only on a plan that is on show.
      if (status.state === "success") await writing;
      if (isOpen && threadRef.head) await forge.setStatus(threadRef.head, status);
      if (queued) await forge.setStatus(queued, status);
    };
    const others = allInOrder([setStatuses(), changeLabels(context, { ...threadRef, labels }, labelChange)]);
    await Promise.allSettled([writing, others]);
    const comment = await writing;
    const shown = comment && draft && (await recordWritten(context, threadRef, thread, draft, comment));
    const [, changed] = await others;
    if (draft) edited = shown;
    // A write to the ledger that came last has shown what it says now, as a read would.
    maxAgeMs = comment && !shown ? Infinity : 0;
    labels = changed.labels;
    warnings.push(...changed.warnings);
    written = state;
  }
}

/** This run's idea of the pull request may be out of date, and then the comment is a newer run's to write. */
async function isCurrent(
  context: ActionContext,
  { number, head }: ThreadRef,
  { stage, revision }: ThreadView["content"],
): Promise<boolean> {
  if (stage === "closed") return isClosedOrRetargeted(await context.forge.pull(number), context.branch);
  if (stage !== "open" || revision?.head === head) return true;
  const pull = await context.forge.pull(number);
  return pull.state === "open" && pull.head === head;
}

/** What `syncComment` would write if the ledger were `snapshot`. Noting it with another write saves a push. */
export async function foreseeDraft(
  context: ActionContext,
  threadRef: ThreadRef,
  snapshot: LedgerSnapshot,
  options: SyncOptions,
): Promise<CommentDraft | undefined> {
  const view = await viewThread(context, threadRef, snapshot, options);
  const { own } = findLabelChange(threadRef, view.thread.labels ?? [], view.content.gate, view.governance);
  const draft = draftComment(view, options.comments, own);
  return draft && !isOnShow(view.thread, draft, options.comments) ? draft : undefined;
}

type ThreadView = Awaited<ReturnType<typeof viewThread>>;

async function viewThread(
  context: ActionContext,
  threadRef: ThreadRef,
  snapshot: LedgerSnapshot,
  options: SyncOptions,
) {
  const isOpen = threadRef.state === "open";
  const stage = threadRef.kind === "issue" ? "issue" : threadRef.state;
  const reviewContext = await fetchReviewContext(context, threadRef, snapshot);
  const { thread, approverContext } = reviewContext;
  const open = isOpen ? threadRef : undefined;
  // A preview that is still asked for can be approved as soon as its pull request is back, so its plan stays on show.
  const head = isOpen || stage === "closed" ? threadRef.head : undefined;
  const gate = withReservations(evaluateGate(reviewContext, head), reviewContext, open);
  const outdated = await findOutdatedPlans(context, threadRef, gate, snapshot);
  const postponed = await findPostponed(context, threadRef, gate, reviewContext, snapshot);
  const applyStatus = { ...findApplyStatus(threadRef, gate, snapshot, options.comments), outdated, postponed };
  const content = { gate, prefix: options.prefix, revision: thread.revisions.at(-1), stage, applyStatus } as const;
  return { thread, governance: approverContext.governance, content };
}

/** A thread gets its comment only once there is something to say. */
function draftComment(
  { thread, content }: ThreadView,
  comments: Comment[],
  labels: string[],
): CommentDraft | undefined {
  const { revision, gate } = content;
  const hasComment = thread.comment !== undefined || findPlanComment(comments, thread) !== undefined;
  if (!revision || !(hasComment || gate.previews || gate.clusters.length + gate.blockers.length > 0)) return undefined;
  return { body: `${planComment(content)}\n${PLAN_MARKER}`, revision: revision.id, labels };
}
