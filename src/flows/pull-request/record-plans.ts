import { isBehindReservations, namesIn } from "../../gate/reservations.ts";
import { distinctBy } from "../../lib/distinct.ts";
import type { ClusterRecord, LedgerSnapshot } from "../../model/ledger.ts";
import { GOVERNANCE, type PlanRecord } from "../../model/plan-record.ts";
import { Problem } from "../../model/problem.ts";
import { reservationKey } from "../../model/reservation.ts";
import type { ClusterResult } from "../../model/result.ts";
import type { ThreadRecord } from "../../model/thread.ts";
import { checkSharedStates } from "../../safety/shared-state.ts";
import { askToUpdatePulls, dropReservations, findOtherHolder, recordsWhere } from "../../state/reservation.ts";
import { newPlanRecord, recordPlans } from "../../state/revisions.ts";
import { fetchTip, type ActionContext } from "../action-context.ts";
import { failedPlan, resultOfPlan, withObjectionBlockers } from "../cluster/plan-result.ts";
import { pullRef, threadRecord } from "../threads/review-context.ts";
import { noteDraft, type CommentDraft } from "../threads/write-plan-comment.ts";
import type { NextRevision, ThreadRef, WorkResult } from "../work.ts";
import { bindObserved } from "./observed-plans.ts";

/** The pull request and its policy as they are now, after its plans have taken their time. Nothing unless it is still open. */
export async function fetchOpenPull(context: ActionContext, number: number): Promise<ThreadRef | undefined> {
  // The ledger shares the tip's request, and a push onto an old one would be lost.
  const [pull, tip] = await Promise.all([context.forge.pull(number), fetchTip(context), context.ledger.read()]);
  return pull.state === "open" && pull.baseBranch === context.branch ? pullRef(pull, tip) : undefined;
}

/**
 * Makes an open pull request's new plans its current revision, and gives their results. `foresee` gives the comment that
 * will show them.
 */
export async function recordPullPlans(
  context: ActionContext,
  next: NextRevision,
  finished: WorkResult[],
  foresee?: (snapshot: LedgerSnapshot) => Promise<CommentDraft | undefined>,
): Promise<ClusterResult[]> {
  const { repo, ledger, host } = context;
  const { threadRef, request, entries } = next;
  const { number, policyAt } = threadRef;
  const byName = new Map(finished.map((one) => [one.result.name, one]));
  const isMissing = (done?: WorkResult) => !done?.planData || done.interrupted;
  const interrupted = entries.some(({ cluster, planData }) => !planData && isMissing(byName.get(cluster)));
  const revision = interrupted ? { ...next.revision, interrupted } : next.revision;
  const unplanned = new Problem({ what: "The run ended before this cluster was planned.", fix: "Plan again." });
  const all = await Promise.all(
    entries.map(({ cluster, metadata, planData }) =>
      bindObserved(context, next, {
        ...(planData ?? byName.get(cluster)?.planData ?? failedPlan(cluster, unplanned)),
        ...metadata,
      }),
    ),
  );
  const merged = byName.size > 0 ? await repo.merge(policyAt, revision.head) : undefined;
  const plans = all.map(({ plan }) => plan);
  const blockShared =
    merged && "commit" in merged
      ? await checkSharedStates(await repo.tree(merged.commit), plans, await ledger.read(Infinity))
      : undefined;
  const records = all.map((parts) => newPlanRecord({ ...parts, plan: blockShared?.(parts.plan) ?? parts.plan }));
  // A cluster may have been reserved while it was planned, and then its plan may undo that.
  const withPlans = (thread: ThreadRecord, snapshot: LedgerSnapshot) => {
    const holderOf = (record: PlanRecord) => findOtherHolder(snapshot, namesIn(record), number);
    const taken = records.flatMap((record) =>
      [holderOf(record) ?? []].flat().map((pull) => ({ names: namesIn(record), pull })),
    );
    const parts = taken.length > 0 ? { ...revision, reserved: [...(revision.reserved ?? []), ...taken] } : revision;
    return recordPlans(
      thread,
      { ...parts, recordedAt: host.clock.now() },
      records.filter((record) => holderOf(record) === undefined),
      { policyAt, request },
    );
  };
  const known = await ledger.read(Infinity);
  const expected = withPlans(threadRecord(threadRef, known), known);
  const draft = await foresee?.({ ...known, thread: (one) => (one === number ? expected : known.thread(one)) });
  await ledger.update(`Plan #${number}`, (snapshot) => {
    const thread = threadRecord(threadRef, snapshot);
    // A slow older plan never replaces a newer one.
    if ((thread.revisions.at(-1)?.startedAt ?? 0) > revision.startedAt) return { result: undefined };
    const planned = withPlans(thread, snapshot);
    // Or its reservation has ended, and whoever saw to the other pull requests then did not know of this one.
    const released = isBehindReservations(planned, snapshot) ? (revision.reserved ?? []) : [];
    const toUpdate = released.flatMap(({ names }) => names.flatMap((name) => snapshot.cluster(name) ?? []));
    const clusters = distinctBy([...endDropped(next, snapshot), ...toUpdate.map(askToUpdatePulls)], ({ name }) => name);
    return {
      write: { threads: [draft ? noteDraft(planned, draft) : planned], clusters },
      result: undefined,
    };
  });
  return records
    .filter(({ plan, isTemplate }) => plan.cluster !== GOVERNANCE && !isTemplate)
    .map(({ plan }) =>
      withObjectionBlockers(plan, byName.get(plan.cluster)?.result ?? resultOfPlan(plan, { protect: [] })),
    );
}

/** A reservation that a command has moved since the routing stays. */
function endDropped({ threadRef, revision, dropped }: NextRevision, snapshot: LedgerSnapshot): ClusterRecord[] {
  if (!dropped) return [];
  const held = recordsWhere(snapshot, ({ reservation }) => reservation?.pull === threadRef.number);
  const names = held.flatMap(({ name, reservation }) => (dropped[name] === reservationKey(reservation) ? name : []));
  return dropReservations(held, names, revision.startedAt);
}
