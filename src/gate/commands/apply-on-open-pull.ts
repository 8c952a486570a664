import type { BotCommand } from "../../event/commands.ts";
import { latestPlan } from "../../model/thread.ts";
import { listPreviews } from "../../state/identity.ts";
import { findPlansBeforeMerge } from "../reservations.ts";
import { runApplyCommand } from "./cluster-commands.ts";
import {
  refuseCommand,
  resolveName,
  type CommandContext,
  type CommandOrigin,
  type CommandResult,
} from "./command-context.ts";
import { runApplyBeforeMerge } from "./reserve-commands.ts";

/** `/apply` on an open pull request. It resumes a preview's approved apply, and leaves the rest to `apply: before-merge`. */
export function runApplyOnOpenPull(
  command: Extract<BotCommand, { kind: "apply" }>,
  origin: CommandOrigin,
  context: CommandContext,
): CommandResult {
  const { thread, snapshot } = context;
  const own = listPreviews(snapshot).filter(({ preview }) => preview.pull === thread.number && !preview.teardown);
  const named = command.clusters.map((typed) =>
    resolveName(
      own.map(({ name }) => name),
      typed,
    ),
  );
  const hasOthers = named.length === 0 && findPlansBeforeMerge(context).length > 0;
  const meant = own.filter(({ name, parked }) => (named.length > 0 ? named.includes(name) : !hasOthers || parked));
  if (meant.length === 0) return runApplyBeforeMerge(command, origin, context);

  const outdated = meant.filter(
    ({ name, reservation }) => latestPlan(thread, name)?.edits.token !== reservation?.edits.token,
  );
  const clusters = meant.map(({ name }) => name);
  const resumed =
    outdated.length > 0
      ? refuseCommand(...outdated.map(({ name }) => ({ kind: "preview-outdated" as const, cluster: name })))
      : runApplyCommand({ ...command, clusters }, origin, context);
  const others = named.filter((name) => !clusters.includes(name));
  if (others.length === 0 && !hasOthers) return resumed;
  const rest = runApplyBeforeMerge({ ...command, clusters: others }, origin, {
    ...context,
    thread: resumed.thread ?? thread,
  });
  return {
    ...rest,
    thread: rest.thread ?? resumed.thread,
    refusals: [...(resumed.refusals ?? []), ...(rest.refusals ?? [])],
  };
}
