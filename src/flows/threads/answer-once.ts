import type { Comment, Reaction } from "../../model/forge.ts";
import type { ActionContext } from "../action-context.ts";

/** Replies to a comment that the ledger keeps no record of, unless it was deleted or has its reply. */
export async function answerOnce(
  { forge }: ActionContext,
  { number, comment }: { number: number; comment: Comment },
  { text, reaction, topic = "reply" }: { text: string; reaction: Reaction; topic?: string },
): Promise<void> {
  const marker = `<!-- slipway:${topic} ${comment.id} -->`;
  const comments = await forge.comments(number);
  if (!comments.some(({ id }) => id === comment.id) || comments.some(({ body }) => body.includes(marker))) return;
  await forge.react(comment.id, reaction);
  await forge.createComment(number, `${text}\n${marker}`);
}
