import type { BotCommand } from "../../event/commands.ts";
import type { ParsedCommand } from "../../event/parse.ts";
import { matchesAny, matchesPattern } from "../../lib/pattern.ts";
import type { Refusal } from "../../model/approval.ts";
import type { Comment } from "../../model/forge.ts";
import { statusTable } from "../../report/dashboard.ts";
import { refusalReply } from "../../report/reply.ts";
import type { ActionContext } from "../action-context.ts";
import { answerOnce } from "../threads/answer-once.ts";
import { fetchStatus } from "./fetch-status.ts";

/** Replies to a comment's `/status` with the dashboard's table, whether or not there is a dashboard. */
export async function answerStatus(
  context: ActionContext,
  on: { number: number; comment: Comment },
  typed: ParsedCommand[],
  prefix: string,
): Promise<void> {
  const answer = async () => {
    const { clusters } = await fetchStatus(context);
    const known = clusters.map(({ name }) => name);
    const refused = typed
      .map(({ line, command }) => ({ command: line, by: on.comment.author, refusals: findRefusals(command, known) }))
      .filter(({ refusals }) => refusals.length > 0);
    if (refused.length > 0) return { text: refusalReply(refused, prefix), reaction: "confused" as const };
    const patterns = typed.flatMap(({ command }) => patternsOf(command));
    const shown = clusters.filter(({ name }) => matchesAny(patterns, name.toLowerCase()));
    return { text: `${statusTable(shown, prefix)}\n`, reaction: "+1" as const };
  };
  await answerOnce(context, on, answer, "status");
}

function patternsOf(command: BotCommand): string[] {
  const named = command.kind === "status" ? command.clusters : [];
  return named.length > 0 ? named.map((one) => one.toLowerCase()) : ["*"];
}

function findRefusals(command: BotCommand, known: string[]): Refusal[] {
  if (command.kind === "bad-usage") return [command];
  return patternsOf(command)
    .filter((one) => one !== "*" && !known.some((name) => matchesPattern(one, name.toLowerCase())))
    .map((cluster) => ({ kind: "unknown-cluster", cluster, known }));
}
