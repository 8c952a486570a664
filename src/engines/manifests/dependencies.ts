import { MACHINE_ROLLOUT_KINDS } from "../../kube/cluster-api.ts";
import { isJsonMap } from "../../kube/json.ts";
import { apiGroupOf, kindDefinedBy, qualifiedKind, type ObjectRef } from "../../kube/object.ts";
import type { ObjectOperation } from "./operation.ts";

/** Kinds that other objects refer to by name alone, with no `kind`. */
const REFERENCED_BY_NAME = [
  "ConfigMap",
  "Secret",
  "ServiceAccount",
  "PersistentVolumeClaim",
  "Service",
  "ClusterClass",
];

/** The operations at these addresses, plus those on the objects that they refer to, such as a new machine template. */
export function withDependencies(operations: ObjectOperation[], addresses: string[]): ObjectOperation[] {
  const byName = new Map<string, ObjectOperation[]>();
  for (const operation of operations) {
    if (!operation.declared || (operation.change.action !== "create" && rollsMachines(operation.ref))) continue;
    const name = kindDefinedBy(operation.declared.object) ?? `${operation.ref.kind}/${operation.ref.name}`;
    byName.set(name, [...(byName.get(name) ?? []), operation]);
  }
  const wanted = new Set(addresses);
  const chosen = new Set(operations.filter(({ change }) => wanted.has(change.address)));
  for (const { declared, ref } of chosen) {
    if (!declared) continue;
    const names = [
      qualifiedKind(ref),
      `Namespace/${ref.namespace}`,
      ...findReferences({ ...declared.object, metadata: undefined }),
    ];
    for (const needed of names.flatMap((name) => byName.get(name) ?? [])) {
      if ((needed.ref.namespace ?? ref.namespace) === ref.namespace || !ref.namespace) chosen.add(needed);
    }
  }
  return operations.filter((operation) => chosen.has(operation));
}

/** A change to one of these has a rollout phase of its own, so it is never pulled in as a dependency. */
function rollsMachines(ref: ObjectRef): boolean {
  return apiGroupOf(ref).endsWith("cluster.x-k8s.io") && MACHINE_ROLLOUT_KINDS.test(ref.kind);
}

function findReferences(value: unknown): string[] {
  if (Array.isArray(value)) return value.flatMap(findReferences);
  if (!isJsonMap(value)) return [];
  return Object.entries(value).flatMap(([key, inner]) => {
    if (typeof inner !== "string") return findReferences(inner);
    if (key === "name" && typeof value.kind === "string") return [`${value.kind}/${inner}`];
    return /^name$|Name$|^class$/.test(key) ? REFERENCED_BY_NAME.map((kind) => `${kind}/${inner}`) : [];
  });
}
