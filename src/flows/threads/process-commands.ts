import {
  findPendingCommands,
  runPendingCommands,
  type CommandReceipt,
  type PendingCommand,
  type ThreadActivity,
} from "../../gate/commands/pending-commands.ts";
import type { Comment } from "../../model/forge.ts";
import { JUST_READ_MS, type ClusterRecord, type LedgerSnapshot } from "../../model/ledger.ts";
import type { ThreadRecord } from "../../model/thread.ts";
import { helpReply, refusalReply } from "../../report/reply.ts";
import { abandonApply } from "../../state/journal.ts";
import { markShown, revisionIn } from "../../state/revisions.ts";
import type { ActionContext } from "../action-context.ts";
import type { ThreadRef } from "../work.ts";
import { fetchGovernance, fetchReviewContext, threadRecord } from "./review-context.ts";

/** The plan comment, also when the run that wrote it died before it could note its ID. A person's copy is none. */
export function findPlanComment(comments: Comment[], thread: ThreadRecord): Comment | undefined {
  const noted = comments.find(({ id }) => id === thread.comment);
  return noted ?? comments.find((comment) => comment.bot && revisionIn(thread, comment) !== undefined);
}

export async function fetchCommandPrefix(context: ActionContext, tip: string): Promise<string> {
  return (await fetchGovernance(context, tip)).governance.policy.commandPrefix;
}

/** Takes in a thread's unseen commands and reviews, and answers them. Gives its comments. */
export async function processCommands(
  context: ActionContext,
  threadRef: ThreadRef,
  tip: string,
  heard?: ThreadActivity["eventComment"],
): Promise<Comment[]> {
  const { forge, ledger, host } = context;
  // The ledger comes first, so that a comment which it names and the list lacks was really deleted.
  const snapshot = await ledger.read(JUST_READ_MS);
  const [comments, reviews, prefix] = await Promise.all([
    forge.comments(threadRef.number),
    threadRef.kind === "pull" ? forge.reviews(threadRef.number) : [],
    fetchCommandPrefix(context, tip),
  ]);
  context.commandsReadAt.set(threadRef.number, host.clock.now());
  const talk = { comments, reviews, heard };
  const known = threadRecord(threadRef, snapshot);
  const words = findPendingCommands(known, talk, prefix);
  if (words.length === 0 && asSeen(known, talk) === known) return comments;

  const speakers = words.map(({ by }) => by);
  const { approverContext } = await fetchReviewContext(context, threadRef, snapshot, speakers);
  const locks = await locksNamed(context, words, snapshot);
  const verdicts = await ledger.update(`Take in commands on #${threadRef.number}`, (now) => {
    const before = threadRecord(threadRef, now);
    const comment = findPlanComment(comments, before);
    const tampered = comment
      ? revisionIn(before, comment) === undefined
      : known.comment !== undefined && known.comment === before.comment;
    const { thread, verdicts, unlock } = runPendingCommands(findPendingCommands(before, talk, prefix), {
      thread: asSeen(before, talk),
      approverContext,
      snapshot: now,
      state: threadRef.state,
      head: threadRef.head,
      tampered,
      prefix,
      clusters: threadRef.state === "open" ? [] : reportedTo(threadRef.number, now),
      running: [...locks]
        .filter(([name, dead]) => ![undefined, dead].includes(now.cluster(name)?.lock?.token))
        .map(([name]) => name),
    });
    const clusters = [...new Set(unlock)]
      .flatMap((name) => now.cluster(name) ?? [])
      .map((record) => unlocked(record, threadRef));
    return { write: { threads: [thread], clusters }, result: verdicts };
  });
  await answer(context, threadRef.number, verdicts, prefix);
  return comments;
}

/** Notes what the plan comment shows. An edit that was undone again before this run looked is still in its event. */
function asSeen(thread: ThreadRecord, { comments, eventComment: heard }: ThreadActivity): ThreadRecord {
  const comment = findPlanComment(comments, thread);
  if (!comment) return thread;
  const forged = heard?.comment.id === comment.id && revisionIn(thread, heard.comment) === undefined;
  return markShown(forged ? markShown(thread, heard.comment) : thread, comment);
}

/** A damaged record stops its own cluster, not the commands for others. */
function reportedTo(thread: number, snapshot: LedgerSnapshot): string[] {
  return snapshot.clusterNames().filter((name) => {
    try {
      return snapshot.cluster(name)?.threads.includes(thread);
    } catch {
      return false;
    }
  });
}

/** For each cluster that an `/unlock` names: the token of its lock, if that may be broken. */
async function locksNamed(
  context: ActionContext,
  words: PendingCommand[],
  snapshot: LedgerSnapshot,
): Promise<Map<string, string | undefined>> {
  const commands = words.flatMap((word) => ("typed" in word ? word.typed.map(({ command }) => command) : []));
  const locks = new Map<string, string | undefined>();
  for (const { cluster } of commands.filter((command) => command.kind === "unlock")) {
    const lock = snapshot.cluster(cluster)?.lock;
    // Where GitHub no longer knows the run, or the holder is a person, the word of whoever unlocks must do.
    const alive = lock?.holder.kind === "run" && !(await context.forge.hasEnded(lock.holder).catch(forgotten));
    locks.set(cluster, alive ? undefined : lock?.token);
  }
  return locks;
}

function forgotten(error: unknown): true {
  if (error instanceof Error && "status" in error && error.status === 404) return true;
  throw error;
}

function unlocked(record: ClusterRecord, { number }: ThreadRef): ClusterRecord {
  return {
    ...abandonApply(record),
    lock: undefined,
    needsUnlock: undefined,
    parked: undefined,
    clearEngineLocks: true,
    unfinished: true,
    threads: [...new Set([...record.threads, number])],
  };
}

/** Only the run that took a command in answers it. */
async function answer(
  { forge }: ActionContext,
  thread: number,
  verdicts: CommandReceipt[],
  prefix: string,
): Promise<void> {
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
export async function processCommandsIfStale(context: ActionContext, threadRef: ThreadRef, tip: string): Promise<void> {
  if (context.host.clock.now() - (context.commandsReadAt.get(threadRef.number) ?? -Infinity) < LATELY_MS) return;
  await processCommands(context, threadRef, tip);
}
