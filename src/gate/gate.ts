import { isUnaffected } from "../inputs/upstream-edits.ts";
import { distinctBy } from "../lib/distinct.ts";
import {
  objectionBlockers,
  skewBlockers,
  type Blocker,
  type ClusterGate,
  type Gate,
  type LapsedApproval,
} from "../model/approval.ts";
import { lacksCheck } from "../model/check.ts";
import { GOVERNANCE, isAppliedOnMerge, type PlanRecord } from "../model/plan-record.ts";
import { changesOf, hasFailed } from "../model/plan.ts";
import { isRequested } from "../model/preview.ts";
import { findUnshownSkew } from "../model/skew.ts";
import { isPreviewPlan, plansOf, type Approval, type ThreadRecord } from "../model/thread.ts";
import { hasLgtm, isEmergency, missingApprovals, whyLapsed, type ReviewContext } from "./approvals.ts";
import { approvalRequirements, rulesForPlan, unreadableTeams } from "./approvers.ts";
import { withServedEmergencies } from "./emergency.ts";
import { findProtected, withoutNewerRoles } from "./protected.ts";

/** The gate for the current revision. `head` is the pull request's head, while it is open. */
export function evaluateGate(context: ReviewContext, head?: string): Gate {
  const { thread, approverContext } = context;
  const revision = thread.revisions.at(-1);
  const records = plansOf(thread);
  const lgtm = hasLgtm(context);
  const blockers: Blocker[] = [];

  const inherited = approverContext.findings.map((finding) =>
    head === undefined
      ? finding
      : { ...finding, fix: `${finding.fix} Fix it on the default branch first: an administrator must merge the fix.` },
  );
  const findings = [...inherited, ...(revision?.findings ?? [])];
  if (findings.length > 0) blockers.push({ kind: "bad-files", findings });
  if (!revision || (head !== undefined && revision.head !== head)) blockers.push({ kind: "not-planned" });
  else if (revision.dependabot) blockers.push({ kind: "not-planned", dependabot: true });
  else if (revision.untrusted) blockers.push({ kind: "needs-ok-to-test", head: revision.head });
  else if (revision.conflicts.length > 0) blockers.push({ kind: "conflict", files: revision.conflicts });
  else if (revision.partial && head !== undefined) blockers.push({ kind: "not-planned", partial: true });
  else if (records.length < revision.plans.length) blockers.push({ kind: "not-planned" });
  const asShown = withServedEmergencies(context);
  const gates = records.map((record) => evaluateCluster(record, asShown));
  const clusters = gates.filter(({ record }) => !isPreviewPlan(thread, record));
  const previews = gates.filter(
    ({ cluster, record: { previewOf } }) =>
      head !== undefined &&
      previewOf &&
      isRequested(thread, previewOf) &&
      !context.snapshot.cluster(cluster)?.preview?.teardown,
  );
  const needsLgtm = ({ record, emergencies }: ClusterGate) =>
    !emergencies && rulesForPlan(record, thread.authors, approverContext.governance).requireLgtm;
  if (!lgtm && clusters.some(needsLgtm)) blockers.push({ kind: "needs-lgtm" });
  blockers.push(...holdBlockers(thread));
  return { blockers, clusters, lgtm, ...(previews.length > 0 && { previews }) };
}

/** Who has approved one plan, and what it still lacks. Holds and `/lgtm` belong to the whole thread. */
export function evaluateCluster(record: PlanRecord, context: ReviewContext): ClusterGate {
  const { thread, approverContext } = context;
  const { plan } = record;
  const { cluster } = plan;
  const rules = rulesForPlan(record, thread.authors, approverContext.governance);
  const protectedChanges = findProtected(changesOf(plan), rules);
  const isDestructive = protectedChanges.addresses.length > 0;
  const wasDestructive = (approval: Approval) => {
    const approved = changesOf((thread.plans[approval.plan] ?? record).plan);
    return findProtected(withoutNewerRoles(changesOf(plan), approved), rules).addresses.length > 0;
  };
  const { skew = [] } = plan;
  const allowsSkew = (approval: Approval) =>
    findUnshownSkew(skew, approval.allowSkew ? [thread.plans[approval.plan]?.plan ?? {}] : []).length === 0;

  const valid: Approval[] = [];
  const lapses = new Map<string, LapsedApproval>();
  for (const approval of thread.approvals.filter((one) => one.cluster === cluster)) {
    const lapse = whyLapsed(approval, record, context);
    if (lapse) lapses.set(approval.by, { by: approval.by, ...lapse });
    else if (allowsSkew(approval) && (approval.allowDestroy || !isDestructive || !wasDestructive(approval)))
      valid.push(approval);
  }
  const approvedBy = [...new Set(valid.map(({ by }) => by))];
  const emergencies = valid
    .filter((approval) => isEmergency(approval, record, context))
    .map(({ by, at, emergency }) => ({ by, at, reason: emergency?.reason ?? "", thread: thread.number }));
  // A preview has no merge to trust.
  const needsPerson = isDestructive || skew.length > 0 || record.previewOf !== undefined;
  const lacking = approvalRequirements(record, thread.authors, approverContext.governance).map((requirement) =>
    missingApprovals(requirement, approvedBy, needsPerson, context),
  );
  const missing = emergencies.length > 0 ? 0 : Math.max(...lacking.map((one) => one.missing));
  const from = distinctBy(
    lacking.flatMap((one) => one.from),
    (group) => group.join(),
  );
  // The policy may have gained a check since the plan was made.
  const lacksChecks = cluster !== GOVERNANCE && !record.isTemplate && lacksCheck(rules.checks, record.checks);

  const blockers = objectionBlockers(cluster, plan.objections);
  if (hasFailed(plan)) blockers.push({ kind: "plan-failed", cluster });
  else if (lacksChecks) blockers.push({ kind: "not-planned" });
  else if (missing > 0 && !isUnaffected(record)) {
    const lapsed = [...lapses.values()].filter(({ by }) => !approvedBy.includes(by));
    blockers.push({ kind: "needs-approval", cluster, missing, from, lapsed });
    if (isDestructive) blockers.push({ kind: "needs-allow-destroy", cluster, ...protectedChanges });
    blockers.push(
      ...skewBlockers(cluster, skew),
      ...unreadableTeams(from, approverContext).map((team): Blocker => ({ kind: "team-unreadable", team })),
    );
  }
  const manual = isAppliedOnMerge(record) && rules.apply === "manual" && !isUnaffected(record);
  return {
    cluster,
    record,
    approvedBy,
    protected: protectedChanges.addresses,
    manual,
    blockers,
    ...(emergencies.length > 0 && { emergencies }),
  };
}

export function holdBlockers({ holds }: ThreadRecord): Blocker[] {
  return holds.map(({ by, reason }) => ({ kind: "held", by, reason }));
}
