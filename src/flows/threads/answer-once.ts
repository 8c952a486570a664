import type { Comment, Reaction } from "../../model/forge.ts";
import type { ActionContext } from "../action-context.ts";

interface Answer {
  text: string;
  reaction: Reaction;
}

/** Replies to a comment that the ledger keeps no record of, unless it was deleted or has its reply. Only then is `answer` called. */
export async function answerOnce(
  { forge }: ActionContext,
  { number, comment }: { number: number; comment: Comment },
  answer: () => Promise<Answer>,
  topic = "reply",
): Promise<void> {
  const marker = `<!-- slipway:${topic} ${comment.id} -->`;
  const comments = await forge.comments(number);
  if (!comments.some(({ id }) => id === comment.id) || comments.some(({ body }) => body.includes(marker))) return;
  const { text, reaction } = await answer();
  await forge.react(comment.id, reaction);
  await forge.createComment(number, `${text}\n${marker}`);
}
