import { findPendingCommands } from "../../gate/commands/pending-commands.ts";
import { memoizeAsync } from "../../lib/memoize.ts";
import type { Forge } from "../../model/forge.ts";
import type { ClusterRecord, LedgerSnapshot } from "../../model/ledger.ts";
import type { ActionContext } from "../action-context.ts";
import { fetchCommandPrefix } from "../fetch-policy.ts";

/** A run lists them once, however many clusters are parked. */
const newestComments = new WeakMap<Forge, ReturnType<Forge["newestComments"]>>();

/**
 * Whether a push can leave alone a cluster that is parked on pull requests, and is not due. Reading them all costs three
 * requests each, so a command whose run was dropped is looked for among the repository's newest comments. A sweep reads all.
 */
export async function areThreadsQuiet(
  context: ActionContext,
  { parked, threads, issue }: ClusterRecord,
  { tip, snapshot }: { tip: string; snapshot: LedgerSnapshot },
): Promise<boolean> {
  const { forge, push } = context;
  if (!push || push.forced || !parked || issue !== undefined || threads.length === 0) return false;
  const [newest, prefix] = await Promise.all([
    memoizeAsync(newestComments, forge, () => forge.newestComments()),
    fetchCommandPrefix(context, tip),
  ]);
  return threads.every((number) => {
    const thread = snapshot.thread(number);
    const comments = newest.filter((comment) => comment.thread === number);
    return (
      thread && !thread.requests.plan && findPendingCommands(thread, { comments, reviews: [] }, prefix).length === 0
    );
  });
}
