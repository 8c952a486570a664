import { memoize } from "../../lib/memoize.ts";
import type { Forge } from "../../model/forge.ts";
import type { LedgerSnapshot } from "../../model/ledger.ts";
import type { ActionContext } from "../action-context.ts";
import { fetchCommandPrefix } from "../fetch-policy.ts";
import type { ThreadRef } from "../work.ts";
import { findFreshListing } from "./listing.ts";
import { threadRecord } from "./review-context.ts";
import { foreseeDraft } from "./sync-comment.ts";
import { noteDraft } from "./write-plan-comment.ts";

/** Of the clusters that share a thread, the first drafts its comment. */
const draftedByRun = new WeakMap<Forge, Set<number>>();

/**
 * A plan comment gets new words after the merge, which the ledger must know first. Noting them with the apply's next
 * write saves a push. If the apply fails they are never used.
 */
export async function draftAhead(
  context: ActionContext,
  threadRef: ThreadRef,
  { tip, snapshot }: { tip: string; snapshot: LedgerSnapshot },
): Promise<void> {
  const comments = findFreshListing(context, threadRef)?.comments;
  const drafted = memoize(draftedByRun, context.forge, () => new Set<number>());
  if (!comments || threadRef.state === "open" || drafted.has(threadRef.number)) return;
  drafted.add(threadRef.number);
  const options = { comments, prefix: await fetchCommandPrefix(context, tip) };
  // Another cluster's damaged record must not stop this apply. The report meets the same error, and tells of it.
  const draft = await foreseeDraft(context, threadRef, snapshot, options).catch(() => undefined);
  if (!draft) return;
  context.ledger.updateLater(`Draft the comment on #${threadRef.number}`, (now) => ({
    write: { threads: [noteDraft(threadRecord(threadRef, now), draft)] },
    result: undefined,
  }));
}
