import type { Cluster, Stage } from "../model/cluster.ts";
import { ownsState } from "../model/engine-traits.ts";
import type { PlannedStage } from "../model/plan.ts";
import type { Finding } from "../model/problem.ts";
import { clusterIdentity, KUBERNETES_IDENTITY, type RecordedIdentity } from "../state/identity.ts";

const START_ANEW =
  "To start anew, merge `state: abandoned` for the cluster, which destroys nothing, and then take it out again.";

/** A stage whose state or cluster is not the one that the ledger knows must not be applied, whoever approves it. */
export function checkIdentity(
  cluster: Cluster,
  stage: Stage,
  { identity, blank }: Pick<PlannedStage<unknown>, "identity" | "blank">,
  recorded: RecordedIdentity,
): Finding[] {
  const at = { file: cluster.file };
  if (identity?.startsWith(KUBERNETES_IDENTITY)) {
    if ([undefined, identity].includes(clusterIdentity(recorded))) return [];
    const what = `The kubeconfig leads to another cluster than the one that Slipway knows as ${cluster.name}.`;
    const fix = `Correct \`kubeconfig\`. Slipway follows a replacement only of an object whose role is cluster or control-plane. ${START_ANEW}`;
    return [{ at: { ...at, key: "kubeconfig" }, what, fix }];
  }
  const lineage = Object.hasOwn(recorded.identity, stage.name) ? recorded.identity[stage.name] : undefined;
  if (lineage === undefined || !ownsState(stage) || stage.state === "abandoned") return [];
  if (recorded.gone.includes(stage.name)) return [];
  const fix = `Check the backend, its key and the workspace, or restore the state. ${START_ANEW}`;
  if (blank && !recorded.emptied.includes(stage.name)) {
    const what = `The state of stage ${stage.name} is suddenly empty, although Slipway knows that it managed objects.`;
    return [{ at, what, fix }];
  }
  if (!identity || !lineage || identity === lineage) return [];
  const what = `The state of stage ${stage.name} is another's: its lineage is not the one that Slipway knows.`;
  return [{ at, what, fix }];
}
