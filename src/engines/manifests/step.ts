import { fieldsOf } from "../../kube/changes.ts";
import type { Client } from "../../kube/client.ts";
import { pathOf, type Resource } from "../../kube/discovery.ts";
import { numberAt, typeOf, type Json, type KubeObject, type Ref } from "../../kube/object.ts";
import { project } from "../../kube/projection.ts";
import { digestOf } from "../../lib/digest.ts";
import { attributesBetween, type Attribute, type Change } from "../../model/change.ts";
import type { Secrets } from "../../model/secrets.ts";
import type { Declared } from "./declared.ts";

/** One for all stages, so that an object can move from one to another with its fields. */
export const MANAGER = "slipway";

/** A change, and what it takes to carry it out. */
export interface Step {
  change: Change;
  key: string;
  ref: Ref;
  /** Nothing when the object is deleted or let go. */
  declared?: Declared;
  live?: KubeObject;
  /** It takes fields from other managers. */
  force?: boolean;
  /** Why the server has not tried it. */
  unvalidated?: string;
}

export function isManaged(live: KubeObject): boolean {
  return live.metadata.managedFields?.some(({ manager }) => manager === MANAGER) ?? false;
}

/** A server-side apply. With `uid`, it fails if the object is no longer that one. */
export function sendApply(
  client: Client,
  resource: Resource,
  { object, ref }: Declared,
  { force, dryRun, uid }: { force?: boolean; dryRun?: boolean; uid?: string },
): Promise<KubeObject> {
  const namespace = resource.namespaced ? (ref.namespace ?? client.namespace) : undefined;
  return client.call<KubeObject>("PATCH", pathOf(resource, { namespace, name: ref.name }), {
    query: {
      fieldManager: MANAGER,
      fieldValidation: "Strict",
      force: String(force ?? false),
      dryRun: dryRun ? "All" : undefined,
    },
    type: "application/apply-patch+yaml",
    body: { ...object, metadata: { ...object.metadata, namespace, uid } },
    mutates: !dryRun,
  });
}

/**
 * How a live object differs from the declared one, in the declared fields and in those that were declared before. It
 * needs no dry run, so a plan says the same whoever makes it, and whatever the server can validate just then.
 */
export function compare(
  object: KubeObject,
  live: KubeObject,
  secrets: Secrets,
): { seen: Json; attributes: Attribute[] } {
  const seen = project(live, object, MANAGER);
  return { seen, attributes: attributesBetween(fieldsOf(object, seen, secrets), fieldsOf(object, object, secrets)) };
}

/**
 * An object may differ from its manifest just after it was applied: the server drops a `false`, a webhook rewrites an
 * image. This digest of the two is kept, and while it holds, the difference is known to be no change.
 */
export function settledAs(object: KubeObject, seen?: Json): string | undefined {
  return typeOf(object) === "Secret" ? undefined : digestOf([object, seen]).slice(0, 12);
}

/** A Job that asks to be removed when it has finished. Its absence is no reason to run it again. */
export function expires(object: KubeObject): boolean {
  return typeOf(object) === "Job" && numberAt(object, "spec.ttlSecondsAfterFinished") !== undefined;
}
