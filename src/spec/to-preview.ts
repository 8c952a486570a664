import type { Cluster, Stage } from "../model/cluster.ts";
import { createdIn, previewName, type PreviewRecord } from "../model/preview.ts";

/** One pull request's cluster, from its template as read with that cluster's name for `{cluster}`. */
export function toPreview({ preview, ...template }: Cluster, pull: number): Cluster | undefined {
  if (!preview) return undefined;
  const name = previewName(template.name, pull);
  const inWorkspace = (stage: Stage): Stage =>
    stage.engine.kind === "terraform" ? { ...stage, engine: { ...stage.engine, workspace: name } } : stage;
  const hasUnits = template.stages.some(({ engine }) => engine.kind === "terragrunt");
  return {
    ...template,
    name,
    previewOf: { template: template.name, pull, ttlMs: preview.ttlMs },
    env: hasUnits ? { ...template.env, TF_WORKSPACE: name } : template.env,
    stages: template.stages.map(inWorkspace),
  };
}

/** A cluster as it is to be. The teardown of a preview leaves alone the stages in which it never began anything. */
export function withTeardown(cluster: Cluster, preview?: Pick<PreviewRecord, "created" | "teardown">): Cluster {
  if (!preview?.teardown) return cluster;
  const stages = cluster.stages.map((stage): Stage => {
    return createdIn(preview.created, stage.name) ? stage : { ...stage, state: "abandoned" };
  });
  return { ...cluster, state: "absent", stages };
}
