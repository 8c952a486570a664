import { commandsIn } from "../../event/parse.ts";
import type { ClusterRights } from "../../gate/commands/command-context.ts";
import { runFreezeCommand, type FreezeResult } from "../../gate/commands/freeze-commands.ts";
import { distinctBy } from "../../lib/distinct.ts";
import type { Comment, Forge } from "../../model/forge.ts";
import { freezesOf, type FreezeRecord } from "../../model/freeze.ts";
import { JUST_READ_MS, type LedgerSnapshot } from "../../model/ledger.ts";
import { freezeReply } from "../../report/freeze-reply.ts";
import { refusalReply } from "../../report/reply.ts";
import { namesOf } from "../../spec/rules.ts";
import { markCommentsRead, markFreezeCommentSeen, wasFreezeCommentSeen } from "../../state/freezes.ts";
import type { ActionContext } from "../action-context.ts";
import type { PendingChanges } from "../default-branch/pending-changes.ts";
import { fetchCommandPrefix } from "../fetch-policy.ts";
import { fetchClusterApprovers } from "./cluster-approvers.ts";
import { findingsIfRefused } from "./rejections.ts";

type FreezeComment = Comment & { thread: number; edited?: boolean };
type FreezeReceipt = { comment: FreezeComment; results: (FreezeResult & { line: string })[] };

/** GitHub may list a comment a moment after a newer one. */
const OVERLAP_MS = 60_000;
/** Applies that start within this time share one look. */
const FRESH_MS = 10_000;

const lastLooks = new WeakMap<Forge, { at: number; done: Promise<boolean> }>();

export async function takeInFreezesIfStale(context: ActionContext, tip: string): Promise<void> {
  const last = lastLooks.get(context.forge);
  await (last && context.host.clock.now() - last.at < FRESH_MS ? last.done : takeInFreezes(context, tip));
}

/** A frozen cluster never gets as far as the look before its apply, which would find a dropped `/unfreeze`. */
export async function takeInUnfreezes(
  context: ActionContext,
  due: PendingChanges[],
  { tip, snapshot }: { tip: string; snapshot: LedgerSnapshot },
): Promise<void> {
  const now = context.host.clock.now();
  if (due.some(({ cluster }) => freezesOf(snapshot.freezes(), namesOf(cluster), now).length > 0))
    await takeInFreezesIfStale(context, tip);
}

/**
 * Runs each `/freeze` and `/unfreeze` in the repository that the ledger has not seen, in their order, and answers it.
 * `event` is the comment that started the run. True when one was carried out.
 */
export function takeInFreezes(context: ActionContext, tip: string, event?: FreezeComment): Promise<boolean> {
  const done = runPendingFreezes(context, tip, event);
  lastLooks.set(context.forge, { at: context.host.clock.now(), done });
  return done;
}

async function runPendingFreezes(context: ActionContext, tip: string, event?: FreezeComment): Promise<boolean> {
  const { forge, ledger } = context;
  const known = (await ledger.read(JUST_READ_MS)).freezes();
  const since = known.readUpTo === undefined ? undefined : known.readUpTo - OVERLAP_MS;
  const [listed, prefix] = await Promise.all([forge.newestComments(since), fetchCommandPrefix(context, tip)]);
  const typedIn = ({ body }: Comment) =>
    commandsIn(body, prefix).filter(({ anywhere }) => anywhere === "freeze" || anywhere === "unfreeze");
  // The event has the comment as it was written, even if it was edited or deleted since.
  const comments = distinctBy<FreezeComment>(
    [...listed.filter(({ id }) => id !== event?.id), ...(event ? [event] : [])],
    ({ id }) => String(id),
  )
    .filter((one) => !one.bot && !wasFreezeCommentSeen(known, one.id) && typedIn(one).length > 0)
    .filter((one) => one === event || one.createdAt >= (since ?? 0))
    .sort((a, b) => a.id - b.id);
  const rights = new Map<string, ClusterRights[]>();
  for (const author of new Set(comments.map((one) => one.author)))
    if (await forge.canWrite(author)) rights.set(author, await fetchClusterApprovers(context, tip, author));

  const upTo = listed.reduce((newest, { createdAt }) => Math.max(newest, createdAt), 0);
  const markRead = (record: FreezeRecord) => (upTo > 0 ? markCommentsRead(record, upTo) : record);
  if (rights.size === 0) {
    ledger.updateLater("Note which comments were read", (snapshot) => ({
      write: { freezes: markRead(snapshot.freezes()) },
      result: undefined,
    }));
    return false;
  }
  const receipts = await ledger.update(`Run the freeze commands of ${[...rights.keys()].join(", ")}`, (snapshot) => {
    let record = markRead(snapshot.freezes());
    const result: FreezeReceipt[] = [];
    for (const comment of comments) {
      const { id, author: by, createdAt: at, updatedAt, thread } = comment;
      const clusters = rights.get(by);
      if (!clusters || wasFreezeCommentSeen(record, id)) continue;
      const results = typedIn(comment).map(({ line, command }) => {
        if (comment.edited ?? updatedAt !== at) return { line, record, refusals: [{ kind: "edited" as const }] };
        const outcome = runFreezeCommand(command, { by, at, thread, record, clusters, prefix });
        record = outcome.record;
        return { line, ...outcome };
      });
      record = markFreezeCommentSeen(record, id);
      result.push({ comment, results });
    }
    return { write: { freezes: record }, result };
  });
  // A thread that is locked or gone cannot be answered, and its command stands.
  for (const receipt of receipts) await answerFreeze(context, receipt, prefix).catch(findingsIfRefused);
  return receipts.some(({ results }) => results.some(({ done }) => done));
}

async function answerFreeze({ forge }: ActionContext, { comment, results }: FreezeReceipt, prefix: string) {
  const refused = results
    .filter(({ refusals }) => refusals.length > 0)
    .map(({ line, refusals, done }) => ({ command: line, by: comment.author, refusals, partly: done !== undefined }));
  const replies = results.flatMap(({ done }) => (done ? freezeReply(done, prefix) : []));
  const parts = [...replies, ...(refused.length > 0 ? [refusalReply(refused, prefix)] : [])];
  await forge.createComment(comment.thread, `${parts.join("\n")}\n<!-- slipway:freeze ${comment.id} -->`);
  await forge.react(comment.id, replies.length > 0 ? "+1" : "confused");
}
