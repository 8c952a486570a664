import type { PullRequest } from "../../model/forge.ts";
import { isAppliedOnMerge } from "../../model/plan-record.ts";
import { plansOf } from "../../model/thread.ts";
import { unappliedMergeNote } from "../../report/event-notes.ts";
import { fetchTip, type ActionContext } from "../action-context.ts";
import { fetchCommandPrefix } from "../fetch-policy.ts";
import { commentOnce } from "../threads/comment-once.ts";

/** With one of these in its commit message, a push starts no workflow. */
const SKIPS_WORKFLOWS = /\[(?:skip ci|ci skip|no ci|skip actions|actions skip)\]|\nskip-checks: ?true\s*$/i;

/** A pull request's own event never applies. But it can say when the push of its merge will not either. */
export async function noteUnappliedMerge(context: ActionContext, pull: PullRequest, byDependabot = false) {
  const { forge, ledger } = context;
  const isSkipped = pull.mergeCommit !== undefined && SKIPS_WORKFLOWS.test(await forge.commitMessage(pull.mergeCommit));
  if (!isSkipped && !byDependabot) return;
  const thread = (await ledger.read()).thread(pull.number);
  if (!thread) return;
  const affectsCluster = thread.revisions.at(-1)?.untrusted || plansOf(thread).some(isAppliedOnMerge);
  if (!affectsCluster) return;
  const prefix = await fetchCommandPrefix(context, await fetchTip(context));
  await commentOnce(forge, pull.number, "no-apply", unappliedMergeNote(isSkipped ? "skipped" : "dependabot", prefix));
}
