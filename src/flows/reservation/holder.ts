import type { ThreadAuthorization } from "../../gate/authorize-apply.ts";
import type { Blocker } from "../../model/approval.ts";
import { isTeardown, type Cluster } from "../../model/cluster.ts";
import type { ClusterRecord } from "../../model/ledger.ts";
import type { Reservation } from "../../model/reservation.ts";
import { endReservation } from "../../state/reservation.ts";
import type { ActionContext } from "../action-context.ts";
import { resolvePull } from "../threads/resolve-thread.ts";
import { updateClusters } from "../update-clusters.ts";
import type { ThreadRef } from "../work.ts";
import { endFor } from "./settle.ts";

/* An apply asks after the pull request that has reserved its cluster before every stage, phase and retry. */

/** The pull request as it is now. If it is no longer open, the reservation ends with this apply. */
export async function fetchHolder(
  context: ActionContext,
  name: string,
  { pull: number }: Reservation,
  tip: string,
): Promise<ThreadRef> {
  const pull = await context.forge.pull(number);
  const end = endFor(context, pull);
  if (!end) return resolvePull(context, pull, tip);
  await updateClusters(context.ledger, `End the reservation of ${name}: #${number} is ${end.why}`, [name], (record) =>
    record.reservation?.pull === number ? endReservation(record, end) : undefined,
  );
  return { ...(await resolvePull(context, pull, tip)), state: end.why === "merged" ? "merged" : "closed" };
}

/** The reservation that `cluster` is the target of has ended since that was read. */
export function hasEndedFor(cluster: Cluster, record?: ClusterRecord): boolean {
  return record?.reservation?.ending !== undefined || (record?.preview?.teardown !== undefined && !isTeardown(cluster));
}

/** An apply whose pull request was merged meanwhile finishes. */
export function stopIfEnded(
  authorization: ThreadAuthorization,
  cluster: Cluster,
  record?: ClusterRecord,
): ThreadAuthorization {
  const reservation = record?.reservation;
  if (!record || !reservation || !hasEndedFor(cluster, record) || reservation.ending?.why === "merged")
    return authorization;
  const blocker: Blocker = { kind: "reservation-ended", cluster: record.name, pull: reservation.pull };
  return { ...authorization, blockers: [blocker] };
}
