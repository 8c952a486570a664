import { isScriptOutput, type Change } from "../model/change.ts";
import type { OutputRef } from "../model/cluster.ts";
import { needsCluster, traitsOf } from "../model/engine-traits.ts";
import type { ClusterPlan } from "../model/plan.ts";
import { clusterIdentity } from "../state/identity.ts";
import type { StageRun } from "./cluster-run.ts";
import { getsKubeconfig } from "./kubeconfig.ts";
import { outputsOfOwnCluster } from "./stage-outputs.ts";

type EarlierStages = ClusterPlan["stages"];

/** The kubeconfig's output, for a stage that cannot be planned without the cluster. */
function kubeconfigOutput({ clusterRun, stage }: StageRun): OutputRef[] {
  const source = clusterRun.cluster.kubeconfig;
  return source && "output" in source && traitsOf(stage).plansAgainstCluster && getsKubeconfig(clusterRun, stage)
    ? [source.output]
    : [];
}

/** The outputs of other stages that a stage is planned from. */
export function outputsNeeded(run: StageRun): OutputRef[] {
  return [...outputsOfOwnCluster(run.stage), ...kubeconfigOutput(run)];
}

/** The outputs of earlier stages that the engine reads by itself. One that names none still needs some to exist. */
function outputsOfRootsRead({ clusterRun, engine }: StageRun, earlier: EarlierStages): OutputRef[] {
  if (earlier.length === 0) return [];
  return (engine.listRootsRead?.() ?? []).flatMap(({ dir, outputs }) => {
    const stage = clusterRun.cluster.stages.find((one) => traitsOf(one).state?.dir === dir);
    const plan = earlier.find(({ name }) => name === stage?.name);
    if (!plan) return [];
    const all = plan.kind === "planned" ? plan.outputs.map(({ path }) => String(path[0])) : ["*"];
    const isNew = plan.kind !== "planned" || plan.blank;
    const names = outputs === "all" || (outputs.length === 0 && isNew) ? all : outputs;
    return names.map((output) => ({ stage: plan.name, output }));
  });
}

export function createsCluster({ action, role }: Pick<Change<unknown>, "action" | "role">): boolean {
  return (action === "create" || action === "replace") && role === "cluster";
}

/** What a stage must wait for before it can be planned: `STAGE.OUTPUT`, or a stage that brings the cluster itself. */
export async function findAwaited(run: StageRun, earlier: EarlierStages): Promise<string[]> {
  const planOf = (name: string) => earlier.find((stage) => stage.name === name);
  const changing = (ref: OutputRef, isKubeconfig: boolean) => {
    const plan = planOf(ref.stage);
    if (plan?.kind !== "planned") return plan?.kind === "deferred";
    const output = plan.outputs.find(({ path }) => path[0] === ref.output);
    // A kubeconfig with a token in it differs in every plan, and would keep its stages deferred for ever.
    return output !== undefined && (!isKubeconfig || plan.changes.length > 0 || output.before.kind === "absent");
  };
  const outputs = [
    ...outputsOfOwnCluster(run.stage).filter((ref) => changing(ref, false)),
    ...outputsOfRootsRead(run, earlier).filter((ref) => changing(ref, false)),
    ...kubeconfigOutput(run).filter((ref) => changing(ref, true)),
  ].map(({ stage, output }) => `${stage}.${output}`);
  return [...new Set(outputs.length > 0 ? outputs : await stagesCreatingCluster(run, earlier))];
}

/** Earlier stages that must be applied before there is a cluster to ask. */
async function stagesCreatingCluster(run: StageRun, earlier: EarlierStages): Promise<string[]> {
  const { clusterRun, stage } = run;
  const source = clusterRun.cluster.kubeconfig;
  if (!source || !traitsOf(stage).plansAgainstCluster) return [];
  const infrastructure = earlier.filter(({ name }) =>
    clusterRun.stages.some((one) => one.stage.name === name && !needsCluster(one.stage)),
  );
  const creating = infrastructure.filter((plan) => plan.kind === "planned" && plan.changes.some(createsCluster));
  if (creating.length > 0) return creating.map(({ name }) => name);
  if ("output" in source || "env" in source || clusterIdentity(clusterRun.recorded) !== undefined) return [];

  // A cluster that was never seen may be what a script, or a stage with no state yet, is about to make.
  const pending = infrastructure.filter(
    (plan) =>
      plan.kind === "deferred" ||
      (plan.kind === "planned" &&
        plan.changes.some((change) => plan.blank || change.local === true || isScriptOutput(change))),
  );
  return pending.length > 0 && !(await run.hasKubeconfig()) ? pending.map(({ name }) => name) : [];
}
