import { threadCommandsIn } from "../../event/parse.ts";
import type { Refusal } from "../../model/approval.ts";
import type { Comment } from "../../model/forge.ts";
import { helpReply, refusalReply } from "../../report/reply.ts";
import { fetchTip, type ActionContext } from "../action-context.ts";
import { fetchCommandPrefix } from "../fetch-policy.ts";
import { answerOnce } from "./answer-once.ts";
import { forwardReplacements } from "./forward-replacements.ts";

/** Answers the commands in a comment on a thread that the ledger does not keep, once. `authors` are a pull request's. */
export async function refuseCommands(
  context: ActionContext,
  { number, comment, edited, authors = [] }: { number: number; comment: Comment; edited: boolean; authors?: string[] },
  refusal: Refusal,
  knownTip?: string,
): Promise<void> {
  const tip = knownTip ?? (await fetchTip(context));
  const prefix = await fetchCommandPrefix(context, tip);
  // Here a word that only looks like one of Slipway's commands is more likely another bot's.
  const typed = threadCommandsIn(comment.body, prefix).filter(({ command }) => command.kind !== "mistyped");
  if (comment.bot || typed.length === 0) return;

  const { author: by, createdAt: at } = comment;
  const refusals: Refusal[] = edited ? [refusal, { kind: "edited" }] : [refusal];
  const all = typed
    .filter(({ command }) => command.kind !== "help")
    .map(({ line }) => ({ command: line, by, refusals }));
  await answerOnce(context, { number, comment }, async () => {
    const { refused, replies } = await forwardReplacements(context, tip, { by, at, from: { number, authors } }, all);
    const parts = [
      ...replies,
      ...(refused.length > 0 ? [refusalReply(refused, prefix)] : []),
      ...(all.length < typed.length ? [helpReply(prefix)] : []),
    ];
    return { text: parts.join("\n"), reaction: refused.length > 0 ? "confused" : "+1" };
  });
}
