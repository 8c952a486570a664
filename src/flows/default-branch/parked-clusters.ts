import { evaluateCluster } from "../../gate/gate.ts";
import { basisOf, readInputs } from "../../inputs/read-inputs.ts";
import { canonical } from "../../lib/digest.ts";
import { distinctBy } from "../../lib/distinct.ts";
import type { Blocker } from "../../model/approval.ts";
import { isIdleChange } from "../../model/change.ts";
import type { ClusterRecord, LedgerSnapshot } from "../../model/ledger.ts";
import { changesOf, hasFailed } from "../../model/plan.ts";
import { clusterResult, type ClusterResult } from "../../model/result.ts";
import { planFor } from "../../model/thread.ts";
import { noteChangedWhileParked } from "../../state/reporting.ts";
import { hasUnshownPlan } from "../../state/revisions.ts";
import { isConverged } from "../../state/status.ts";
import type { ActionContext } from "../action-context.ts";
import { buildApprovalRequest, isStale, needsNewPlan } from "../approval-request/build-request.ts";
import { buildPlanRequest } from "../cluster/plan-request.ts";
import { fetchReviewContext } from "../threads/review-context.ts";
import { toPlanWork, type PlanWork, type ResultWithRequest, type Routing, type WorkResult } from "../work.ts";
import { authorizePending } from "./authorize.ts";
import { threadRefsOf, type PendingChanges } from "./pending-changes.ts";

/** As many as the ledger keeps of the objects that changed while a cluster waited. */
const MOST_CHANGED = 100;

/** A sweep gives a parked cluster a result with its reasons. One that only waits is also checked for drift. */
export async function accountForParked(
  context: ActionContext,
  routing: Routing,
  pending: PendingChanges,
  snapshot: LedgerSnapshot,
  { checksDrift }: { checksDrift: boolean },
): Promise<void> {
  const record = snapshot.cluster(pending.cluster.name);
  if (!record?.parked) return;
  const { why } = record.parked;
  const blockers = await findBlockers(context, pending, snapshot);
  const result = clusterResult(record.name, why, { blockers, parked: { why, threads: record.threads } });
  const onlyWaits = why === "blocked" && blockers.length > 0 && !needsNewPlan(blockers);
  const check =
    onlyWaits && checksDrift ? await buildCheckOfApplied(context, pending, record, snapshot, result) : undefined;
  // The run that recorded a plan may have died before it could show it.
  const showPlanOn = threadRefsOf(pending).filter(({ number }) => hasUnshownPlan(snapshot.thread(number)));
  if (check) routing.work.push(check);
  else routing.results.push({ result, threadRefs: [], showPlanOn });
}

/** An older approval may still authorize an apply that was found not to be covered by it, so the newest plans count too. */
async function findBlockers(context: ActionContext, pending: PendingChanges, snapshot: LedgerSnapshot) {
  const blockers: Blocker[] = [...(await authorizePending(context, pending, snapshot)).blockers];
  for (const threadRef of blockers.length === 0 ? threadRefsOf(pending) : []) {
    const reviewContext = await fetchReviewContext(context, threadRef, snapshot);
    const shown = planFor(reviewContext.thread, pending.cluster.name);
    if (shown) blockers.push(...evaluateCluster(shown, reviewContext).blockers);
  }
  return distinctBy(blockers, canonical);
}

/** A plan of the commit that was last applied, in which the waiting changes play no part. */
async function buildCheckOfApplied(
  context: ActionContext,
  pending: PendingChanges,
  record: ClusterRecord,
  snapshot: LedgerSnapshot,
  waiting: ClusterResult,
): Promise<PlanWork | undefined> {
  const { repo } = context;
  const { rules } = pending;
  const commit = record.converged?.commit;
  // `--break-glass` may have applied a commit that was never pushed, or files that are in no commit.
  if (!commit || record.retired || !/^[\da-f]{40}$/.test(commit) || !(await repo.fetchCommit(commit))) return undefined;
  const { cluster, digest: inputs } = await readInputs(await repo.tree(commit), record.name, basisOf(record, snapshot));
  if (!cluster || !isConverged(record, inputs)) return undefined;

  const reason = { blockers: [], unapproved: [], protection: rules, drift: true };
  const { approvalRequest } = await buildApprovalRequest(context, pending, reason, snapshot);
  const { request } = buildPlanRequest({ cluster, inputs, record, rules: { ...rules, checks: [] } });
  const work = toPlanWork(record.name, { ...request, base: commit, checksAt: commit }, rules);
  return { ...work, approvalRequest: { ...approvalRequest, targets: [], waiting } };
}

/** Nobody is asked to approve a repair: only the tip is ever applied, and its apply asks about what it finds. */
export async function recordCheckOfApplied(
  { ledger }: ActionContext,
  { result, planData, approvalRequest }: ResultWithRequest,
  waiting: ClusterResult,
): Promise<WorkResult> {
  if (!planData) return { result: waiting, threadRefs: [] };
  if (hasFailed(planData.plan))
    return { result: { ...waiting, result: "failed", stages: result.stages }, threadRefs: [] };
  const changes = changesOf(planData.plan).filter((change) => !isIdleChange(change));
  const changed = changes.slice(0, MOST_CHANGED).map(({ address }) => address);
  const isCurrent = await ledger.update(`Check ${waiting.name} for drift while it waits`, (snapshot) => {
    const record = snapshot.cluster(waiting.name);
    if (!record || isStale(record, approvalRequest)) return { result: false };
    if (canonical(record.parked?.changed ?? []) === canonical(changed)) return { result: true };
    return { write: { clusters: [noteChangedWhileParked(record, changed)] }, result: true };
  });
  const parked = waiting.parked && isCurrent ? { ...waiting.parked, changed } : waiting.parked;
  return { result: { ...waiting, parked }, threadRefs: [] };
}
