import type { PullRequest } from "../../model/forge.ts";
import { findPlanComment, revisionIn } from "../../state/revisions.ts";
import type { ActionContext } from "../action-context.ts";
import { pullRef, threadRecord } from "../threads/review-context.ts";
import { syncComment } from "../threads/sync-comment.ts";

/** A pull request that is closed or has another base no longer says that it is applied, or that its preview runs. */
export async function showAsClosed(
  context: ActionContext,
  pull: PullRequest,
  tip: string,
  prefix: string,
): Promise<void> {
  const threadRef = { ...pullRef(pull, tip), state: "closed" } as const;
  const comments = await context.forge.comments(pull.number);
  const thread = threadRecord(threadRef, await context.ledger.read());
  const comment = findPlanComment(comments, thread);
  // No command is run here, so the plan on show must stay the one that pending commands were given for.
  if (comment && revisionIn(thread, comment) === thread.revisions.at(-1)?.id)
    await syncComment(context, threadRef, { comments, prefix });
}
