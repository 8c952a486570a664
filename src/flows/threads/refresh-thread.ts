import type { ActionContext } from "../action-context.ts";
import { fetchCommandPrefix } from "../fetch-policy.ts";
import type { ThreadRef } from "../work.ts";
import { findFreshListing } from "./listing.ts";
import { processCommands } from "./process-commands.ts";
import { syncComment, type SyncedComment } from "./sync-comment.ts";

/**
 * Commands that were given while the old plan was on show are bound to it before it is replaced. On an open pull request
 * this run has usually done that a moment ago, and has done no work since.
 */
export async function refreshThread(
  context: ActionContext,
  threadRef: ThreadRef,
  tip: string,
  queued?: string,
): Promise<SyncedComment> {
  const routed = threadRef.state === "open" ? findFreshListing(context, threadRef) : undefined;
  const { comments } = routed ?? (await processCommands(context, threadRef, tip));
  return syncComment(context, threadRef, { comments, prefix: await fetchCommandPrefix(context, tip), queued });
}
