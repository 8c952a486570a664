import type { ClusterStatus } from "../../model/cluster-status.ts";
import { fetchTip, type ActionContext } from "../action-context.ts";
import { readStatus } from "../read-status.ts";

/** Every cluster as it stands now. The ledger is read first, or its records could be ahead of the tip. */
export async function fetchStatus(context: ActionContext): Promise<{ clusters: ClusterStatus[]; tip: string }> {
  const snapshot = await context.ledger.read();
  const tip = await fetchTip(context);
  const now = context.host.clock.now();
  return { ...(await readStatus(await context.repo.tree(tip), snapshot, { now, isTip: true })), tip };
}
