import { definedBy, groupOf, isBuiltIn, isJson, typeOf, type Ref } from "../../kube/object.ts";
import type { Step } from "./step.ts";

const FIRST = [
  /^(?:CustomResourceDefinition|Namespace)$/,
  /^(?:\w+Class|ClusterRole|Role|ServiceAccount|ResourceQuota|LimitRange)$/,
  /^(?:\w*RoleBinding|ConfigMap|Secret|Service|PersistentVolume(?:Claim)?|NetworkPolicy)$/,
];
const GATES = /^(?:\w+WebhookConfiguration|\w+AdmissionPolicy(?:Binding)?|APIService)$/;

/** Webhooks come after the workloads that serve them, and before the custom objects that they are there to check. */
export const GATES_WAVE = FIRST.length + 1;

export function waveOf(ref: Ref): number {
  if (isBuiltIn(ref)) {
    const early = FIRST.findIndex((kinds) => kinds.test(ref.kind));
    return early >= 0 ? early : GATES.test(ref.kind) ? GATES_WAVE : FIRST.length;
  }
  // Cluster API takes a cluster down itself, and needs its parts for that, so the Cluster is deleted first.
  if (typeOf(ref) === "Cluster.cluster.x-k8s.io") return GATES_WAVE + 4;
  return GATES_WAVE + (ref.kind.endsWith("Template") ? 1 : ref.kind.endsWith("Class") ? 2 : 3);
}

/** The steps of one wave do not depend on each other. Deletions take the waves in reverse. */
export function inWaves(steps: Step[]): Step[][] {
  const waves: (Step[] | undefined)[] = [];
  for (const step of steps) (waves[waveOf(step.ref)] ??= []).push(step);
  return waves.filter((wave) => wave !== undefined);
}

/** Kinds that other objects name without giving the kind. */
const NAMED_BARE = ["ConfigMap", "Secret", "ServiceAccount", "PersistentVolumeClaim", "Service", "ClusterClass"];

/** The steps at these addresses, and those of the objects that they refer to, such as a new machine template. */
export function withDependencies(steps: Step[], addresses: string[]): Step[] {
  const needable = new Map<string, Step[]>();
  for (const step of steps) {
    if (!step.declared || (step.change.action !== "create" && rollsMachines(step.ref))) continue;
    const name = definedBy(step.declared.object) ?? `${step.ref.kind}/${step.ref.name}`;
    needable.set(name, [...(needable.get(name) ?? []), step]);
  }
  const wanted = new Set(addresses);
  const chosen = new Set(steps.filter(({ change }) => wanted.has(change.address)));
  for (const { declared, ref } of chosen) {
    if (!declared) continue;
    const names = [typeOf(ref), `Namespace/${ref.namespace}`, ...namesIn({ ...declared.object, metadata: undefined })];
    for (const needed of names.flatMap((name) => needable.get(name) ?? [])) {
      if ((needed.ref.namespace ?? ref.namespace) === ref.namespace || !ref.namespace) chosen.add(needed);
    }
  }
  return steps.filter((step) => chosen.has(step));
}

/** A change to one of these has a phase of its own, so it never comes along with another. */
function rollsMachines(ref: Ref): boolean {
  return (
    groupOf(ref).endsWith("cluster.x-k8s.io") &&
    /^(?:Cluster|Machine(?:Deployment|Pool)|\w+ControlPlane)$/.test(ref.kind)
  );
}

function namesIn(value: unknown): string[] {
  if (Array.isArray(value)) return value.flatMap(namesIn);
  if (!isJson(value)) return [];
  return Object.entries(value).flatMap(([key, inner]) => {
    if (typeof inner !== "string") return namesIn(inner);
    if (key === "name" && typeof value.kind === "string") return [`${value.kind}/${inner}`];
    return /^name$|Name$|^class$/.test(key) ? NAMED_BARE.map((kind) => `${kind}/${inner}`) : [];
  });
}
