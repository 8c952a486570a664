import { restricts } from "../../event/commands.ts";
import { commandsIn, type ParsedCommand } from "../../event/parse.ts";
import type { Refusal } from "../../model/approval.ts";
import type { Comment, Review } from "../../model/forge.ts";
import type { ThreadRecord } from "../../model/thread.ts";
import { giveApproval, runCommand, type CommandResult, type CommandContext } from "./run-command.ts";

/** A comment with commands, or a review, that the ledger has not taken in. */
export type PendingCommand = { by: string; at: number } & (
  { comment: Comment; typed: ParsedCommand[]; edited: boolean } | { review: Review }
);

export interface CommandReceipt {
  comment?: number;
  review?: number;
  by: string;
  /** Something in it was carried out. */
  accepted: boolean;
  help: boolean;
  /** `partly`: it was carried out for other clusters. */
  refused: { command: string; refusals: Refusal[]; partly: boolean }[];
}

export interface ThreadActivity {
  comments: Comment[];
  reviews: Review[];
  /** The comment of the run's own event, as it was then. */
  eventComment?: { comment: Comment; edited: boolean };
}

/** In the order in which they were said. Bots give no commands. */
export function findPendingCommands(
  thread: ThreadRecord,
  { comments, reviews, eventComment: heard }: ThreadActivity,
  prefix: string,
): PendingCommand[] {
  const seen = new Set(thread.seenComments);
  const wordOf = (
    comment: Comment,
    edited: boolean,
    keep: (typed: ParsedCommand) => boolean = () => true,
  ): PendingCommand[] => {
    const typed = comment.bot || seen.has(comment.id) ? [] : commandsIn(comment.body, prefix).filter(keep);
    return typed.length > 0 ? [{ by: comment.author, at: comment.createdAt, comment, typed, edited }] : [];
  };
  const isEdited = ({ id, createdAt, updatedAt, body }: Comment) =>
    updatedAt !== createdAt || (heard?.comment.id === id && (heard.edited || heard.comment.body !== body));

  // A hold that was deleted or edited away before any run looked is still in the event.
  const intact = comments.some((comment) => comment.id === heard?.comment.id && !isEdited(comment));
  const rescued =
    heard && !heard.edited && !intact ? wordOf(heard.comment, false, ({ command }) => restricts(command)) : [];
  const listed = comments.filter(({ id }) => rescued.length === 0 || id !== heard?.comment.id);
  const reviewed = reviews
    .filter(({ id, bot, state }) => !bot && state !== "commented" && thread.seenReviews[id] !== state)
    .map((review): PendingCommand => ({ by: review.author, at: review.submittedAt, review }));
  return [...listed.flatMap((comment) => wordOf(comment, isEdited(comment))), ...rescued, ...reviewed].sort(
    (a, b) => a.at - b.at,
  );
}

export function runPendingCommands(words: PendingCommand[], commandContext: CommandContext) {
  let { thread } = commandContext;
  const verdicts: CommandReceipt[] = [];
  const unlock: string[] = [];
  for (const word of words) {
    const verdict: CommandReceipt = { by: word.by, accepted: false, help: false, refused: [] };
    const note = (command: string, obeyed: CommandResult) => {
      thread = obeyed.thread ?? thread;
      if (obeyed.unlock !== undefined) unlock.push(obeyed.unlock);
      const partly = obeyed.thread !== undefined;
      if (obeyed.refusals?.length) verdict.refused.push({ command, refusals: obeyed.refusals, partly });
      verdict.accepted ||= partly || !obeyed.refusals?.length;
    };
    const writer = commandContext.approverContext.writers.has(word.by);

    if ("review" in word) {
      const { id, state } = word.review;
      verdict.review = id;
      if (writer || state !== "approved")
        note(`${commandContext.prefix}approve`, reviewed(word, { ...commandContext, thread }));
      thread = { ...thread, seenReviews: { ...thread.seenReviews, [id]: state } };
    } else {
      for (const { line, command } of word.typed) {
        if (command.kind === "mistyped" && (!writer || word.edited)) continue;
        const barred: Refusal[] = [];
        if (!writer) barred.push({ kind: "no-write-access" });
        if (word.edited) barred.push({ kind: "edited" });
        note(
          line,
          barred.length > 0
            ? { refusals: barred }
            : runCommand(command, { by: word.by, at: word.at }, { ...commandContext, thread }),
        );
        verdict.help ||= command.kind === "help" && barred.length === 0;
      }
      verdict.comment = word.comment.id;
      thread = { ...thread, seenComments: [...thread.seenComments, word.comment.id] };
    }
    verdicts.push(verdict);
  }
  return { thread, verdicts, unlock };
}

function reviewed(
  { by, at, review }: Extract<PendingCommand, { review: Review }>,
  commandContext: CommandContext,
): CommandResult {
  const { thread } = commandContext;
  if (review.state !== "approved") {
    const gone = (approval: ThreadRecord["approvals"][number]) =>
      review.state === "dismissed" ? approval.review === review.id : approval.by === by && approval.at <= at;
    return { thread: { ...thread, approvals: thread.approvals.filter((approval) => !gone(approval)) } };
  }
  if (commandContext.state === "closed") return {};
  const obeyed = giveApproval({ by, at, clusters: [], allowDestroy: false, review: review.id }, commandContext);
  // Most reviews are of pull requests that Slipway has nothing to say about.
  const idle = thread.revisions.length > 0 && thread.revisions.every((one) => one.plans.length === 0 && !one.untrusted);
  return idle ? {} : obeyed;
}
