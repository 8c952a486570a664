import { restricts } from "../event/commands.ts";
import { commandsIn, type Typed } from "../event/parse.ts";
import type { Refusal } from "../model/approval.ts";
import type { Comment, Review } from "../model/forge.ts";
import type { ThreadRecord } from "../model/thread.ts";
import { giveApproval, obey, type Obeyed, type Situation } from "./obey.ts";

/** A comment with commands, or a review, that the ledger has not taken in. */
export type Word = { by: string; at: number } & (
  { comment: Comment; typed: Typed[]; edited: boolean } | { review: Review }
);

export interface Verdict {
  comment?: number;
  review?: number;
  by: string;
  /** Something in it was carried out. */
  accepted: boolean;
  help: boolean;
  /** `partly`: it was carried out for other clusters. */
  refused: { command: string; refusals: Refusal[]; partly: boolean }[];
}

export interface Talk {
  comments: Comment[];
  reviews: Review[];
  /** The comment of the run's own event, as it was then. */
  heard?: { comment: Comment; edited: boolean };
}

/** In the order in which they were said. Bots give no commands. */
export function unseenWords(thread: ThreadRecord, { comments, reviews, heard }: Talk, prefix: string): Word[] {
  const seen = new Set(thread.seenComments);
  const wordOf = (comment: Comment, edited: boolean, keep: (typed: Typed) => boolean = () => true): Word[] => {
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
    .map((review): Word => ({ by: review.author, at: review.submittedAt, review }));
  return [...listed.flatMap((comment) => wordOf(comment, isEdited(comment))), ...rescued, ...reviewed].sort(
    (a, b) => a.at - b.at,
  );
}

export function takeIn(words: Word[], situation: Situation) {
  let { thread } = situation;
  const verdicts: Verdict[] = [];
  const unlock: string[] = [];
  for (const word of words) {
    const verdict: Verdict = { by: word.by, accepted: false, help: false, refused: [] };
    const note = (command: string, obeyed: Obeyed) => {
      thread = obeyed.thread ?? thread;
      if (obeyed.unlock !== undefined) unlock.push(obeyed.unlock);
      const partly = obeyed.thread !== undefined;
      if (obeyed.refusals?.length) verdict.refused.push({ command, refusals: obeyed.refusals, partly });
      verdict.accepted ||= partly || !obeyed.refusals?.length;
    };
    const writer = situation.court.writers.has(word.by);

    if ("review" in word) {
      const { id, state } = word.review;
      verdict.review = id;
      if (writer || state !== "approved") note(`${situation.prefix}approve`, reviewed(word, { ...situation, thread }));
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
            : obey(command, { by: word.by, at: word.at }, { ...situation, thread }),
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

function reviewed({ by, at, review }: Extract<Word, { review: Review }>, situation: Situation): Obeyed {
  const { thread } = situation;
  if (review.state !== "approved") {
    const gone = (approval: ThreadRecord["approvals"][number]) =>
      review.state === "dismissed" ? approval.review === review.id : approval.by === by && approval.at <= at;
    return { thread: { ...thread, approvals: thread.approvals.filter((approval) => !gone(approval)) } };
  }
  if (situation.state === "closed") return {};
  const obeyed = giveApproval({ by, at, clusters: [], allowDestroy: false, review: review.id }, situation);
  // Most reviews are of pull requests that Slipway has nothing to say about.
  const idle = thread.revisions.length > 0 && thread.revisions.every((one) => one.plans.length === 0 && !one.untrusted);
  return idle ? {} : obeyed;
}
