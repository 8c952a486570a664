import type { Trigger } from "../event/trigger.ts";
import type { CommandReceipt } from "../gate/commands/pending-commands.ts";
import type { Comment, PullRequest } from "../model/forge.ts";
import { JUST_READ_MS } from "../model/ledger.ts";
import type { ThreadRecord } from "../model/thread.ts";
import { dashboardIssue } from "../state/dashboard.ts";
import { fetchTip, type ActionContext } from "./action-context.ts";
import { answerOnDashboard } from "./dashboard/run-commands.ts";
import { wasMergedBeforeRename } from "./default-branch/renamed-branch.ts";
import { routeDue } from "./default-branch/route-due.ts";
import { fetchTipAndLedger, startFetching } from "./pull-request/head-start.ts";
import { awaitPlanCommand, needsPlan, routePull } from "./pull-request/route-pull.ts";
import { gateStackLayer } from "./pull-request/stack-layer.ts";
import { noteUnappliedMerge } from "./pull-request/unapplied-merge.ts";
import { hasReservedWork, routeClosed } from "./reservation/route-reserved.ts";
import { settleReservations } from "./reservation/settle.ts";
import { runAnywhereCommands } from "./threads/anywhere.ts";
import { followRenames } from "./threads/follow-renames.ts";
import { wasForwarded } from "./threads/forward-replacements.ts";
import { processCommands } from "./threads/process-commands.ts";
import { refuseCommands } from "./threads/refuse-commands.ts";
import { refuseOutsider } from "./threads/refuse-outsider.ts";
import { resolveIssue, resolvePull } from "./threads/resolve-thread.ts";
import { threadRecord } from "./threads/review-context.ts";
import { newRouting, type Routing, type ThreadRef } from "./work.ts";

/** Runs pending commands, and decides what this run is to do. It runs none of the repository's code. */
export async function route(context: ActionContext, trigger: Trigger): Promise<Routing> {
  const { ledger } = context;
  if (trigger.kind === "nothing") return newRouting({ note: trigger.why });
  if (trigger.kind === "push" || trigger.kind === "sweep") {
    const drift = trigger.kind === "sweep";
    // A public repository's schedule starts the workflow as a bot.
    const byHand = drift && trigger.by?.endsWith("[bot]") === false;
    const due = await routeDue(context, await fetchTip(context), { allThreads: true, drift, byHand });
    // An apply writes its lock before its engine runs, but a plan writes only afterwards.
    if (due.work.some(({ phase }) => phase === "plan") && !(await ledger.read(Infinity)).exists)
      await ledger.checkWritable?.("Start the ledger");
    return due;
  }

  if (await isFromOutsider(context, trigger)) {
    if (trigger.kind === "comment") await refuseOutsider(context, trigger);
    return newRouting({ note: "Commands and reviews need write access." });
  }

  const changesWaits = trigger.kind === "comment" && (await runAnywhereCommands(context, trigger));
  const routing = await routeThread(context, trigger, changesWaits);
  if (routing.pull)
    return { ...routing, hasDashboard: changesWaits && dashboardIssue(await ledger.read(Infinity)) !== undefined };
  const allThreads = trigger.kind === "comment" && (await wasForwarded(context, trigger));
  if (!allThreads && (!changesWaits || routing.looksAgain)) return routing;
  return { ...(await routeDue(context, await fetchTip(context), { allThreads })), threadRefs: routing.threadRefs };
}

