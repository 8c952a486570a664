import type { ParsedCommand } from "../../event/parse.ts";
import type { Trigger } from "../../event/trigger.ts";
import { runUnlock } from "../../gate/commands/cluster-commands.ts";
import { routeDashboardCommand, type PassedCommand } from "../../gate/commands/dashboard-commands.ts";
import type { Refusal } from "../../model/approval.ts";
import type { Comment } from "../../model/forge.ts";
import { passedOnReply, unlockedReply } from "../../report/dashboard-reply.ts";
import { unlockByCommand } from "../../state/lock.ts";
import type { ActionContext } from "../action-context.ts";
import { fetchCommandPrefix } from "../fetch-policy.ts";
import { findBreakableLocks } from "../threads/breakable-locks.ts";
import { listThread } from "../threads/listing.ts";
import { processListed } from "../threads/process-commands.ts";
import { answerLooseComment, refuseAll, type CommandsRun } from "../threads/refuse-commands.ts";
import { resolveIssue, resolvePull } from "../threads/resolve-thread.ts";
import { fetchStatus } from "./fetch-status.ts";

/** Runs and answers the commands of a writer's comment on the dashboard, but for those that work on any issue. True if one was carried out. */
export async function answerOnDashboard(
  context: ActionContext,
  on: Extract<Trigger, { kind: "comment" }>,
  tip: string,
): Promise<boolean> {
  let acted = false;
  await answerLooseComment(context, on, tip, async (typed) => {
    if (on.edited) return refuseAll(typed, on.comment, [{ kind: "edited" }]);
    const run = await runDashboardCommands(context, on.comment, typed);
    acted = run.replies.length > 0;
    return run;
  });
  return acted;
}

async function runDashboardCommands(
  context: ActionContext,
  comment: Comment,
  typed: ParsedCommand[],
): Promise<CommandsRun> {
  const { clusters, tip } = await fetchStatus(context);
  const prefix = await fetchCommandPrefix(context, tip);
  const run: CommandsRun = { replies: [], refused: [] };
  const toPass: PassedCommand[] = [];
  for (const { line, command } of typed) {
    const refuse = (refusals: Refusal[], partly?: boolean) =>
      refusals.length > 0 && run.refused.push({ command: line, by: comment.author, refusals, partly });
    if (command.kind === "unlock") {
      const { unlock, refusals = [] } = await unlockCluster(context, command.cluster, comment);
      if (unlock !== undefined) run.replies.push(unlockedReply(unlock, prefix));
      refuse(refusals);
    } else {
      const { passed, refusals } = routeDashboardCommand(command, clusters, prefix);
      toPass.push(...passed);
      refuse(refusals, passed.length > 0);
    }
  }
  const told: number[] = [];
  for (const number of new Set(toPass.map(({ thread }) => thread))) {
    const lines = toPass.filter(({ thread }) => thread === number).map(({ words }) => prefix + words.join(" "));
    const receipt = await passOn(context, number, { ...comment, body: lines.join("\n") }, tip);
    if (receipt?.accepted) told.push(number);
    run.refused.push(...(receipt?.refused ?? []).map((one) => ({ ...one, by: comment.author })));
  }
  return told.length > 0 ? { ...run, replies: [...run.replies, passedOnReply(told)] } : run;
}

/** Runs the comment as if it had been typed on the thread, among that thread's own. */
async function passOn(context: ActionContext, number: number, comment: Comment, tip: string) {
  const isIssue = (await context.ledger.read(Infinity)).thread(number)?.kind === "issue";
  const threadRef = isIssue
    ? await resolveIssue(context, number, tip)
    : await resolvePull(context, await context.forge.pull(number), tip);
  // Whoever commented did not mean what was merged afterwards.
  if (!threadRef || (threadRef.mergedAt ?? 0) > comment.createdAt) return undefined;
  const listing = await listThread(context, threadRef);
  const comments = [...listing.comments, comment];
  const receipts = await processListed(
    context,
    threadRef,
    tip,
    { ...listing, comments },
    { comment, edited: false, passedOn: true },
  );
  return receipts.find((one) => one.comment === comment.id);
}

/** It needs no thread: a terminal's lock has none. */
async function unlockCluster(context: ActionContext, typed: string, { author: by, createdAt: at }: Comment) {
  const findRunning = await findBreakableLocks(context, [typed], await context.ledger.read(Infinity));
  return context.ledger.update(`${by} unlocks ${typed} on the dashboard`, (snapshot) => {
    const clusters = snapshot.clusterNames();
    const result = runUnlock(typed, { by, at }, { snapshot, running: findRunning(snapshot), clusters });
    const record = result.unlock === undefined ? undefined : snapshot.cluster(result.unlock);
    return { write: record && { clusters: [unlockByCommand(record, { by, at })] }, result };
  });
}
