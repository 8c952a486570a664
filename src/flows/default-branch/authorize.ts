import { authorizeApply, type ThreadAuthorization } from "../../gate/authorize-apply.ts";
import { holdBlockers } from "../../gate/gate.ts";
import type { ApprovalSource } from "../../gate/judge-source.ts";
import type { LedgerSnapshot } from "../../model/ledger.ts";
import type { Edits } from "../../model/plan-record.ts";
import { checkSoaks } from "../../spec/soak-checks.ts";
import type { ActionContext } from "../action-context.ts";
import { authorizePreview } from "../preview/pending-preview.ts";
import { fetchReviewContext, threadRecord } from "../threads/review-context.ts";
import type { ThreadRef } from "../work.ts";
import type { PendingChanges } from "./pending-changes.ts";
import { findAwaitedClusters } from "./upstream-changes.ts";

/** What the approvals in the ledger, and the state of the cluster and of those before it, allow now. */
export async function authorizePending(
  context: ActionContext,
  { cluster, tip, target, rules, timingByPlan, pulls, carried, issue }: PendingChanges,
  snapshot: LedgerSnapshot,
): Promise<ThreadAuthorization> {
  const { name } = cluster;
  const sources: ApprovalSource[] = [];
  const addSource = async (threadRef: ThreadRef, edits: Edits, required: boolean) =>
    sources.push({
      ...(await fetchReviewContext(context, threadRef, snapshot)),
      edits,
      required,
      // `/apply` before the merge accepts the plan on show, as a merge does.
      mergedAt: threadRef.number === target.reservation?.pull ? target.reservation.at : threadRef.mergedAt,
      policyAt: threadRef.policyAt,
    });
  for (const { threadRef, edits } of pulls) await addSource(threadRef, edits, true);
  // An emergency may roll back what another pull request left, as far as its own plan showed that.
  const isOverruled =
    issue.cause?.kind === "unmerged-changes" && authorizeApply(cluster, sources, rules).emergencies.length > 0;
  const cause = isOverruled ? undefined : issue.cause;
  if (issue.threadRef) await addSource(issue.threadRef, issue.edits, cause !== undefined);
  const authorization = authorizeApply(cluster, sources, rules);

  const holds = carried.flatMap((threadRef) => holdBlockers(threadRecord(threadRef, snapshot)));
  const blockers = [...authorization.blockers, ...holds];
  const isIssueApproved = issue.threadRef && !authorization.unapproved.includes(issue.threadRef.number);
  if (cause && !isIssueApproved) blockers.unshift(cause);
  const findings = rules.soakMs === undefined ? [] : await checkSoaks(await context.repo.tree(target.commit), name);
  if (findings.length > 0) blockers.push({ kind: "bad-files", findings });
  const needsUnlock = snapshot.cluster(name)?.needsUnlock;
  if (needsUnlock) blockers.push({ kind: "needs-unlock", cluster: name, ...needsUnlock });
  const after = authorization.skipAfter
    ? []
    : (await findAwaitedClusters(context, { cluster, tip, target, pulls }, snapshot)).after;
  if (after.length > 0) blockers.push({ kind: "waits-for", cluster: name, after });
  if (cluster.previewOf) return authorizePreview({ ...authorization, blockers }, cluster, snapshot.cluster(name));
  const { planKind: plan, emergencies, conditions = [] } = authorization;
  const byPlan = plan && emergencies.length === 0 ? timingByPlan?.[plan] : undefined;
  if (!byPlan) return { ...authorization, blockers };
  const ofTip = sources.map(({ thread }) => ({ thread: thread.number, plan: byPlan.reliesOn }));
  return { ...authorization, blockers, tipTiming: byPlan.timing, conditions: [...conditions, ...ofTip] };
}