async function routeThread(
  context: ActionContext,
  trigger: Extract<Trigger, { number: number }>,
  changesWaits: boolean,
): Promise<Routing> {
  const { forge, ledger, branch } = context;
  ledger.follow([trigger.number]);
  // A plan is as old as what it knows of its pull request, so it never replaces one that was begun after the merge.
  const startedAt = context.host.clock.now();
  const started = trigger.kind === "pull" && trigger.head ? startFetching(context, trigger.head) : undefined;
  const pull = trigger.kind === "comment" && !trigger.onPull ? undefined : await forge.pull(trigger.number);
  if (pull && !(await isForDefaultBranch(context, pull))) {
    if (trigger.kind === "comment")
      await refuseCommands(context, { ...trigger, authors: [pull.author] }, { kind: "other-base", branch });
    if (pull.state === "open" && pull.trunk === branch)
      await gateStackLayer(context, pull, trigger.kind === "queue" ? trigger.commit : undefined);
    const released = trigger.kind === "pull" && (await routeClosed(context, pull, trigger));
    return released || newRouting({ note: `Slipway acts only on ${branch}.` });
  }
  if (pull && (trigger.kind === "closed" || (trigger.kind === "pull" && pull.state !== "open"))) {
    if (trigger.kind === "closed" && pull.state === "merged")
      await noteUnappliedMerge(context, pull, trigger.dependabot);
    const released = trigger.kind === "closed" && (await routeClosed(context, pull, trigger));
    return released || newRouting({ note: `It is ${pull.state}.` });
  }
  const seenTip = await (started ? started() : fetchTipAndLedger(context));
  const { tip } =
    "readOnly" in trigger && trigger.readOnly
      ? { tip: seenTip }
      : await settleReservations(context, seenTip, await ledger.read(Infinity));
  const threadRef = pull ? await resolvePull(context, pull, tip) : await resolveIssue(context, trigger.number, tip);
  if (!threadRef && trigger.kind === "comment" && trigger.number === dashboardIssue(await ledger.read(Infinity))) {
    const acted = await answerOnDashboard(context, trigger, tip);
    return acted ? routeDue(context, tip, { allThreads: true }) : newRouting({ hasDashboard: true });
  }
  if (!threadRef) {
    if (trigger.kind === "comment") await refuseCommands(context, trigger, { kind: "not-a-cluster-issue" }, tip);
    return newRouting({ note: "It is not a cluster issue." });
  }
  const threadRefs = [threadRef];
  if (trigger.kind === "review") return newRouting({ threadRefs });
  if (trigger.kind === "queue") return newRouting({ threadRefs, queued: trigger.commit });

  const eventComment = trigger.kind === "comment" ? { comment: trigger.comment, edited: trigger.edited } : undefined;
  const isSilent = trigger.kind === "pull" && isUntouched(pull, threadRecord(threadRef, await ledger.read(Infinity)));
  const receipts = isSilent ? [] : (await processCommands(context, threadRef, tip, eventComment)).receipts;
  if (threadRef.state === "closed") return newRouting();
  if (eventComment && !startsWork(threadRef, eventComment.comment, receipts)) return newRouting({ threadRefs });
  if (!pull || pull.state === "merged")
    return { ...(await routeDue(context, tip, { thread: threadRef.number })), threadRefs };

  await followRenames(context, threadRef, await ledger.read(JUST_READ_MS));
  const snapshot = await ledger.read(JUST_READ_MS);
  if (trigger.kind === "comment") {
    const thread = threadRecord(threadRef, snapshot);
    const mayApply = startsWork({ ...threadRef, state: "merged" }, trigger.comment, receipts);
    if (mayApply && hasReservedWork(pull.number, snapshot, needsPlan(pull, thread, snapshot))) {
      const due = await routeDue(context, tip, { thread: pull.number });
      return { ...due, threadRefs, thenPlan: thread.requests.plan && pull.number };
    }
    if (!needsPlan(pull, thread, snapshot)) return newRouting({ threadRefs });
    // What the comment asks for elsewhere comes before a plan that it does not ask for.
    if (!thread.requests.plan && (changesWaits || (await wasForwarded(context, trigger))))
      return newRouting({ threadRefs });
  }
  const { next: routed, work } = await routePull(context, pull, threadRef, snapshot);
  const next = { ...routed, revision: { ...routed.revision, startedAt } };
  if ((work.length > 0 || next.revision.reserved) && trigger.kind === "pull" && trigger.dependabot) {
    const note = "A run that Dependabot started runs no engine. Somebody with write access can comment /plan.";
    return newRouting({ pull: awaitPlanCommand(next, threadRecord(threadRef, snapshot)), threadRefs, note });
  }
  return newRouting({ work, pull: next, threadRefs });
}

/** It has no command, and no plan that a review could approve. Its reviews are read before the first plan is shown. */
function isUntouched(pull: PullRequest | undefined, { commentTexts }: ThreadRecord): boolean {
  return pull?.commentCount === 0 && commentTexts.length === 0;
}

/** Asked before anything else is, because anybody can start such a run. */
async function isFromOutsider({ forge }: ActionContext, trigger: Trigger): Promise<boolean> {
  // The bot's comment starts a run only when a writer has edited it.
  if (trigger.kind === "comment") return !trigger.comment.bot && !(await forge.canWrite(trigger.comment.author));
  return trigger.kind === "review" && trigger.reviewer !== undefined && !(await forge.canWrite(trigger.reviewer));
}

/** Work may ask an environment's reviewers, so a refused command starts no apply. */
function startsWork({ state }: ThreadRef, { id, bot }: Comment, receipts: CommandReceipt[]): boolean {
  if (bot || receipts.some(({ acted }) => acted)) return true;
  // With no receipt, another run took the command in, and may have left its work to this one.
  const isAnswered = receipts.some(({ comment }) => comment === id);
  // A writer's command on an open pull request still makes up for a plan whose run was dropped.
  return state === "open" || !isAnswered;
}

async function isForDefaultBranch({ branch, ledger, repo }: ActionContext, pull: PullRequest): Promise<boolean> {
  if (pull.baseBranch === branch) return true;
  return pull.state === "merged" && wasMergedBeforeRename(pull, await ledger.read(), (name) => repo.tip(name));
}
