import { abandoned } from "../apply/journal.ts";
import { takeIn, unseenWords, type Talk, type Verdict, type Word } from "../gate/intake.ts";
import { revisionIn, withShown } from "../gate/revisions.ts";
import type { Comment } from "../model/forge.ts";
import { JUST_READ_MS, type Books, type ClusterRecord } from "../model/ledger.ts";
import type { ThreadRecord } from "../model/thread.ts";
import { helpReply, refusalReply } from "../report/reply.ts";
import { governanceAt, hear, threadAt } from "./hearing.ts";
import type { Hub } from "./hub.ts";
import type { Seat } from "./work.ts";

/** The plan comment, also when the run that wrote it died before it could note its ID. A person's copy is none. */
export function planCommentIn(comments: Comment[], thread: ThreadRecord): Comment | undefined {
  const noted = comments.find(({ id }) => id === thread.comment);
  return noted ?? comments.find((comment) => comment.bot && revisionIn(thread, comment) !== undefined);
}

export async function prefixAt(hub: Hub, tip: string): Promise<string> {
  return (await governanceAt(hub, tip)).governance.policy.commandPrefix;
}

/** Takes in a thread's unseen commands and reviews, and answers them. Gives its comments. */
export async function listen(hub: Hub, seat: Seat, tip: string, heard?: Talk["heard"]): Promise<Comment[]> {
  const { forge, ledger, host } = hub;
  // The ledger comes first, so that a comment which it names and the list lacks was really deleted.
  const books = await ledger.read(JUST_READ_MS);
  const [comments, reviews, prefix] = await Promise.all([
    forge.comments(seat.number),
    seat.kind === "pull" ? forge.reviews(seat.number) : [],
    prefixAt(hub, tip),
  ]);
  hub.listened.set(seat.number, host.clock.now());
  const talk = { comments, reviews, heard };
  const known = threadAt(seat, books);
  const words = unseenWords(known, talk, prefix);
  if (words.length === 0 && asSeen(known, talk) === known) return comments;

  const speakers = words.map(({ by }) => by);
  const { court } = await hear(hub, seat, books, speakers);
  const locks = await locksNamed(hub, words, books);
  const verdicts = await ledger.update(`Take in commands on #${seat.number}`, (now) => {
    const before = threadAt(seat, now);
    const comment = planCommentIn(comments, before);
    const tampered = comment
      ? revisionIn(before, comment) === undefined
      : known.comment !== undefined && known.comment === before.comment;
    const { thread, verdicts, unlock } = takeIn(unseenWords(before, talk, prefix), {
      thread: asSeen(before, talk),
      court,
      books: now,
      state: seat.state,
      head: seat.head,
      tampered,
      prefix,
      clusters: seat.state === "open" ? [] : reportedTo(seat.number, now),
      running: [...locks]
        .filter(([name, dead]) => ![undefined, dead].includes(now.cluster(name)?.lock?.token))
        .map(([name]) => name),
    });
    const clusters = [...new Set(unlock)]
      .flatMap((name) => now.cluster(name) ?? [])
      .map((record) => unlocked(record, seat));
    return { write: { threads: [thread], clusters }, result: verdicts };
  });
  await answer(hub, seat.number, verdicts, prefix);
  return comments;
}

/** Notes what the plan comment shows. An edit that was undone again before this run looked is still in its event. */
function asSeen(thread: ThreadRecord, { comments, heard }: Talk): ThreadRecord {
  const comment = planCommentIn(comments, thread);
  if (!comment) return thread;
  const forged = heard?.comment.id === comment.id && revisionIn(thread, heard.comment) === undefined;
  return withShown(forged ? withShown(thread, heard.comment) : thread, comment);
}

/** A damaged record stops its own cluster, not the commands for others. */
function reportedTo(thread: number, books: Books): string[] {
  return books.clusterNames().filter((name) => {
    try {
      return books.cluster(name)?.threads.includes(thread);
    } catch {
      return false;
    }
  });
}

/** For each cluster that an `/unlock` names: the token of its lock, if that may be broken. */
async function locksNamed(hub: Hub, words: Word[], books: Books): Promise<Map<string, string | undefined>> {
  const commands = words.flatMap((word) => ("typed" in word ? word.typed.map(({ command }) => command) : []));
  const locks = new Map<string, string | undefined>();
  for (const { cluster } of commands.filter((command) => command.kind === "unlock")) {
    const lock = books.cluster(cluster)?.lock;
    // Where GitHub no longer knows the run, or the holder is a person, the word of whoever unlocks must do.
    const alive = lock?.holder.kind === "run" && !(await hub.forge.hasEnded(lock.holder).catch(forgotten));
    locks.set(cluster, alive ? undefined : lock?.token);
  }
  return locks;
}

function forgotten(error: unknown): true {
  if (error instanceof Error && "status" in error && error.status === 404) return true;
  throw error;
}

function unlocked(record: ClusterRecord, { number }: Seat): ClusterRecord {
  return {
    ...abandoned(record),
    lock: undefined,
    needsPerson: undefined,
    parked: undefined,
    toUnlock: true,
    unfinished: true,
    threads: [...new Set([...record.threads, number])],
  };
}

/** Only the run that took a command in answers it. */
async function answer({ forge }: Hub, thread: number, verdicts: Verdict[], prefix: string): Promise<void> {
  for (const { comment, accepted, refused } of verdicts) {
    if (comment !== undefined && (accepted || refused.length > 0))
      await forge.react(comment, accepted ? "+1" : "confused");
  }
  const refused = verdicts.flatMap(({ by, refused: all }) => all.map((one) => ({ ...one, by })));
  const parts = [
    ...(refused.length > 0 ? [refusalReply(refused, prefix)] : []),
    ...(verdicts.some(({ help }) => help) ? [helpReply(prefix)] : []),
  ];
  const answered = verdicts.map(({ comment, review }) => comment ?? review).join(" ");
  if (parts.length > 0) await forge.createComment(thread, `${parts.join("\n")}\n<!-- slipway:reply ${answered} -->`);
}

const LATELY_MS = 10_000;

/** Clusters that share a thread share one look at it, so that requests do not grow with their number. */
export async function listenLately(hub: Hub, seat: Seat, tip: string): Promise<void> {
  if (hub.host.clock.now() - (hub.listened.get(seat.number) ?? -Infinity) < LATELY_MS) return;
  await listen(hub, seat, tip);
}
