import { isSensitiveValue } from "../../assets/sensitive.ts";
import { canonical } from "../../lib/digest.ts";
import type { Cluster } from "../../model/cluster.ts";
import { traitsOf } from "../../model/engine-traits.ts";
import type { ClusterRecord } from "../../model/ledger.ts";
import type { Output } from "../../model/output.ts";
import { Problem } from "../../model/problem.ts";
import type { StageRun } from "../../plan/cluster-run.ts";
import { withClusterRun } from "../../plan/open-cluster.ts";
import { didYouMean } from "../../spec/suggest.ts";
import { recordedIdentity } from "../../state/identity.ts";
import type { CliContext } from "./cli-context.ts";

/** A cluster's outputs as its states have them now, by `STAGE.NAME`. With `wanted`, only that one. */
export function readClusterOutputs(
  { host, root }: Pick<CliContext, "host" | "root">,
  cluster: Cluster,
  record: ClusterRecord | undefined,
  wanted?: string,
): Promise<Record<string, Output>> {
  const options = { host, root, cluster, pins: record?.pins ?? {}, recorded: recordedIdentity(record) };
  return withClusterRun({ ...options, phase: "plan" }, async ({ stages, secrets }) => {
    const withOutputs = stages.filter(({ stage }) => traitsOf(stage).hasOutputs);
    // A name that begins with no stage is looked for in all, for the sake of the advice.
    const named = withOutputs.filter(({ stage }) => wanted?.startsWith(`${stage.name}.`));
    const all: [string, Output][] = [];
    for (const run of named.length > 0 ? named : withOutputs) all.push(...(await readStage(run)));
    const kept = all.filter(([name]) => name === (wanted ?? name));
    if (wanted !== undefined && kept.length === 0) throw unknownOutput(cluster, wanted, all);
    // Only now are the secrets of every stage known.
    const marked = kept.map(([name, { value, type, sensitive }]): [string, Output] => [
      name,
      { sensitive: sensitive || isSensitiveValue(value, canonical(value), secrets), type, value },
    ]);
    return Object.fromEntries(marked);
  });
}

async function readStage(run: StageRun): Promise<[string, Output][]> {
  const { name } = run.stage;
  const read = await run.outputs();
  if (read.ok) return Object.entries(read.value).map(([key, output]) => [`${name}.${key}`, output]);
  throw new Problem(
    read.diagnostics.map(({ summary, detail = "", fix }) => ({
      what: `The outputs of stage ${name} could not be read: ${summary}\n${detail}`.trim(),
      fix: fix ?? "Check that you are logged in to where its state is kept.",
    })),
  );
}

function unknownOutput({ name: cluster }: Cluster, wanted: string, all: [string, Output][]): Problem {
  const known = all.map(([name]) => name);
  const meant = known.find((name) => name.endsWith(`.${wanted}`)) ?? wanted;
  const list = `Write it as STAGE.NAME. \`slipway output ${cluster}\` lists them, once they are applied.`;
  return new Problem({ what: `Cluster ${cluster} has no output "${wanted}".`, fix: didYouMean(meant, known) ?? list });
}
