import { ANYWHERE } from "../../event/commands.ts";
import { commandsIn } from "../../event/parse.ts";
import type { Trigger } from "../../event/trigger.ts";
import { fetchTip, type ActionContext } from "../action-context.ts";
import { answerStatus } from "../dashboard/answer-status.ts";
import { fetchCommandPrefix } from "../fetch-policy.ts";
import { takeInFreezes } from "./freezes.ts";

/** Runs a writer's commands that belong to no thread. True when that may have changed which clusters wait. */
export async function runAnywhereCommands(
  context: ActionContext,
  trigger: Extract<Trigger, { kind: "comment" }>,
): Promise<boolean> {
  const { comment, number, edited } = trigger;
  if (comment.bot || !ANYWHERE.some((name) => comment.body.toLowerCase().includes(name))) return false;
  const tip = await fetchTip(context);
  const prefix = await fetchCommandPrefix(context, tip);
  const typed = commandsIn(comment.body, prefix);
  const changesWaits =
    typed.some(({ anywhere }) => anywhere === "freeze" || anywhere === "unfreeze") &&
    (await takeInFreezes(context, tip, { ...comment, thread: number, edited }));
  const asked = typed.filter(({ anywhere }) => anywhere === "status");
  if (asked.length > 0) await answerStatus(context, trigger, asked, prefix);
  return changesWaits;
}
