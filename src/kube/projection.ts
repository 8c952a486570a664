import { isJsonMap, type JsonMap } from "./json.ts";
import type { KubeObject } from "./object.ts";
import { isEmptySet, type FieldSet } from "./ownership/field-set.ts";
import { fieldsBelow, rootField, type LiveField } from "./ownership/live-field.ts";
import { sameQuantity } from "./quantity.ts";

const QUANTITY_FIELDS = /^(?:limits|requests|hard|capacity|overhead|default|defaultRequest|max|min|sizeLimit)$/;

/**
 * Reduces a live object to the fields that an apply of `declared` would affect: those that it declares, and those that
 * are `removed`. Defaults and other managers' fields are dropped, except inside an atomic value, which is replaced
 * whole. `owned` is the object whose `managedFields` are used.
 */
export function projectOntoDeclared(live: KubeObject, declared: JsonMap, removed?: FieldSet, owned = live): JsonMap {
  return project(rootField(live, declared, owned), removed, false) as JsonMap;
}

function project(field: LiveField, removed: FieldSet | undefined, quantities: boolean): unknown {
  const goesWhole = field.parent && field.declared === undefined && removed && isEmptySet(removed);
  const children = goesWhole ? undefined : fieldsBelow(field);
  if (!children) return inDeclaredSpelling(field.live, field.declared, quantities);
  const affected = children.filter(({ declared, key }) => declared !== undefined || removed?.[key]);
  if (Array.isArray(field.live)) return affected.map((item) => project(item, removed?.[item.key], false));
  return Object.fromEntries(
    affected.map((one) => [
      one.step,
      project(one, removed?.[one.key], quantities || QUANTITY_FIELDS.test(String(one.step))),
    ]),
  );
}

/** The live value, in the declared spelling wherever both mean the same, as `0.5` and `500m` do. */
function inDeclaredSpelling(live: unknown, declared: unknown, quantities: boolean): unknown {
  if (Array.isArray(live) && Array.isArray(declared)) {
    return live.map((item, index) => inDeclaredSpelling(item, declared[index], quantities));
  }
  if (isJsonMap(live) && isJsonMap(declared)) {
    const within = (key: string) =>
      inDeclaredSpelling(live[key], declared[key], quantities || QUANTITY_FIELDS.test(key));
    return Object.fromEntries(Object.keys(live).map((key) => [key, within(key)]));
  }
  if (typeof declared === "bigint" && Number(declared) === live) return declared;
  return quantities && live !== declared && sameQuantity(live, declared) ? declared : live;
}
