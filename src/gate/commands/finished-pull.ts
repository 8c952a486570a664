import type { BotCommand } from "../../event/commands.ts";
import { plansOf } from "../../model/thread.ts";
import { refuseCommand, resolveName, type CommandContext, type CommandResult } from "./command-context.ts";

/** Turns the result of a command into a refusal where the merged pull request has nothing left for it to act on. */
export function refuseIfFinished(
  command: BotCommand,
  result: CommandResult,
  { waiting, thread, clusters, snapshot }: CommandContext,
): CommandResult {
  if (!waiting || result.refusals?.length) return result;
  // The hold is recorded all the same, because blocking is never refused.
  if (command.kind === "hold" && waiting.resumable.length === 0)
    return { ...result, refusals: [{ kind: "nothing-to-hold" }] };
  if ((command.kind === "approve" || command.kind === "lgtm") && waiting.resumable.length === 0)
    return refuseCommand({ kind: "nothing-to-approve" });
  if (command.kind !== "plan" && command.kind !== "apply") return result;

  const open = command.kind === "plan" ? waiting.unapplied : waiting.resumable;
  const known = [...new Set([...open, ...plansOf(thread).map(({ plan }) => plan.cluster)])];
  const named = command.clusters.map((name) => resolveName(known, name));
  const finished = named.filter((name) => !open.includes(name));
  if (named.length === 0 ? open.length > 0 : finished.length === 0) return result;
  // Its comment advises `/plan` after a failed one, also when the change has been reverted since.
  const failed = clusters.filter((name) => !open.includes(name) && snapshot.cluster(name)?.parked?.why === "failed");
  const refusal = refuseCommand({ kind: "nothing-waits", clusters: finished, ...(failed.length > 0 && { failed }) });
  // `/apply` still starts a look for due work, so it is recorded, and the reply says what it will not do.
  return command.kind === "apply" || finished.length < named.length ? { ...result, ...refusal } : refusal;
}
