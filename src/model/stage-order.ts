import type { Cluster, DesiredState, Stage } from "./cluster.ts";

/** A stage that is abandoned stays so when the rest of its cluster is torn down. */
export function desiredStateOf(cluster: Pick<Cluster, "state">, stage: Pick<Stage, "state">): DesiredState {
  return cluster.state === "present" || stage.state === "abandoned" ? stage.state : cluster.state;
}

/** The stages as they are worked on, each with the state that it is to reach. Removals come last, and in reverse. */
export function stagesInOrder(cluster: Cluster): Stage[] {
  const stages = cluster.stages.map((stage) => ({ ...stage, state: desiredStateOf(cluster, stage) }));
  return [
    ...stages.filter(({ state }) => state !== "absent"),
    ...stages.filter(({ state }) => state === "absent").reverse(),
  ];
}
