import { onlyBlocks } from "../../event/commands.ts";
import { threadCommandsIn, type ParsedCommand } from "../../event/parse.ts";
import type { Refusal } from "../../model/approval.ts";
import type { Comment, Review } from "../../model/forge.ts";
import type { ClusterRecord, LedgerSnapshot } from "../../model/ledger.ts";
import type { ThreadRecord } from "../../model/thread.ts";
import { unlockByCommand } from "../../state/lock.ts";
import { markCommentSeen, markReviewSeen } from "../../state/thread.ts";
import type { CommandContext, CommandOrigin, CommandResult } from "./command-context.ts";
import { refuseIfFinished } from "./finished-pull.ts";
import { runReview } from "./review-commands.ts";
import { runCommand } from "./run-command.ts";

/** A comment with commands, or a review, that the ledger has not seen. */
export type PendingCommand = CommandOrigin &
  ({ comment: Comment; typed: ParsedCommand[]; edited: boolean } | { review: Review });

/** What came of one comment or review, for the reaction and the reply. */
export interface CommandReceipt {
  comment?: number;
  review?: number;
  by: string;
  at: number;
  /** Something in it was carried out. */
  accepted: boolean;
  /** Something other than `/help` was carried out, which may have made work. */
  acted: boolean;
  help: boolean;
  /** `partly`: it was carried out for other clusters. */
  refused: { command: string; refusals: Refusal[]; partly: boolean }[];
}

export interface ThreadActivity {
  comments: Comment[];
  reviews: Review[];
  /** The comment that started this run, as it was then. One that was `passedOn` from the dashboard is answered there. */
  eventComment?: { comment: Comment; edited: boolean; passedOn?: boolean };
}

/** Oldest first. Bots give no commands. */
export function findPendingCommands(thread: ThreadRecord, activity: ThreadActivity, prefix: string): PendingCommand[] {
  const { comments, reviews, eventComment: event } = activity;
  const seen = new Set(thread.seenComments);
  const parse = (
    comment: Comment,
    edited: boolean,
    keep: (typed: ParsedCommand) => boolean = () => true,
  ): PendingCommand[] => {
    const typed = comment.bot || seen.has(comment.id) ? [] : threadCommandsIn(comment.body, prefix).filter(keep);
    return typed.length > 0 ? [{ by: comment.author, at: comment.createdAt, comment, typed, edited }] : [];
  };
  const isEdited = ({ id, createdAt, updatedAt, body }: Comment) =>
    updatedAt !== createdAt || (event?.comment.id === id && (event.edited || event.comment.body !== body));

  // A hold that was deleted or edited away before any run looked is still in the event.
  const isIntact = comments.some((comment) => comment.id === event?.comment.id && !isEdited(comment));
  const fromEvent =
    event && !event.edited && !isIntact ? parse(event.comment, false, ({ command }) => onlyBlocks(command)) : [];
  const fromComments = comments
    .filter(({ id }) => fromEvent.length === 0 || id !== event?.comment.id)
    .flatMap((comment) => parse(comment, isEdited(comment)));
  const fromReviews = reviews
    .filter(({ id, bot, state }) => !bot && state !== "commented" && thread.seenReviews[id] !== state)
    .map((review): PendingCommand => ({ by: review.author, at: review.submittedAt, review }));
  return [...fromComments, ...fromEvent, ...fromReviews].sort((a, b) => a.at - b.at);
}

/** Gives the thread's new record, a receipt for each comment and review, and the clusters' records that changed. */
export function runPendingCommands(all: PendingCommand[], context: CommandContext) {
  let { thread } = context;
  const receipts: CommandReceipt[] = [];
  const clusters = new Map<string, ClusterRecord>();
  const snapshot: LedgerSnapshot = {
    ...context.snapshot,
    clusterNames: () => [...new Set([...context.snapshot.clusterNames(), ...clusters.keys()])],
    cluster: (name) => clusters.get(name) ?? context.snapshot.cluster(name),
  };
  for (const pending of all) {
    const { by, at } = pending;
    const receipt: CommandReceipt = { by, at, accepted: false, acted: false, help: false, refused: [] };
    const record = (
      command: string,
      { thread: changed, clusters: records = [], refusals = [], unlock }: CommandResult,
    ) => {
      thread = changed ?? thread;
      for (const one of records) clusters.set(one.name, one);
      const locked = unlock === undefined ? undefined : snapshot.cluster(unlock);
      if (locked) clusters.set(locked.name, unlockByCommand(locked, { by, at }, thread.number));
      const partly = changed !== undefined;
      if (refusals.length > 0) receipt.refused.push({ command, refusals, partly });
      receipt.accepted ||= partly || refusals.length === 0;
      receipt.acted ||= partly || unlock !== undefined;
    };
    const canWrite = context.approverContext.writers.has(by);

    if ("review" in pending) {
      const { review } = pending;
      receipt.review = review.id;
      if (canWrite || review.state !== "approved")
        record(`${context.prefix}approve`, runReview(review, { ...context, thread, snapshot }));
      thread = markReviewSeen(thread, review);
    } else {
      const refusals: Refusal[] = [];
      if (!canWrite) refusals.push({ kind: "no-write-access" });
      if (pending.edited) refusals.push({ kind: "edited" });
      for (const { line, command } of pending.typed) {
        if (refusals.length === 0) {
          record(
            line,
            refuseIfFinished(command, runCommand(command, { by, at }, { ...context, thread, snapshot }), context),
          );
          receipt.help ||= command.kind === "help";
        } else if (command.kind !== "mistyped") record(line, { refusals });
      }
      receipt.comment = pending.comment.id;
      thread = markCommentSeen(thread, pending.comment.id);
    }
    receipts.push(receipt);
  }
  return { thread, receipts, clusters: [...clusters.values()] };
}
