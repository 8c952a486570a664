import type { OutputRef, Stage } from "../model/cluster.ts";
import { failed, succeeded, type Outcome } from "../model/diagnostic.ts";
import { traitsOf } from "../model/engine-traits.ts";
import type { Output } from "../model/engine.ts";
import type { ClusterRun, StageRun } from "./cluster-run.ts";
import { readUpstreamOutput } from "./upstream-outputs.ts";

/** The outputs that a stage's `varsFrom` takes from its own cluster. */
export function outputsOfOwnCluster(stage: Stage): OutputRef[] {
  return Object.values(traitsOf(stage).varsFrom).filter(({ cluster }) => cluster === undefined);
}

export async function readOutput(clusterRun: ClusterRun, { stage, output }: OutputRef): Promise<Outcome<Output>> {
  const outputs = await clusterRun.stages.find((run) => run.stage.name === stage)?.outputs();
  if (outputs && !outputs.ok) return outputs;
  const all = outputs?.value ?? {};
  const found = Object.hasOwn(all, output) ? all[output] : undefined;
  if (found) return succeeded(found);
  const names = Object.keys(all);
  return failed({
    summary: `Stage ${stage} has no output ${output}`,
    fix: `Declare that output in its root module${names.length > 0 ? `, or name one of: ${names.join(", ")}` : ""}.`,
    class: "permanent",
    at: { file: clusterRun.cluster.file },
  });
}

/** The values of the stage's `varsFrom`: as they are stored now, unless another cluster's plan has given new ones. */
export async function readVarsFrom(run: StageRun): Promise<Outcome<Record<string, unknown>>> {
  const vars: [string, unknown][] = [];
  for (const [name, ref] of Object.entries(traitsOf(run.stage).varsFrom)) {
    const output = await (ref.cluster === undefined ? readOutput(run.clusterRun, ref) : readUpstreamOutput(run, ref));
    if (!output.ok) return output;
    vars.push([name, output.value.value]);
  }
  return succeeded(Object.fromEntries(vars));
}
