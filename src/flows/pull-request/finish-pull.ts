import { blockersOf } from "../../model/approval.ts";
import type { Finding } from "../../model/problem.ts";
import type { ClusterResult } from "../../model/result.ts";
import { plansOf } from "../../model/thread.ts";
import type { ActionContext } from "../action-context.ts";
import { fetchCommandPrefix } from "../fetch-policy.ts";
import { findFreshListing, listThreadAgain } from "../threads/listing.ts";
import { processListed } from "../threads/process-commands.ts";
import { threadRecord } from "../threads/review-context.ts";
import { foreseeDraft, syncComment } from "../threads/sync-comment.ts";
import type { NextRevision, Routing, WorkResult } from "../work.ts";
import { fetchOpenPull, recordPullPlans } from "./record-plans.ts";

interface PullReport {
  results: ClusterResult[];
  findings: Finding[];
  summary: string;
  warnings: Finding[];
}

/** Records an open pull request's next revision, and shows it. */
export async function finishPull(
  context: ActionContext,
  routing: Routing,
  next: NextRevision,
  finished: WorkResult[],
): Promise<PullReport> {
  const hasPlanned = routing.work.length > 0;
  // Against a tip that has its merge already, a pull request seems to change nothing.
  const known = threadRecord(next.threadRef, await context.ledger.read(Infinity));
  const mayBeMerged = hasPlanned || next.entries.length < plansOf(known).length;
  const routed = findFreshListing(context, next.threadRef);
  const [listing, threadRef] = await Promise.all([
    routed && !hasPlanned ? routed : listThreadAgain(context, next.threadRef),
    mayBeMerged ? fetchOpenPull(context, next.threadRef.number) : next.threadRef,
  ]);
  if (!threadRef) {
    const summary = `#${next.threadRef.number} is no longer open against the default branch, so this plan is not shown.`;
    return { results: [], findings: [], summary, warnings: [] };
  }
  const options = { comments: listing.comments, prefix: await fetchCommandPrefix(context, threadRef.policyAt) };
  const results = await recordPullPlans(context, next, finished, (snapshot) =>
    foreseeDraft(context, threadRef, snapshot, options),
  );
  // Commands that were given while the old plan was on show are bound to it before it is replaced.
  if (listing !== routed) await processListed(context, threadRef, threadRef.policyAt, listing);
  const { gate, summary, warnings } = await syncComment(context, threadRef, options);
  const badFiles = blockersOf(gate).flatMap((blocker) => (blocker.kind === "bad-files" ? blocker.findings : []));
  return { results, findings: [...routing.findings, ...badFiles], summary: summary(), warnings };
}
