import { unlessThrown } from "../../lib/unless-thrown.ts";
import type { Cluster } from "../../model/cluster.ts";
import { ownsState } from "../../model/engine-traits.ts";
import type { ClusterResult } from "../../model/result.ts";
import { stagesInOrder } from "../../model/stage-order.ts";
import { findRecord } from "../../state/identity.ts";
import type { CliContext } from "./cli-context.ts";
import { planInOrder } from "./plan-in-order.ts";
import { refuseSharedStates, type LocalPlan } from "./plan.ts";

/**
 * Plans the clusters whose states the ledger does not know yet, where there are several, and gives the results of those
 * that share one. Otherwise the first of them would be applied before the second is found out.
 */
export async function findSharingClusters(context: CliContext, clusters: Cluster[]): Promise<ClusterResult[]> {
  const snapshot = await context.ledger.read();
  const unrecorded = clusters.filter((cluster) => {
    const states = unlessThrown(() => findRecord(cluster, snapshot))?.states ?? {};
    return stagesInOrder(cluster).some(
      (stage) => ownsState(stage) && stage.state === "present" && !Object.hasOwn(states, stage.name),
    );
  });
  if (unrecorded.length < 2) return [];
  const options = { replace: [], upgrade: false, parallel: 1, withDependants: false };
  const plans = await planInOrder(context, unrecorded, snapshot, options);
  const checked = await refuseSharedStates(context, plans, snapshot);
  const objections = (plan?: LocalPlan) => plan?.record?.plan.objections.length;
  return checked.filter((plan, index) => objections(plan) !== objections(plans[index])).map(({ result }) => result);
}
