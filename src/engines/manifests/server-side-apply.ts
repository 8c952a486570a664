import type { KubeClient } from "../../kube/client.ts";
import { resourcePath, type ApiResource } from "../../kube/discovery.ts";
import type { KubeObject } from "../../kube/object.ts";
import type { DeclaredObject } from "./locate.ts";

/** Shared by all stages, so that an object can move between them without a field conflict. */
export const FIELD_MANAGER = "slipway";

export function hasOurFieldManager(live: KubeObject): boolean {
  return live.metadata.managedFields?.some(({ manager }) => manager === FIELD_MANAGER) ?? false;
}

/** A server-side apply. With `uid`, it fails if the object is no longer that one. */
export function serverSideApply(
  client: KubeClient,
  resource: ApiResource,
  { object, ref }: DeclaredObject,
  { force, dryRun, uid }: { force?: boolean; dryRun?: boolean; uid?: string },
): Promise<KubeObject> {
  const namespace = resource.namespaced ? (ref.namespace ?? client.namespace) : undefined;
  return client.call<KubeObject>("PATCH", resourcePath(resource, { namespace, name: ref.name }), {
    query: {
      fieldManager: FIELD_MANAGER,
      fieldValidation: "Strict",
      force: String(force ?? false),
      dryRun: dryRun ? "All" : undefined,
    },
    type: "application/apply-patch+yaml",
    body: { ...object, metadata: { ...object.metadata, namespace, uid } },
    mutates: !dryRun,
  });
}
