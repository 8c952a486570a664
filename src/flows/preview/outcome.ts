import { canonical } from "../../lib/digest.ts";
import { isTeardown, type Cluster } from "../../model/cluster.ts";
import { traitsOf } from "../../model/engine-traits.ts";
import type { ClusterRecord } from "../../model/ledger.ts";
import type { PreviewOutcome, PreviewOutput } from "../../model/preview.ts";
import { hasConverged, type ClusterResult } from "../../model/result.ts";
import type { ClusterRun } from "../../plan/cluster-run.ts";
import { readStoredOutputs } from "../cluster/record-outputs.ts";

const MAX_OUTPUTS = 50;
const MAX_VALUE_LENGTH = 500;

/** What a preview's pull request is given, once it has converged. */
export async function readPreviewOutputs(clusterRun: ClusterRun): Promise<PreviewOutput[]> {
  const stages = clusterRun.stages.filter(({ stage }) => traitsOf(stage).hasOutputs).map(({ stage }) => stage.name);
  const all = Object.entries((await readStoredOutputs(clusterRun, stages)) ?? {}).flatMap(([stage, outputs]) =>
    Object.entries(outputs).map(([name, { value, sensitive }]) => {
      const text = typeof value === "string" ? value : canonical(value);
      return { name: `${stage}.${name}`, ...(!sensitive && { value: text.slice(0, MAX_VALUE_LENGTH) }) };
    }),
  );
  return all.sort((a, b) => a.name.localeCompare(b.name)).slice(0, MAX_OUTPUTS);
}

export function describePreviewEnding(
  cluster: Cluster,
  result: ClusterResult,
  { preview }: ClusterRecord,
  now: number,
): PreviewOutcome {
  if (isTeardown(cluster)) return { teardown: preview?.teardown };
  return preview && hasConverged(result) ? { ...result.preview, expiresAt: now + preview.ttlMs } : {};
}
