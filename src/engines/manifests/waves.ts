import { isBuiltIn, qualifiedKind, type ObjectRef } from "../../kube/object.ts";
import type { ObjectOperation } from "./operation.ts";

const EARLY_WAVES = [
  /^(?:CustomResourceDefinition|Namespace)$/,
  /^(?:\w+Class|ClusterRole|Role|ServiceAccount|ResourceQuota|LimitRange)$/,
  /^(?:\w*RoleBinding|ConfigMap|Secret|Service|PersistentVolume(?:Claim)?|NetworkPolicy)$/,
];
const WEBHOOK_KINDS = /^(?:\w+WebhookConfiguration|\w+AdmissionPolicy(?:Binding)?|APIService)$/;

/** Webhooks come after the workloads that serve them, and before the custom objects that they are there to check. */
export const WEBHOOK_WAVE = EARLY_WAVES.length + 1;

export function applyWaveOf(ref: ObjectRef): number {
  if (isBuiltIn(ref)) {
    const early = EARLY_WAVES.findIndex((kinds) => kinds.test(ref.kind));
    return early >= 0 ? early : WEBHOOK_KINDS.test(ref.kind) ? WEBHOOK_WAVE : EARLY_WAVES.length;
  }
  // Cluster API needs a Cluster's other objects to tear it down, so the Cluster is deleted first.
  if (qualifiedKind(ref) === "Cluster.cluster.x-k8s.io") return WEBHOOK_WAVE + 4;
  return WEBHOOK_WAVE + (ref.kind.endsWith("Template") ? 1 : ref.kind.endsWith("Class") ? 2 : 3);
}

/** The operations of one wave do not depend on each other. Deletions go through the waves in reverse. */
export function groupIntoWaves(operations: ObjectOperation[]): ObjectOperation[][] {
  const waves: (ObjectOperation[] | undefined)[] = [];
  for (const operation of operations) (waves[applyWaveOf(operation.ref)] ??= []).push(operation);
  return waves.filter((wave) => wave !== undefined);
}
