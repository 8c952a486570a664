import type { ApiDiscovery, ApiResource } from "../../kube/discovery.ts";
import { textAt } from "../../kube/json.ts";
import {
  isBuiltIn,
  kindDefinedBy,
  objectAddress,
  qualifiedKind,
  toObjectRef,
  type ObjectRef,
} from "../../kube/object.ts";
import { Problem, type Finding } from "../../model/problem.ts";
import type { SourceManifest } from "./source.ts";

export interface DeclaredObject extends SourceManifest {
  ref: ObjectRef;
  /** Its `objectAddress`, which is unique in the cluster. */
  key: string;
  /**
   * The same as `key`, except that a custom resource's has the namespace as written in the manifest. Whether its kind
   * is namespaced may be unknown until an earlier stage has run, and an approved change must keep its address.
   */
  address: string;
  /** Undefined when the cluster does not serve its kind in this version. */
  resource?: ApiResource;
}

/** Resolves each object's namespace and API resource, or guesses when there is no cluster. Rejects duplicates. */
export async function locateManifests(
  manifests: SourceManifest[],
  cluster?: { discovery: ApiDiscovery; client: { namespace: string } },
): Promise<DeclaredObject[]> {
  const kinds = new Map(manifests.map(({ object }) => [`${object.apiVersion} ${object.kind}`, object]));
  const served = new Map<string, ApiResource | undefined>();
  await Promise.all(
    [...kinds].map(async ([id, kind]) => served.set(id, await cluster?.discovery.resourceInAnyVersion(kind))),
  );
  const incoming = new Map(
    manifests.map(({ object }) => [kindDefinedBy(object), textAt(object, "spec.scope") !== "Cluster"]),
  );

  const declared = manifests.map((one): DeclaredObject => {
    const { object } = one;
    const resource = served.get(`${object.apiVersion} ${object.kind}`);
    const ref = toObjectRef(
      object,
      cluster?.client.namespace,
      resource?.namespaced ?? incoming.get(qualifiedKind(object)),
    );
    const key = objectAddress(ref);
    const address = isBuiltIn(object) ? key : objectAddress(toObjectRef(object));
    return { ...one, ref, key, address, ...(resource?.apiVersion === object.apiVersion && { resource }) };
  });
  refuseDuplicates(declared);
  return declared;
}

function refuseDuplicates(declared: DeclaredObject[]): void {
  const first = new Map<string, DeclaredObject>();
  const findings: Finding[] = [];
  for (const one of declared) {
    const duplicate = first.get(one.key);
    if (!duplicate) first.set(one.key, one);
    else {
      const what = `${one.key} is declared twice: at ${duplicate.where}, and at ${one.where}.`;
      findings.push({ at: one.at, what, fix: "Keep one of the two, or rename the other." });
    }
  }
  if (findings.length > 0) throw new Problem(findings);
}
