import { tokensHandedOn } from "../../inputs/upstream-edits.ts";
import { unlessThrown } from "../../lib/unless-thrown.ts";
import type { LedgerSnapshot } from "../../model/ledger.ts";
import { latestPlan, type ThreadRecord } from "../../model/thread.ts";
import type { PlansSoFar, UpstreamPlans } from "./upstream-plans.ts";

/* What a pull request has applied before its merge no longer shows in its plans, and may no longer be among its edits. */

/** It holds the cluster, or has changed outputs that the cluster reads. So it plans it, whatever it edits by now. */
export function isAppliedFor(pull: number, name: string, snapshot: LedgerSnapshot): boolean {
  const { reservation, upstream = [] } = unlessThrown(() => snapshot.cluster(name)) ?? {};
  return reservation?.pull === pull || upstream.some(({ pulls }) => pulls.some(({ number }) => number === pull));
}

/** A dependant's approval stays bound to the upstream edits, although their plan no longer changes any output. */
export function withAppliedUpstream(
  upstream: UpstreamPlans,
  name: string,
  plans: PlansSoFar,
  { thread, snapshot }: { thread: ThreadRecord; snapshot: LedgerSnapshot },
): UpstreamPlans {
  const applied = Object.keys(latestPlan(thread, name)?.edits.upstream ?? {}).flatMap((other) => {
    const [made, reservation] = [plans.get(other), unlessThrown(() => snapshot.cluster(other))?.reservation];
    const isApplied = reservation?.pull === thread.number && reservation.started;
    return isApplied && made && made !== "later" ? Object.entries(tokensHandedOn(other, made.edits)) : [];
  });
  return { ...upstream, tokens: { ...Object.fromEntries(applied), ...upstream.tokens } };
}
