// A text is noted in the ledger before it goes into the plan comment, and afterwards from when it was on show.
import type { Comment } from "../../model/forge.ts";
import type { ThreadRecord } from "../../model/thread.ts";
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
import { threadRecord } from "./review-context.ts";

/** A text for the plan comment, and the labels that are to be added with it. */
export interface CommentDraft {
  body: string;
  revision: string;
  labels: string[];
}

export function noteDraft(thread: ThreadRecord, { body, revision, labels }: CommentDraft): ThreadRecord {
  return addOwnLabels(addCommentText(thread, body, revision), labels);
}

function isLatestDraft({ commentTexts }: ThreadRecord, { body, revision }: CommentDraft): boolean {
  const latest = commentTexts.at(-1);
  return latest?.text === textDigest(body) && latest.revision === revision;
}

export function isOnShow(thread: ThreadRecord, { body }: CommentDraft, comments: Comment[]): boolean {
  const old = findPlanComment(comments, thread);
  return old !== undefined && old.id === thread.comment && textDigest(old.body) === textDigest(body);
}

/** Notes the text, and gives the function that writes it, unless it needs no writing. `recordWritten` must follow. */
export async function preparePlanComment(
  { forge, ledger }: ActionContext,
  threadRef: ThreadRef,
  thread: ThreadRecord,
  draft: CommentDraft,
  comments: Comment[],
): Promise<(() => Promise<Comment>) | undefined> {
  const { number } = threadRef;
  const old = findPlanComment(comments, thread);
  const duplicates = comments.filter(
    (one) => one.bot && one !== old && old?.id === thread.comment && revisionIn(thread, one),
  );
  for (const { id } of duplicates) await forge.deleteComment(id);
  // A later draft may have been written since the comments were listed.
  if (isOnShow(thread, draft, comments) && thread.commentTexts.at(-1)?.text === textDigest(draft.body))
    return undefined;

  if (!isLatestDraft(thread, draft)) {
    await ledger.update(`Draft the comment on #${number}`, (snapshot) => ({
      write: { threads: [noteDraft(threadRecord(threadRef, snapshot), draft)] },
      result: undefined,
    }));
  }
  const id = old?.id ?? thread.comment;
  return async () => {
    const edited = id === undefined ? undefined : await forge.editComment(id, draft.body);
    return edited ?? forge.createComment(number, draft.body);
  };
}

/** Gives the edited comment, if the ledger seemed to know already which plan it shows. Else it has just seen the ledger. */
export async function recordWritten(
  { forge, ledger }: ActionContext,
  threadRef: ThreadRef,
  thread: ThreadRecord,
  { body, revision }: CommentDraft,
  comment: Comment,
): Promise<Comment | undefined> {
  const { number } = threadRef;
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

/** A slow edit has put an older plan back on show, to which an `/approve` of that moment must bind. */
export function recordShown({ ledger }: ActionContext, threadRef: ThreadRef, comment: Comment): Promise<void> {
  return ledger.update(`Note what #${threadRef.number} showed`, (snapshot) => ({
    write: { threads: [markShown(threadRecord(threadRef, snapshot), comment)] },
    result: undefined,
  }));
}
