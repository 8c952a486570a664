import type { Cluster, Stage } from "../model/cluster.ts";
import type { StageLinks } from "../model/dependency.ts";
import type { Layout } from "../spec/layout.ts";
import { findTerraformLinks } from "./remote-state.ts";
import { findUnitLinks } from "./unit-links.ts";

/** Which states a stage reads, and by which addresses it is read. It is asked for every stage of every run. */
export function findStageLinks(layout: Layout, cluster: Cluster, { engine }: Stage): Promise<StageLinks> {
  switch (engine.kind) {
    case "terragrunt":
      return findUnitLinks(layout, cluster, engine.dir);
    case "terraform":
      return findTerraformLinks(layout, cluster, engine);
    case "helm":
    case "manifests":
    case "script":
      return Promise.resolve({ addresses: [], reads: [] });
  }
}
