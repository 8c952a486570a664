import type { PullRequest } from "../../model/forge.ts";
import { JUST_READ_MS } from "../../model/ledger.ts";
import { isAppliedOnMerge } from "../../model/plan-record.ts";
import { plansOf } from "../../model/thread.ts";
import type { ActionContext } from "../action-context.ts";
import type { ThreadRef } from "../work.ts";
import { issueRef, pullRef, threadRecord } from "./review-context.ts";

/** A merged pull request is under the policy as it was just before its merge. */
export async function resolvePull(context: ActionContext, pull: PullRequest, tip: string): Promise<ThreadRef> {
  if (pull.state !== "merged") return pullRef(pull, tip);
  const snapshot = await context.ledger.read(JUST_READ_MS);
  const thread = threadRecord(pullRef(pull, tip), snapshot);
  for (const { plan } of plansOf(thread).filter(isAppliedOnMerge)) {
    const { mergedPulls } = await context.origins.find(plan.cluster, tip, snapshot);
    const merged = mergedPulls.find((one) => one.pull.number === pull.number);
    if (merged) return pullRef(pull, merged.base);
  }
  return pullRef(pull, await commitOrTip(context, thread.policyAt, tip));
}

export async function resolveIssue(
  context: ActionContext,
  number: number,
  tip: string,
): Promise<ThreadRef | undefined> {
  const thread = (await context.ledger.read(JUST_READ_MS)).thread(number);
  if (!thread) return undefined;
  const { open } = await context.forge.issue(number);
  const threadRef = issueRef(number, thread.authors, await commitOrTip(context, thread.policyAt, tip));
  return open ? threadRef : { ...threadRef, state: "closed" };
}

/** A force-push may have taken the commit away. */
async function commitOrTip({ repo }: ActionContext, commit: string | undefined, tip: string): Promise<string> {
  return commit !== undefined && (await repo.fetchCommit(commit)) ? commit : tip;
}
