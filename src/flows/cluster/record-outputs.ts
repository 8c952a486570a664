import { canonical } from "../../lib/digest.ts";
import type { RecordedOutputs } from "../../model/dependency.ts";
import { Problem } from "../../model/problem.ts";
import type { ClusterRun } from "../../plan/cluster-run.ts";

/** After a cluster has converged: the outputs of the stages that another spec's `varsFrom` names, for the ledger. */
export function readOutputsToRecord(clusterRun: ClusterRun): Promise<RecordedOutputs | undefined> {
  const { readers = [], readByTemplates = [] } = clusterRun.links ?? {};
  const named = [...readers, ...readByTemplates].flatMap(({ via, upstream }) =>
    via === "varsFrom" ? upstream.stage : [],
  );
  return readStoredOutputs(clusterRun, named);
}

/** The outputs of the `named` stages. A sensitive one has no value. */
export async function readStoredOutputs(
  { stages, secrets }: ClusterRun,
  named: string[],
): Promise<RecordedOutputs | undefined> {
  const recorded: [string, RecordedOutputs[string]][] = [];
  for (const run of stages.filter(({ stage }) => named.includes(stage.name) && stage.state !== "absent")) {
    const read = await run.outputs();
    if (!read.ok) {
      const what = `The outputs of stage ${run.stage.name} could not be read: ${read.diagnostics[0]?.summary ?? ""}`;
      throw new Problem({ what, fix: "The next run records them, and then applies the clusters that read them." });
    }
    const outputs = Object.entries(read.value).map(([name, { value, sensitive }]) => {
      return [name, sensitive || secrets.foundIn(canonical(value)) ? { sensitive: true } : { value }] as const;
    });
    recorded.push([run.stage.name, Object.fromEntries(outputs)]);
  }
  return recorded.length > 0 ? Object.fromEntries(recorded) : undefined;
}
