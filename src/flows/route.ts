import type { Trigger } from "../event/trigger.ts";
import type { CommandReceipt } from "../gate/commands/pending-commands.ts";
import type { Comment, PullRequest } from "../model/forge.ts";
import { JUST_READ_MS } from "../model/ledger.ts";
import { fetchTip, type ActionContext } from "./action-context.ts";
import { wasMergedBeforeRename } from "./default-branch/renamed-branch.ts";
import { routeDue } from "./default-branch/route-due.ts";
import { needsPlan, routePull } from "./pull-request/route-pull.ts";
import { followRenames } from "./threads/follow-renames.ts";
import { processCommands } from "./threads/process-commands.ts";
import { refuseCommands } from "./threads/refuse-commands.ts";
import { resolveIssue, resolvePull } from "./threads/resolve-thread.ts";
import { threadRecord } from "./threads/review-context.ts";
import { newRouting, type Routing, type ThreadRef } from "./work.ts";

/** Runs pending commands, and decides what this run is to do. It runs none of the repository's code. */
export async function route(context: ActionContext, trigger: Trigger): Promise<Routing> {
  const { forge, ledger, branch } = context;
  if (trigger.kind === "nothing") return newRouting({ note: trigger.why });
  if (trigger.kind === "push" || trigger.kind === "sweep") {
    return routeDue(context, await fetchTip(context), { allThreads: true, drift: trigger.kind === "sweep" });
  }

  // A plan is as old as what it knows of its pull request, so it never replaces one that was begun after the merge.
  const startedAt = context.host.clock.now();
  const pull = trigger.kind === "comment" && !trigger.onPull ? undefined : await forge.pull(trigger.number);
  if (pull && !(await isForDefaultBranch(context, pull))) {
    if (trigger.kind === "comment") await refuseCommands(context, trigger, { kind: "other-base", branch });
    return newRouting({ note: `Slipway acts only on ${branch}.` });
  }
  if (pull && pull.state !== "open" && trigger.kind === "pull") return newRouting({ note: `It is ${pull.state}.` });
  const [tip] = await Promise.all([fetchTip(context), ledger.read()]);
  const threadRef = pull ? await resolvePull(context, pull, tip) : await resolveIssue(context, trigger.number, tip);
  if (!threadRef) {
    if (trigger.kind === "comment") await refuseCommands(context, trigger, { kind: "not-a-cluster-issue" }, tip);
    return newRouting({ note: "It is not a cluster issue." });
  }
  const threadRefs = [threadRef];
  if (trigger.kind === "review") return newRouting({ threadRefs });
  if (trigger.kind === "queue") return newRouting({ threadRefs, queued: trigger.commit });

  const eventComment = trigger.kind === "comment" ? { comment: trigger.comment, edited: trigger.edited } : undefined;
  const { receipts } = await processCommands(context, threadRef, tip, eventComment);
  if (threadRef.state === "closed") return newRouting();
  if (eventComment && !(await startsWork(context, threadRef, eventComment.comment, receipts)))
    return newRouting({ threadRefs });
  if (!pull || pull.state === "merged")
    return { ...(await routeDue(context, tip, { thread: threadRef.number })), threadRefs };

  await followRenames(context, threadRef, await ledger.read(JUST_READ_MS));
  const snapshot = await ledger.read(JUST_READ_MS);
  if (trigger.kind === "comment" && !needsPlan(pull, threadRecord(threadRef, snapshot), snapshot))
    return newRouting({ threadRefs });
  const { next, work } = await routePull(context, pull, threadRef, snapshot);
  // This also finds out that a token is read-only before any engine runs.
  if (work.length > 0)
    await forge.setStatus(pull.head, { state: "pending", description: "Planning", url: context.url });
  return newRouting({ work, pull: { ...next, revision: { ...next.revision, startedAt } }, threadRefs });
}

/** Work may ask an environment's reviewers, so neither an outsider nor a refused command starts an apply. */
async function startsWork(
  { forge }: ActionContext,
  { state }: ThreadRef,
  { id, author, bot }: Comment,
  receipts: CommandReceipt[],
): Promise<boolean> {
  // The bot's comment starts a run only when a writer has edited it.
  if (bot || receipts.some(({ acted }) => acted)) return true;
  // With no receipt, another run took the command in, and may have left its work to this one.
  const isAnswered = receipts.some(({ comment }) => comment === id);
  // A writer's command on an open pull request still makes up for a plan whose run was dropped.
  return (state === "open" || !isAnswered) && forge.canWrite(author);
}

async function isForDefaultBranch({ branch, ledger, repo }: ActionContext, pull: PullRequest): Promise<boolean> {
  if (pull.baseBranch === branch) return true;
  return pull.state === "merged" && wasMergedBeforeRename(pull, await ledger.read(), (name) => repo.tip(name));
}
