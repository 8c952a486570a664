import { digestOf } from "../lib/digest.ts";
import { attributesBetween, type Action, type Attribute, type Change, type Role } from "../model/change.ts";
import type { Secrets } from "../model/secrets.ts";
import { ABSENT, mapOf, valueOf, type Value } from "../model/value.ts";
import { isClusterApiControlPlane } from "./cluster-api.ts";
import { isJsonMap, omitKeys, type JsonMap } from "./json.ts";
import { apiGroupOf, qualifiedKind, type GroupVersionKind, type KubeObject } from "./object.ts";

/** The role, where it takes the API group to tell: a database whose kind is `Cluster` is not a Kubernetes cluster. */
export function objectRole(ref: GroupVersionKind): Role | undefined {
  if (isClusterApiControlPlane(ref)) return "control-plane";
  if (apiGroupOf(ref) === "infrastructure.cluster.x-k8s.io") {
    if (ref.kind.endsWith("ControlPlane")) return "control-plane";
    if (/.Cluster$/.test(ref.kind)) return "network";
  }
  return ref.kind === "Cluster" && apiGroupOf(ref) !== "cluster.x-k8s.io" ? "data" : undefined;
}

/**
 * Registers a Secret's values for redaction. Call it for every object before any diff is shown, since other objects may
 * repeat them.
 */
export function registerSecretData(object: KubeObject, secrets: Secrets): void {
  if (qualifiedKind(object) !== "Secret" || !isJsonMap(object.data)) return;
  for (const encoded of Object.values(object.data)) {
    if (typeof encoded !== "string") continue;
    const text = Buffer.from(encoded, "base64").toString();
    secrets.add(text.includes("\uFFFD") ? encoded : text);
  }
}

/** The fields that a diff compares: all but the status and those in the address. A Secret's values become HMACs. */
export function comparableFields(kind: GroupVersionKind, object: JsonMap, secrets: Secrets): Value {
  const metadata = omitKeys(isJsonMap(object.metadata) ? object.metadata : {}, ["name", "namespace"]);
  const redacted = (data: JsonMap) =>
    mapOf(
      Object.entries(data).map(([key, value]): [string, Value] => [key, { kind: "secret", hmac: secrets.hmac(value) }]),
    );
  return mapOf(
    Object.entries(object).map(([key, value]): [string, Value] => {
      if (key === "apiVersion" || key === "kind" || key === "status") return [key, ABSENT];
      if (key === "metadata") return [key, Object.keys(metadata).length > 0 ? valueOf(metadata) : ABSENT];
      return [
        key,
        key === "data" && isJsonMap(value) && qualifiedKind(kind) === "Secret" ? redacted(value) : valueOf(value),
      ];
    }),
  );
}

/** A change to the object at `address`. `live` is what exists now. */
export function buildObjectChange(
  target: { address: string; ref: GroupVersionKind; live?: KubeObject },
  action: Action,
  attributes: Attribute[] = [],
): Change {
  const { address, ref, live } = target;
  const role = objectRole(ref);
  const object = action === "create" ? undefined : live?.metadata.uid;
  return {
    address,
    type: ref.kind,
    action,
    ...(object && { object: digestOf(object) }),
    ...(role && { role }),
    attributes,
  };
}

export function buildObjectCreation(address: string, object: KubeObject, secrets: Secrets): Change {
  return buildObjectChange(
    { address, ref: object },
    "create",
    attributesBetween(ABSENT, comparableFields(object, object, secrets)),
  );
}
