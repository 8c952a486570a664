import type { PullRequest, Status } from "../../model/forge.ts";
import { stackNote } from "../../report/event-notes.ts";
import { fetchTip, type ActionContext } from "../action-context.ts";
import { fetchCommandPrefix } from "../fetch-policy.ts";
import { commentOnce } from "../threads/comment-once.ts";
import { pullRef, threadRecord } from "../threads/review-context.ts";
import { routePull } from "./route-pull.ts";

/**
 * GitHub asks every layer of a stack for its trunk's required statuses. An upper layer is not planned, so it passes
 * only if it and the layers below it need no plan. `queued` is a merge group's commit.
 */
export async function gateStackLayer(context: ActionContext, pull: PullRequest, queued?: string): Promise<void> {
  const { forge, branch, url } = context;
  const [tip, snapshot] = await Promise.all([fetchTip(context), context.ledger.read()]);
  const threadRef = pullRef(pull, tip);
  const { revision, entries } = (await routePull(context, pull, threadRef, snapshot)).next;
  const obstacles = [entries, revision.findings, revision.conflicts, threadRecord(threadRef, snapshot).holds];
  const passes = !revision.untrusted && obstacles.every(({ length }) => length === 0);
  const status: Status = passes
    ? { state: "success", description: "No cluster is affected", url }
    : { state: "pending", description: "Waiting for the pull requests below it in the stack to merge", url };
  for (const commit of queued ? [pull.head, queued] : [pull.head]) await forge.setStatus(commit, status);
  if (!passes)
    await commentOnce(forge, pull.number, "stack", stackNote(branch, await fetchCommandPrefix(context, tip)));
}
