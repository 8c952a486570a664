import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { canonical } from "../lib/digest.ts";
import type { Change } from "../model/change.ts";
import type { KubeObject } from "./object.ts";

export interface KubePlan {
  engine: "helm" | "manifests";
  /** `live` is the object as the cluster has it, and `wanted` as it is declared. */
  changes: { change: Change; live?: KubeObject; wanted?: KubeObject }[];
  objects: KubeObject[];
  hooks: KubeObject[];
}

/** Writes `SLIPWAY_PLAN_JSON` for a Kubernetes stage, and gives its path. docs/policy.md has the shape. */
export async function writeKubePlanJson(scratch: string, plan: KubePlan): Promise<string> {
  const changes = plan.changes.map(({ change: { address, type, action }, live, wanted }) => ({
    address,
    type,
    action,
    before: live ? { ...live, metadata: { ...live.metadata, managedFields: undefined } } : null,
    after: wanted ?? null,
  }));
  const file = join(scratch, "plan.json");
  // Checks in use read the number under either name.
  await writeFile(file, canonical({ ...plan, version: 1, format: 1, changes }), { mode: 0o600 });
  return file;
}
