import { isDeepStrictEqual } from "node:util";
import { comparableFields } from "../../kube/changes.ts";
import type { JsonMap } from "../../kube/json.ts";
import { qualifiedKind, type KubeObject } from "../../kube/object.ts";
import { shownFields, type FieldRemoval } from "../../kube/ownership/removals.ts";
import { projectOntoDeclared } from "../../kube/projection.ts";
import { digestOf } from "../../lib/digest.ts";
import { attributesBetween, type Attribute } from "../../model/change.ts";
import type { Secrets } from "../../model/secrets.ts";
import { sameValue } from "../../model/value.ts";

/**
 * How a live object differs from the declared one, in the declared fields and in those that are to be removed. It
 * needs no dry run, so a plan says the same whoever makes it, and whatever the server can validate just then.
 */
export function diffAgainstLive(
  object: KubeObject,
  live: KubeObject,
  secrets: Secrets,
  removals: FieldRemoval[] = [],
): { projected: JsonMap; attributes: Attribute[] } {
  const projected = projectOntoDeclared(live, object, shownFields(removals));
  if (isDeepStrictEqual(projected, object)) return { projected, attributes: [] };
  return {
    projected,
    attributes: attributesBetween(
      comparableFields(object, projected, secrets),
      comparableFields(object, object, secrets),
    ),
  };
}

/**
 * An object may differ from its manifest right after an apply: the server drops a `false`, or a webhook rewrites an
 * image. The inventory keeps this digest of both, and while it matches, the difference is not planned as a change.
 */
export function digestApplied(object: KubeObject, projected?: JsonMap): string | undefined {
  return qualifiedKind(object) === "Secret" ? undefined : digestOf([object, projected]).slice(0, 12);
}

/** Whether an attribute that changes lies within one of the server's field paths, or holds one. */
export function touchesFields({ path, before, after }: Attribute, fields: string[]): boolean {
  const index = path.findIndex((key) => /^\d+$/.test(key));
  const own = `${path.slice(0, index < 0 ? undefined : index).join(".")}.`;
  const overlaps = (field: string) => {
    const other = `${field.replace(/^\.|\[.*/g, "")}.`;
    return own.startsWith(other) || other.startsWith(own);
  };
  return !sameValue(before, after) && fields.some(overlaps);
}
