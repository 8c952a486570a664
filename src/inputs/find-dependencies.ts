import type { Cluster, Stage } from "../model/cluster.ts";
import type { Dependency, StateRead } from "../model/dependency.ts";
import { traitsOf } from "../model/engine-traits.ts";
import { desiredStateOf } from "../model/stage-order.ts";
import type { Layout } from "../spec/layout.ts";
import { findStageLinks } from "./stage-links.ts";

interface ClusterStage {
  cluster: Cluster;
  stage: Stage;
}

/** Every read of one spec's outputs by another, written or detected. An abandoned stage reads nothing. */
export async function findDependencies(layout: Layout, clusters: Cluster[]): Promise<Dependency[]> {
  if (clusters.length < 2) return [];
  const stages = await Promise.all(
    clusters.flatMap((cluster) =>
      cluster.stages.map(async (stage) => ({ cluster, stage, ...(await findStageLinks(layout, cluster, stage)) })),
    ),
  );
  const byAddress = new Map(stages.flatMap((one) => one.addresses.map((address) => [address, one] as const)));
  const byName = new Map(clusters.map((cluster) => [cluster.name, cluster]));
  return stages
    .filter(({ cluster, stage }) => desiredStateOf(cluster, stage) !== "abandoned")
    .flatMap((reader) => [
      ...findWritten(reader, byName),
      ...reader.reads.flatMap(({ address, ...read }) => {
        const upstream = byAddress.get(address);
        return upstream && upstream.cluster !== reader.cluster ? toDependency(reader, upstream, "state", read) : [];
      }),
    ]);
}

function findWritten(reader: ClusterStage, byName: Map<string, Cluster>): Dependency[] {
  const { file, needs = [] } = reader.cluster;
  const byVariables = Object.values(traitsOf(reader.stage).varsFrom).flatMap((ref) => {
    const cluster = ref.cluster === undefined ? undefined : byName.get(ref.cluster);
    const stage = cluster?.stages.find(({ name }) => name === ref.stage);
    return cluster && stage
      ? toDependency(reader, { cluster, stage }, "varsFrom", { outputs: [ref.output], file })
      : [];
  });
  const byNeeds = needs
    .flatMap((name) => byName.get(name) ?? [])
    .flatMap((cluster) => {
      // A spec with no outputs is still torn down last.
      const stages = cluster.stages.filter((stage) => traitsOf(stage).hasOutputs || cluster.state === "absent");
      return stages.map((stage) => toDependency(reader, { cluster, stage }, "needs", { outputs: "all", file }));
    });
  return [...byVariables, ...byNeeds];
}

function toDependency(
  reader: ClusterStage,
  upstream: ClusterStage,
  via: Dependency["via"],
  read: Omit<StateRead, "address">,
): Dependency {
  const refOf = ({ cluster, stage }: ClusterStage) => ({
    cluster: cluster.name,
    spec: cluster.file,
    stage: stage.name,
  });
  // `needs` does not say which stage it reads, so only the teardown of them all counts.
  const upstreamState = via === "needs" ? upstream.cluster.state : desiredStateOf(upstream.cluster, upstream.stage);
  const isPresent = desiredStateOf(reader.cluster, reader.stage) === "present";
  return {
    ...read,
    via,
    reader: { ...refOf(reader), renamedFrom: reader.cluster.renamedFrom, isPresent },
    upstream: { ...refOf(upstream), isTornDown: upstreamState === "absent" },
  };
}
