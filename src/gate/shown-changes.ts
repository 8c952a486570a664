import type { Digest } from "../lib/digest.ts";
import type { ApprovedPlan } from "../model/approval.ts";
import { changeKey, type Change } from "../model/change.ts";
import type { PlanRecord } from "../model/plan-record.ts";
import { changesOf } from "../model/plan.ts";
import {
  isReservedIn,
  latestPlan,
  planFor,
  planRequestFor,
  replacementsFor,
  type ThreadRecord,
} from "../model/thread.ts";
import { shownDuring, wasBeforeFirstPlan } from "../state/revisions.ts";
import { keepShownValues } from "./coverage/shown-values.ts";

/*
 * An approval carries over to a smaller plan, so an approved plan may hold changes that the comment has since dropped.
 * Those are not applied: whoever merged did not see them, and may have merged because they were gone.
 */

/** An approved plan, less the `--replace` requests that were taken back. */
export function withoutWithdrawn(approved: ApprovedPlan, thread: ThreadRecord): ApprovedPlan {
  const { cluster } = approved.plan;
  const latest = planRequestFor(thread, cluster) ? undefined : latestPlan(thread, cluster);
  const stillShown = (latest ? changesOf(latest.plan) : []).filter(({ cause }) => cause === "request");
  const requested = new Set([...replacementsFor(thread, cluster), ...stillShown.map(({ address }) => address)]);
  const stages = approved.plan.stages.map((stage) => {
    if (stage.kind !== "planned") return stage;
    return {
      ...stage,
      changes: stage.changes.filter(({ cause, address }) => cause !== "request" || requested.has(address)),
    };
  });
  return { ...approved, plan: { ...approved.plan, stages } };
}

/** A merged pull request's approved plan, less what the comment showed neither at the merge nor at a later approval. */
export function withoutUnshown(approved: ApprovedPlan, thread: ThreadRecord, mergedAt: number): ApprovedPlan {
  const { cluster } = approved.plan;
  const later = thread.approvals
    .filter((approval) => approval.cluster === cluster && approval.at >= mergedAt)
    .flatMap((approval) => thread.plans[approval.plan] ?? []);
  return findPlansAtMerge(thread, cluster, mergedAt).reduce(
    (left, atMerge) => keepShown(left, atMerge ? [atMerge, ...later] : later),
    approved,
  );
}

function keepShown(approved: ApprovedPlan, records: PlanRecord[]): ApprovedPlan {
  const shown = records.flatMap(({ plan }) => plan.stages);
  const identify = (change: Change<Digest>) => `${change.action} ${changeKey(change)}`;
  const stages = approved.plan.stages.flatMap((stage): ApprovedPlan["plan"]["stages"] => {
    const same = shown.filter(({ name }) => name === stage.name);
    const isDeferred = same.some(({ kind }) => kind === "deferred");
    if (stage.kind === "failed") return [stage];
    if (stage.kind === "deferred") return isDeferred ? [stage] : [];
    const changes = new Map<string, Change<Digest>[]>();
    for (const change of same.flatMap((one) => (one.kind === "planned" ? one.changes : [])))
      changes.set(identify(change), [...(changes.get(identify(change)) ?? []), change]);
    const narrow = (change: Change<Digest>) => {
      const asShown = changes.get(identify(change));
      if (asShown) return keepShownValues(change, asShown) ?? [];
      // A stage that is shown as deferred stands for its creations.
      return isDeferred && change.action === "create" ? [change] : [];
    };
    return [{ ...stage, changes: stage.changes.flatMap(narrow) }];
  });
  return { ...approved, plan: { ...approved.plan, stages } };
}

/**
 * Each plan that the comment may have shown at the merge. A run records that a plan is on show only after its edit, so
 * one that was ready by then counts too. Where nobody knows any more what the comment showed, there is no plan.
 */
function findPlansAtMerge(thread: ThreadRecord, cluster: string, mergedAt: number): (PlanRecord | undefined)[] {
  // A plan that made way for another pull request's reservation had not shrunk.
  const known = shownDuring(thread, -Infinity, mergedAt).findLast((one) => !isReservedIn(one, cluster));
  if (!known) return [wasBeforeFirstPlan(thread, mergedAt) ? latestPlan(thread, cluster) : undefined];
  const ready = thread.revisions
    .slice(thread.revisions.indexOf(known) + 1)
    .filter((one) => (one.recordedAt ?? Infinity) <= mergedAt && !isReservedIn(one, cluster));
  return [known, ...ready].map((revision) => planFor(thread, cluster, revision));
}
