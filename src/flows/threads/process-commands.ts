import { onlyBlocks } from "../../event/commands.ts";
import { commandsIn } from "../../event/parse.ts";
import {
  findPendingCommands,
  runPendingCommands,
  type CommandReceipt,
  type ThreadActivity,
} from "../../gate/commands/pending-commands.ts";
import { unlessThrown } from "../../lib/unless-thrown.ts";
import type { Comment } from "../../model/forge.ts";
import type { LedgerSnapshot } from "../../model/ledger.ts";
import type { ThreadRecord } from "../../model/thread.ts";
import { findPlanComment, markShown, revisionIn } from "../../state/revisions.ts";
import type { ActionContext } from "../action-context.ts";
import { fetchCommandPrefix } from "../fetch-policy.ts";
import { findOpenPullFacts } from "../reservation/open-pull-facts.ts";
import type { ThreadRef } from "../work.ts";
import { answerCommands, isOutsider } from "./answer-commands.ts";
import { findBreakableLocks } from "./breakable-locks.ts";
import { findFreshListing, listThread, type ThreadListing } from "./listing.ts";
import { findToldOutsiders } from "./reply-marker.ts";
import { fetchReviewContext, threadRecord } from "./review-context.ts";
import { findWaitingClusters } from "./waiting-clusters.ts";

/** Runs a thread's pending commands and reviews, and answers them. Gives the thread's comments too. */
export async function processCommands(
  context: ActionContext,
  threadRef: ThreadRef,
  tip: string,
  eventComment?: ThreadActivity["eventComment"],
): Promise<{ comments: Comment[]; receipts: CommandReceipt[] }> {
  const [listing] = await Promise.all([listThread(context, threadRef), fetchCommandPrefix(context, tip)]);
  return { comments: listing.comments, receipts: await processListed(context, threadRef, tip, listing, eventComment) };
}

export async function processListed(
  context: ActionContext,
  threadRef: ThreadRef,
  tip: string,
  { snapshot, comments, reviews }: ThreadListing,
  eventComment?: ThreadActivity["eventComment"],
): Promise<CommandReceipt[]> {
  const { ledger } = context;
  const { number, state, head } = threadRef;
  const prefix = await fetchCommandPrefix(context, tip);
  const told = findToldOutsiders(comments);
  // The ledger lacks the comments that were refused to these people, so a command of theirs counts only in its own run.
  const counts = ({ id, author, body }: Comment) =>
    !told.has(author) ||
    id === eventComment?.comment.id ||
    commandsIn(body, prefix).some(({ command }) => onlyBlocks(command));
  const activity = { comments: comments.filter((one) => one.bot || counts(one)), reviews, eventComment };
  const known = threadRecord(threadRef, snapshot);
  const pending = findPendingCommands(known, activity, prefix);
  if (pending.length === 0 && noteShownPlan(known, activity) === known) return [];

  const { approverContext } = await fetchReviewContext(
    context,
    threadRef,
    snapshot,
    pending.map(({ by }) => by),
  );
  const commands = pending.flatMap((one) => ("typed" in one ? one.typed.map(({ command }) => command) : []));
  const unlocking = commands.flatMap((command) => (command.kind === "unlock" ? command.cluster : []));
  const findRunning = await findBreakableLocks(context, unlocking, snapshot);
  const waiting = await findWaitingClusters(context, threadRef, pending, { tip, snapshot });
  const openPull = await findOpenPullFacts(context, threadRef, pending, { thread: known, approverContext, snapshot });
  const receipts = await ledger.update(`Run commands on #${number}`, (now) => {
    const before = threadRecord(threadRef, now);
    const comment = findPlanComment(comments, before);
    const wasDeleted = known.comment !== undefined && known.comment === before.comment;
    const { thread, receipts, clusters } = runPendingCommands(findPendingCommands(before, activity, prefix), {
      thread: noteShownPlan(before, activity),
      approverContext,
      snapshot: now,
      state,
      head,
      tampered: comment ? revisionIn(before, comment) === undefined : wasDeleted,
      prefix,
      clusters: state === "open" ? [] : clustersReportingTo(number, now),
      waiting,
      openPull,
      running: findRunning(now),
    });
    return { write: { threads: [thread], clusters }, result: receipts };
  });
  const unanswered = receipts
    .filter((receipt) => !isOutsider(receipt) || !told.has(receipt.by))
    .filter(({ comment }) => !eventComment?.passedOn || comment !== eventComment.comment.id);
  await answerCommands(context, threadRef, unanswered, tip);
  return receipts;
}

/** Clusters that share a thread share one reading of it, so that requests do not grow with their number. */
export async function processCommandsIfStale(context: ActionContext, threadRef: ThreadRef, tip: string): Promise<void> {
  if (!findFreshListing(context, threadRef)) await processCommands(context, threadRef, tip);
}

/** Notes what the plan comment shows. An edit that was undone again before this run looked is still in its event. */
function noteShownPlan(thread: ThreadRecord, { comments, eventComment }: ThreadActivity): ThreadRecord {
  const comment = findPlanComment(comments, thread);
  if (!comment) return thread;
  const wasForged = eventComment?.comment.id === comment.id && revisionIn(thread, eventComment.comment) === undefined;
  return markShown(wasForged ? markShown(thread, eventComment.comment) : thread, comment);
}

/** A damaged record stops its own cluster, not the commands for others. */
function clustersReportingTo(thread: number, snapshot: LedgerSnapshot): string[] {
  return snapshot.clusterNames().filter((name) => unlessThrown(() => snapshot.cluster(name))?.threads.includes(thread));
}
