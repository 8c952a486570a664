import type { ClusterRecord, LedgerSnapshot } from "../../model/ledger.ts";
import { expiryOf } from "../../model/preview.ts";
import { listPreviews } from "../../state/identity.ts";
import { endPreview } from "../../state/reservation.ts";
import type { ActionContext } from "../action-context.ts";
import { updateClusters } from "../update-clusters.ts";

/** Gives whether there was any. One that is being applied is renewed by that, and one that waits for its first apply costs nothing yet. */
export async function endExpiredPreviews(context: ActionContext, snapshot: LedgerSnapshot): Promise<boolean> {
  const now = context.host.clock.now();
  const hasExpired = ({ preview, lock, waiting }: ClusterRecord) =>
    preview && !preview.teardown && !lock && expiryOf(preview) <= now && (preview.code !== undefined || !waiting);
  const names = listPreviews(snapshot)
    .filter(hasExpired)
    .map(({ name }) => name);
  if (names.length === 0) return false;
  await updateClusters(context.ledger, `The ttl of ${names.join(", ")} has passed`, names, (record) =>
    hasExpired(record) ? endPreview(record, "expired", now) : undefined,
  );
  return true;
}
