import { tokensHandedOn } from "../../inputs/upstream-edits.ts";
import { unlessThrown } from "../../lib/unless-thrown.ts";
import type { Cluster } from "../../model/cluster.ts";
import type { LedgerSnapshot } from "../../model/ledger.ts";
import type { Finding } from "../../model/problem.ts";
import type { Tree } from "../../model/repo.ts";
import { reservationKey } from "../../model/reservation.ts";
import { latestPlan, type ThreadRecord } from "../../model/thread.ts";
import { readClusters } from "../../spec/discover.ts";
import { namesOf } from "../../spec/rules.ts";
import { findRecord } from "../../state/identity.ts";
import { hasNothingOfHolder, recordsWhere } from "../../state/reservation.ts";
import type { NextRevision } from "../work.ts";
import type { PlansSoFar, UpstreamPlans } from "./upstream-plans.ts";

/* What a pull request has applied before its merge no longer shows in its plans, and may no longer be among its edits. */

/** The cluster may have some of its changes, or reads outputs that it has changed. So it plans it, whatever it edits by now. */
export function isAppliedFor(pull: number, cluster: Cluster, snapshot: LedgerSnapshot): boolean {
  const record = unlessThrown(() => findRecord(cluster, snapshot));
  if (record?.reservation?.pull === pull && !hasNothingOfHolder(record)) return true;
  return record?.upstream?.some(({ pulls }) => pulls.some(({ number }) => number === pull)) ?? false;
}

/** By cluster, the `reservationKey` of those that it holds, has left nothing in, and does not plan any more. */
export function findDropped(pull: number, planned: string[], snapshot: LedgerSnapshot): NextRevision["dropped"] {
  const dropped = recordsWhere(
    snapshot,
    (record) => record.reservation?.pull === pull && hasNothingOfHolder(record) && !planned.includes(record.name),
  );
  return dropped.length > 0
    ? Object.fromEntries(dropped.map(({ name, reservation }) => [name, reservationKey(reservation)]))
    : undefined;
}

/** The clusters that it has created before its merge, and has no spec for any more. */
export async function findOwnOrphans(pull: number, trees: Tree[], snapshot: LedgerSnapshot): Promise<Finding[]> {
  const created = recordsWhere(
    snapshot,
    ({ reservation, preview, retired }) => reservation?.pull === pull && reservation.started && !preview && !retired,
  );
  if (created.length === 0) return [];
  const specs = await Promise.all(trees.map(readClusters));
  if (specs.some(({ broken }) => broken.length > 0)) return [];
  const specified = specs.flatMap(({ clusters }) => clusters.flatMap(namesOf));
  return created
    .filter(({ name }) => !specified.includes(name))
    .map(({ name }) => ({
      what: `This pull request has applied ${name}, so deleting its spec would leave the cluster with nobody to manage it.`,
      fix: "Put the spec back with `state: absent` or `state: abandoned`, and apply that first.",
    }));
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
