import { commandsIn } from "../../event/parse.ts";
import type { Refusal } from "../../model/approval.ts";
import type { Comment } from "../../model/forge.ts";
import { helpReply, refusalReply } from "../../report/reply.ts";
import { fetchTip, type ActionContext } from "../action-context.ts";
import { fetchCommandPrefix } from "../fetch-policy.ts";

/** Answers the commands in a comment on a thread that the ledger does not keep, once. */
export async function refuseCommands(
  context: ActionContext,
  { number, comment }: { number: number; comment: Comment },
  refusal: Refusal,
  tip?: string,
): Promise<void> {
  const { forge } = context;
  const prefix = await fetchCommandPrefix(context, tip ?? (await fetchTip(context)));
  // Here a word that only looks like one of Slipway's commands is more likely another bot's.
  const typed = commandsIn(comment.body, prefix).filter(({ command }) => command.kind !== "mistyped");
  if (comment.bot || typed.length === 0) return;
  const marker = `<!-- slipway:reply ${comment.id} -->`;
  const comments = await forge.comments(number);
  if (!comments.some(({ id }) => id === comment.id) || comments.some(({ body }) => body.includes(marker))) return;

  const refused = typed
    .filter(({ command }) => command.kind !== "help")
    .map(({ line }) => ({ command: line, by: comment.author, refusals: [refusal] }));
  const parts = [
    ...(refused.length > 0 ? [refusalReply(refused, prefix)] : []),
    ...(refused.length < typed.length ? [helpReply(prefix)] : []),
  ];
  await forge.react(comment.id, refused.length > 0 ? "confused" : "+1");
  await forge.createComment(number, `${parts.join("\n")}\n${marker}`);
}
