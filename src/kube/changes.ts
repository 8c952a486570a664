import { digestOf } from "../lib/digest.ts";
import { attributesBetween, type Action, type Attribute, type Change, type Role } from "../model/change.ts";
import type { Secrets } from "../model/secrets.ts";
import { ABSENT, mapOf, valueOf, type Value } from "../model/value.ts";
import { without } from "./manifests.ts";
import { groupOf, isJson, typeOf, type Json, type KubeObject, type Ref } from "./object.ts";

/** Where the group says more than the kind. A database that is called Cluster is no Kubernetes cluster. */
function roleOf(ref: Pick<Ref, "apiVersion" | "kind">): Role | undefined {
  if (groupOf(ref) === "controlplane.cluster.x-k8s.io" && ref.kind.endsWith("ControlPlane")) return "control-plane";
  return ref.kind === "Cluster" && groupOf(ref) !== "cluster.x-k8s.io" ? "data" : undefined;
}

/** Adds a Secret's values. Call it for every object before any diff is shown: others may repeat them. */
export function learnSecrets(object: KubeObject, secrets: Secrets): void {
  if (typeOf(object) !== "Secret" || !isJson(object.data)) return;
  for (const encoded of Object.values(object.data)) {
    if (typeof encoded !== "string") continue;
    const text = Buffer.from(encoded, "base64").toString();
    secrets.add(text.includes("\uFFFD") ? encoded : text);
  }
}

/** What is compared of an object: all but what its address says. A Secret's values are sealed. */
export function fieldsOf(kind: Pick<Ref, "apiVersion" | "kind">, object: Json, secrets: Secrets): Value {
  const metadata = without(isJson(object.metadata) ? object.metadata : {}, ["name", "namespace"]);
  const sealed = (data: Json) =>
    mapOf(
      Object.entries(data).map(([key, value]): [string, Value] => [key, { kind: "secret", hmac: secrets.hmac(value) }]),
    );
  return mapOf(
    Object.entries(object).map(([key, value]): [string, Value] => {
      if (key === "apiVersion" || key === "kind" || key === "status") return [key, ABSENT];
      if (key === "metadata") return [key, Object.keys(metadata).length > 0 ? valueOf(metadata) : ABSENT];
      return [key, key === "data" && isJson(value) && typeOf(kind) === "Secret" ? sealed(value) : valueOf(value)];
    }),
  );
}

/** A change to the object at `address`. `live` is what exists now. */
export function changeOf(
  target: { address: string; ref: Pick<Ref, "apiVersion" | "kind">; live?: KubeObject },
  action: Action,
  attributes: Attribute[] = [],
): Change {
  const { address, ref, live } = target;
  const role = roleOf(ref);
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

export function creationOf(address: string, object: KubeObject, secrets: Secrets): Change {
  return changeOf({ address, ref: object }, "create", attributesBetween(ABSENT, fieldsOf(object, object, secrets)));
}
