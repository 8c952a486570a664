import { PLAN_MARKER } from "../../event/prefilter.ts";
import { evaluateGate, type ReviewContext } from "../../gate/gate.ts";
import type { Gate } from "../../model/approval.ts";
import type { Comment } from "../../model/forge.ts";
import { JUST_READ_MS } from "../../model/ledger.ts";
import { planComment } from "../../report/comment.ts";
import { gateStatus, labelsOf, MANAGED_LABELS } from "../../report/gate.ts";
import { addCommentText, markShown, revisionIn, textDigest } from "../../state/revisions.ts";
import type { ActionContext } from "../action-context.ts";
import type { ThreadRef } from "../work.ts";
import { fetchCommandPrefix, findPlanComment, processCommands } from "./process-commands.ts";
import { fetchReviewContext, threadRecord } from "./review-context.ts";

/** A job summary may have 1 MiB. */
const SUMMARY_LIMIT = 900_000;
const ROUNDS = 5;

export interface SyncedComment {
  gate: Gate;
  /** The current revision's ID. */
  plan?: string;
  /** The comment, with the detail that it has no room for. */
  summary: () => string;
}

/**
 * Makes the comment, status and labels say what the ledger says. Another run may write the ledger or the comment
 * meanwhile, so it ends only when what it wrote is still what the ledger says.
 */
export async function syncComment(
  context: ActionContext,
  threadRef: ThreadRef,
  tip: string,
  queued?: string,
): Promise<SyncedComment> {
  const prefix = await fetchCommandPrefix(context, tip);
  const stage = threadRef.kind === "issue" ? "issue" : threadRef.state === "open" ? "open" : "merged";
  let labels = threadRef.labels;
  let written: string | undefined;
  // Commands that were given while the old plan was on show are bound to it before it goes.
  let comments = await processCommands(context, threadRef, tip);
  for (let round = 1; ; round++) {
    const reviewContext = await fetchReviewContext(
      context,
      threadRef,
      await context.ledger.read(round === 1 ? JUST_READ_MS : 0),
    );
    const revision = reviewContext.thread.revisions.at(-1);
    const gate = evaluateGate(reviewContext, threadRef.state === "open" ? threadRef.head : undefined);
    const text = { gate, prefix, revision, stage } as const;
    const standings = gate.clusters.map((standing) => ({ ...standing, record: standing.record.id }));
    const state = JSON.stringify([revision?.id, { ...gate, clusters: standings }]);
    if (state === written || round > ROUNDS) {
      return { gate, plan: revision?.id, summary: () => planComment({ ...text, limit: SUMMARY_LIMIT }) };
    }

    if (written !== undefined) comments = await context.forge.comments(threadRef.number);
    // This run's idea of the head may be out of date, and then the comment is a newer run's to write.
    const current =
      threadRef.state !== "open" || revision?.head === threadRef.head || (await isHead(context, threadRef));
    if (!current) return { gate, plan: revision?.id, summary: () => "" };
    const body = `${planComment(text)}\n${PLAN_MARKER}`;
    const worthSaying = gate.clusters.length + gate.blockers.length > 0;
    if (revision)
      await write(context, threadRef, reviewContext, { body, revision: revision.id, comments, worthSaying });
    const status = { ...gateStatus(gate, prefix), url: revision?.url };
    if (threadRef.state === "open" && threadRef.head) await context.forge.setStatus(threadRef.head, status);
    if (queued) await context.forge.setStatus(queued, status);
    labels = await relabel(context, { ...threadRef, labels }, gate, reviewContext);
    written = state;
  }
}

async function isHead({ forge }: ActionContext, threadRef: ThreadRef): Promise<boolean> {
  return (await forge.pull(threadRef.number)).head === threadRef.head;
}

interface Text {
  body: string;
  revision: string;
  comments: Comment[];
  worthSaying: boolean;
}

async function write(
  context: ActionContext,
  threadRef: ThreadRef,
  { thread }: ReviewContext,
  { body, revision, comments, worthSaying }: Text,
) {
  const { forge, ledger } = context;
  const old = findPlanComment(comments, thread);
  if (!old && thread.comment === undefined && !worthSaying) return;
  const twins = comments.filter(
    (one) => one.bot && one !== old && old?.id === thread.comment && revisionIn(thread, one),
  );
  for (const twin of twins) await forge.deleteComment(twin.id);
  if (old && old.id === thread.comment && textDigest(old.body) === textDigest(body)) return;

  await ledger.update(`Draft the comment on #${threadRef.number}`, (snapshot) => ({
    write: { threads: [addCommentText(threadRecord(threadRef, snapshot), body, revision)] },
    result: undefined,
  }));
  const id = old?.id ?? thread.comment;
  const edited = id === undefined ? undefined : await forge.editComment(id, body);
  const comment = edited ?? (await forge.createComment(threadRef.number, body));
  if (comment.id === thread.comment && thread.shown.at(-1)?.revision === revision) return;

  const winner = await ledger.update(`Show plan ${revision} on #${threadRef.number}`, (snapshot) => {
    const now = threadRecord(threadRef, snapshot);
    if (now.comment !== thread.comment && now.comment !== comment.id) return { result: now.comment };
    return { write: { threads: [{ ...markShown(now, comment), comment: comment.id }] }, result: comment.id };
  });
  // Two runs each made a comment, and the other one was noted first.
  if (winner === undefined || winner === comment.id) return;
  await forge.deleteComment(comment.id);
  await forge.editComment(winner, body);
}

async function relabel(
  { forge }: ActionContext,
  threadRef: ThreadRef,
  gate: Gate,
  { approverContext: { governance } }: ReviewContext,
): Promise<string[]> {
  if (!governance.policy.labels) return threadRef.labels;
  const files = gate.clusters.flatMap(({ record }) => record.edits.files);
  const wanted = [...new Set([...labelsOf(gate), ...files.flatMap((file) => governance.ownersOf(file).labels)])];
  const add = wanted.filter((label) => !threadRef.labels.includes(label));
  const remove = threadRef.labels.filter((label) => MANAGED_LABELS.includes(label) && !wanted.includes(label));
  if (threadRef.kind === "issue" || add.length + remove.length === 0) return threadRef.labels;
  await forge.label(threadRef.number, { add, remove });
  return [...threadRef.labels.filter((label) => !remove.includes(label)), ...add];
}
