import type { Judgement } from "../../gate/authorize-apply.ts";
import { carryOverPins, pinsOf } from "../../gate/coverage/pins.ts";
import type { Blocker } from "../../model/approval.ts";
import type { ClusterRecord, LedgerSnapshot } from "../../model/ledger.ts";
import { recordedIdentity } from "../../state/identity.ts";
import { readResumeCounts } from "../../state/status.ts";
import type { ActionContext } from "../action-context.ts";
import { threadRefsOf, type PendingChanges } from "../default-branch/pending-changes.ts";
import { formerNames, latestPlan, replacementsOn, rulesOver } from "../pull-request/route-pull.ts";
import { fetchGovernance, threadRecord } from "../threads/review-context.ts";
import type { ApprovalRequest, PlanJob } from "../work.ts";

/** These are lifted by a command alone. For the others, somebody must see a new plan. */
const NEEDS_NO_PLAN = new Set<Blocker["kind"]>(["held", "needs-apply", "needs-lgtm", "needs-unlock", "waits-for"]);

export function needsNewPlan(blockers: Blocker[]): boolean {
  return blockers.some(({ kind }) => !NEEDS_NO_PLAN.has(kind));
}

/** Something was applied since the question was planned, or is being applied. */
export function isStale(record: ClusterRecord, { convergedAt, metadata }: ApprovalRequest): boolean {
  return record.lock !== undefined || record.converged?.commit !== convergedAt || record.seq !== metadata.seq;
}

/** The threads on which `/plan` was asked for this cluster. */
export function askedToPlan(survey: PendingChanges, snapshot: LedgerSnapshot): number[] {
  return threadRefsOf(survey)
    .filter((threadRef) => {
      const clusters = threadRecord(threadRef, snapshot).requests.plan?.clusters;
      return clusters && (clusters.length === 0 || clusters.includes(survey.cluster.name));
    })
    .map(({ number }) => number);
}

/** What to plan, and whom to ask, for a cluster that may not be applied as things stand. */
export async function buildApprovalRequest(
  context: ActionContext,
  survey: PendingChanges,
  { blockers, unapproved, protection }: Pick<Judgement, "blockers" | "unapproved" | "protection">,
  snapshot: LedgerSnapshot,
): Promise<{ approvalRequest: ApprovalRequest; job: PlanJob }> {
  const { cluster, tip, inputs, since, pulls, issue } = survey;
  const { name } = cluster;
  const record = snapshot.cluster(name);
  const all = await Promise.all(
    [
      ...pulls.map((pull) => ({ ...pull, authors: pull.threadRef.authors, policyAt: pull.threadRef.policyAt })),
      issue,
    ].map(async ({ threadRef, authors, policyAt, edits }) => ({
      target: {
        threadRef,
        authors,
        policyAt,
        edits,
        request: threadRef && threadRecord(threadRef, snapshot).requests.plan?.at,
      },
      rules: rulesOver((await fetchGovernance(context, policyAt ?? tip)).governance.policy, cluster, authors),
    })),
  );

  const wanted = [...unapproved, ...askedToPlan(survey, snapshot)];
  let chosen = all.filter(({ target: { threadRef } }) =>
    threadRef ? wanted.includes(threadRef.number) : issue.cause !== undefined,
  );
  if (chosen.length === 0 && needsNewPlan(blockers)) {
    // A pull request that needs no review must not approve a difference that a reviewed one may have caused.
    const answering = issue.cause || pulls.length === 0 ? all : all.slice(0, -1);
    const reviewed = answering.filter(({ rules }) => rules.approvals > 0);
    chosen = (reviewed.length > 0 ? reviewed : answering).slice(-1);
  }

  const threads = chosen.flatMap(({ target: { threadRef } }) => (threadRef ? [threadRecord(threadRef, snapshot)] : []));
  const plans = threadRefsOf(survey).flatMap((threadRef) => latestPlan(threadRecord(threadRef, snapshot), name) ?? []);
  const upgrade = threads.some(({ requests }) => requests.plan?.upgrade);
  const checks = [...new Set(chosen.flatMap(({ rules }) => rules.checks))];
  const job: PlanJob = {
    base: tip,
    replace: [
      ...new Set(
        threadRefsOf(survey).flatMap((threadRef) => stillToReplace(name, threadRecord(threadRef, snapshot), snapshot)),
      ),
    ],
    pins: upgrade ? {} : carryOverPins(record?.pins ?? {}, ...plans.map(({ plan }) => pinsOf(plan))),
    protection: { protect: protection.protect, maxDeletes: protection.maxDeletes },
    known: recordedIdentity(record),
    checks,
    checksAt: chosen[0]?.target.policyAt ?? tip,
  };
  const threadRefs = threadRefsOf(survey);
  const approvalRequest: ApprovalRequest = {
    tip,
    since,
    blockers,
    threadRefs,
    resumeCounts: readResumeCounts(
      threadRefs.map(({ number }) => number),
      snapshot,
    ),
    targets: chosen.map(({ target }) => target),
    metadata: { inputs, seq: record?.seq ?? 0, spec: cluster.file, checks, governs: formerNames(cluster) },
    convergedAt: record?.converged?.commit,
    adopt: !record?.converged && !record?.unfinished,
    startedAt: context.host.clock.now(),
  };
  return { approvalRequest, job };
}

function stillToReplace(name: string, thread: ReturnType<typeof threadRecord>, snapshot: LedgerSnapshot): string[] {
  if (thread.requests.plan) return replacementsOn(thread, name);
  const own = snapshot
    .cluster(name)
    ?.journal.filter(({ done, sources }) => done && sources.includes(String(thread.number)));
  return replacementsOn(thread, name).filter((address) => !own?.some((entry) => entry.address === address));
}
