import type { Cluster } from "../model/cluster.ts";
import { toPlanPart, type PlanPart } from "../model/part.ts";
import { Problem } from "../model/problem.ts";

export interface PartFlags {
  target?: string[];
  stage?: string[];
}

export function readPartFlags(
  command: string,
  { target, stage }: PartFlags,
  clusters: Cluster[],
): PlanPart | undefined {
  const part = toPlanPart(target, stage);
  if (!part || clusters.length === 1) return part;
  const [flag, value] = target ? ["--target", "ADDRESS"] : ["--stage", "NAME"];
  throw new Problem({
    what: `${flag} needs exactly one cluster.`,
    fix: `Run \`slipway ${command} CLUSTER ${flag} ${value}\`.`,
  });
}
