import { threadCommandsIn, type ParsedCommand } from "../../event/parse.ts";
import type { Refusal } from "../../model/approval.ts";
import type { Comment } from "../../model/forge.ts";
import { helpReply, refusalReply } from "../../report/reply.ts";
import { fetchTip, type ActionContext } from "../action-context.ts";
import { fetchCommandPrefix } from "../fetch-policy.ts";
import { answerOnce } from "./answer-once.ts";
import { forwardReplacements } from "./forward-replacements.ts";

/** What came of a comment's commands. */
export interface CommandsRun {
  replies: string[];
  refused: Parameters<typeof refusalReply>[0];
}

/** A comment on a thread that the ledger does not keep. `authors` are a pull request's. */
interface LooseComment {
  number: number;
  comment: Comment;
  edited: boolean;
  authors?: string[];
}

/** Refuses a comment's commands, but for those that are sent on to a cluster issue. */
export async function refuseCommands(
  context: ActionContext,
  on: LooseComment,
  refusal: Refusal,
  knownTip?: string,
): Promise<void> {
  const refusals: Refusal[] = on.edited ? [refusal, { kind: "edited" }] : [refusal];
  await answerLooseComment(context, on, knownTip ?? (await fetchTip(context)), (typed) =>
    refuseAll(typed, on.comment, refusals),
  );
}

export function refuseAll(typed: ParsedCommand[], { author: by }: Comment, refusals: Refusal[]): CommandsRun {
  return { replies: [], refused: typed.map(({ line }) => ({ command: line, by, refusals })) };
}

/** Has `run` deal with a comment's commands, and answers it, once. */
export async function answerLooseComment(
  context: ActionContext,
  { number, comment, authors = [] }: LooseComment,
  tip: string,
  run: (typed: ParsedCommand[]) => CommandsRun | Promise<CommandsRun>,
): Promise<void> {
  const prefix = await fetchCommandPrefix(context, tip);
  // Here a word that only looks like one of Slipway's commands is more likely another bot's.
  const typed = threadCommandsIn(comment.body, prefix).filter(({ command }) => command.kind !== "mistyped");
  if (comment.bot || typed.length === 0) return;

  const { author: by, createdAt: at } = comment;
  const all = typed.filter(({ command }) => command.kind !== "help");
  await answerOnce(context, { number, comment }, async () => {
    const ran = await run(all);
    const origin = { by, at, from: { number, authors } };
    const { refused, replies } = await forwardReplacements(context, tip, origin, ran.refused);
    const parts = [
      ...ran.replies,
      ...replies,
      ...(refused.length > 0 ? [refusalReply(refused, prefix)] : []),
      ...(all.length < typed.length ? [helpReply(prefix)] : []),
    ];
    return { text: parts.join("\n"), reaction: refused.length > 0 ? "confused" : "+1" };
  });
}
