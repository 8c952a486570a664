import { threadCommandsIn } from "../../event/parse.ts";
import type { Refusal } from "../../model/approval.ts";
import type { Comment } from "../../model/forge.ts";
import { helpReply, refusalReply } from "../../report/reply.ts";
import { fetchTip, type ActionContext } from "../action-context.ts";
import { fetchCommandPrefix } from "../fetch-policy.ts";
import { answerOnce } from "./answer-once.ts";

/** Answers the commands in a comment on a thread that the ledger does not keep, once. */
export async function refuseCommands(
  context: ActionContext,
  { number, comment }: { number: number; comment: Comment },
  refusal: Refusal,
  tip?: string,
): Promise<void> {
  const prefix = await fetchCommandPrefix(context, tip ?? (await fetchTip(context)));
  // Here a word that only looks like one of Slipway's commands is more likely another bot's.
  const typed = threadCommandsIn(comment.body, prefix).filter(({ command }) => command.kind !== "mistyped");
  if (comment.bot || typed.length === 0) return;

  const refused = typed
    .filter(({ command }) => command.kind !== "help")
    .map(({ line }) => ({ command: line, by: comment.author, refusals: [refusal] }));
  const parts = [
    ...(refused.length > 0 ? [refusalReply(refused, prefix)] : []),
    ...(refused.length < typed.length ? [helpReply(prefix)] : []),
  ];
  const reaction = refused.length > 0 ? "confused" : "+1";
  await answerOnce(context, { number, comment }, { text: parts.join("\n"), reaction });
}
