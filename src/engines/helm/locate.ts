import { registerSecretData } from "../../kube/changes.ts";
import type { KubeClient } from "../../kube/client.ts";
import { ApiDiscovery } from "../../kube/discovery.ts";
import { textAt } from "../../kube/json.ts";
import { fetchLiveObjects } from "../../kube/live.ts";
import {
  isBuiltIn,
  kindDefinedBy,
  objectAddress,
  qualifiedKind,
  toObjectRef,
  type KubeObject,
  type ObjectRef,
} from "../../kube/object.ts";
import type { RenderedObject } from "./rendered-objects.ts";
import type { HelmStage } from "./stage.ts";

/** A rendered object with its address, and the live object at that address. */
export interface LocatedObject extends RenderedObject {
  ref: ObjectRef;
  address: string;
  live?: KubeObject;
}

export type ObjectLocator = (objects: RenderedObject[]) => Promise<LocatedObject[]>;

/** `declared` may hold the CRDs of kinds that the cluster does not serve yet. With no client, nothing is live. */
export function createObjectLocator(
  { settings, context }: HelmStage,
  client: KubeClient | undefined,
  declared: RenderedObject[] = [],
): ObjectLocator {
  const discovery = client && new ApiDiscovery(client);
  const scopes = new Map(declared.map(({ object }) => [kindDefinedBy(object), textAt(object, "spec.scope")]));
  const namespaced = async (object: KubeObject) => {
    const served = await discovery?.resourceInAnyVersion(object);
    const scope = scopes.get(qualifiedKind(object));
    if (served ?? isBuiltIn(object)) return served?.namespaced;
    return scope === undefined ? !/^Cluster[A-Z]|Class$/.test(object.kind) : scope === "Namespaced";
  };
  return async (objects) => {
    const refs = await Promise.all(
      objects.map(async ({ object }) => toObjectRef(object, settings.namespace, await namespaced(object))),
    );
    const live = client ? await fetchLiveObjects(client, refs, discovery) : [];
    for (const object of live) if (object) registerSecretData(object, context.secrets);
    return objects.map((rendered, index) => {
      const ref = refs[index] as ObjectRef;
      return { ...rendered, ref, address: objectAddress(ref), live: live[index] };
    });
  };
}

export function hasKeepPolicy({ live, object }: LocatedObject): boolean {
  return [live, object].some((one) => one?.metadata.annotations?.["helm.sh/resource-policy"] === "keep");
}

/** The release that the live object's annotations name. */
export function releaseOf({ live }: LocatedObject): { name?: string; namespace?: string } {
  const annotations = live?.metadata.annotations ?? {};
  return { name: annotations["meta.helm.sh/release-name"], namespace: annotations["meta.helm.sh/release-namespace"] };
}

export function belongsToRelease(located: LocatedObject, { settings }: HelmStage): boolean {
  const { name, namespace } = releaseOf(located);
  return name === settings.release && namespace === settings.namespace;
}
