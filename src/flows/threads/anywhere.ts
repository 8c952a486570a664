import { ANYWHERE } from "../../event/commands.ts";
import { commandsIn } from "../../event/parse.ts";
import type { Trigger } from "../../event/trigger.ts";
import { fetchTip, type ActionContext } from "../action-context.ts";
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
  const names = commandsIn(comment.body, await fetchCommandPrefix(context, tip)).map(({ anywhere }) => anywhere);
  if (!names.includes("freeze") && !names.includes("unfreeze")) return false;
  return takeInFreezes(context, tip, { ...comment, thread: number, edited });
}
