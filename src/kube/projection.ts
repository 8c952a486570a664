import { isJsonMap, type JsonMap } from "./json.ts";
import type { KubeObject } from "./object.ts";
import { sameQuantity } from "./quantity.ts";

/** The parts of `managedFields` that describe one position in an object: our manager's, and every manager's. */
interface FieldOwners {
  ours?: JsonMap;
  all: JsonMap[];
}

const QUANTITY_FIELDS = /^(?:limits|requests|hard|capacity|overhead|default|defaultRequest|max|min|sizeLimit)$/;

/**
 * Reduces a live object to the fields that an apply of `declared` would affect: those that it declares, and those that
 * `manager` set earlier and would now remove. Defaults and other managers' fields are dropped, except inside an atomic
 * value, which is replaced whole. `owned` is the object whose `managedFields` are used.
 */
export function projectOntoDeclared(live: KubeObject, declared: JsonMap, manager: string, owned = live): JsonMap {
  const entries = (owned.metadata.managedFields ?? []).filter(({ subresource }) => subresource !== "status");
  const ours = entries.find((entry) => entry.manager === manager && entry.operation === "Apply")?.fieldsV1;
  return projectMap(live, declared, { ours, all: entries.map(({ fieldsV1 }) => fieldsV1).filter(isJsonMap) }, false);
}

function ownersAt({ ours, all }: FieldOwners, key: string): FieldOwners {
  return { ours: ours?.[key] as JsonMap | undefined, all: all.map((node) => node[key]).filter(isJsonMap) };
}

function projectValue(live: unknown, declared: unknown, owners: FieldOwners, quantities: boolean): unknown {
  if (typeof live !== "object" || live === null) return inDeclaredSpelling(live, declared, quantities);
  const keys = owners.all.flatMap((node) => Object.keys(node));
  if (Array.isArray(live)) {
    const items: unknown[] = Array.isArray(declared) ? declared : [];
    const keyed = keys.filter((key) => /^[kv]:/.test(key));
    return keyed.length > 0 ? projectList(live, items, owners, keyed) : inDeclaredSpelling(live, declared, quantities);
  }
  const atomic = (owners.all.length > 0 && keys.length === 0) || (declared !== undefined && !isJsonMap(declared));
  if (atomic) return inDeclaredSpelling(live, declared, quantities);
  return projectMap(live as JsonMap, isJsonMap(declared) ? declared : {}, owners, quantities);
}

function projectMap(live: JsonMap, declared: JsonMap, owners: FieldOwners, quantities: boolean): JsonMap {
  const entries = Object.keys(live).flatMap((key) => {
    const wanted = Object.hasOwn(declared, key) ? declared[key] : undefined;
    if ((wanted ?? owners.ours?.[`f:${key}`]) === undefined) return [];
    const value = projectValue(
      live[key],
      wanted ?? undefined,
      ownersAt(owners, `f:${key}`),
      quantities || QUANTITY_FIELDS.test(key),
    );
    return [[key, value] as const];
  });
  return Object.fromEntries(entries);
}

/** List items are keyed by some of their fields (`k:`) or by value (`v:`). Other managers may have added items. */
function projectList(live: unknown[], declared: unknown[], owners: FieldOwners, keys: string[]): unknown[] {
  const names = [...new Set(keys)].map((key) => ({ key, name: JSON.parse(key.slice(2)) as unknown }));
  const fields = [...new Set(names.flatMap(({ name }) => (isJsonMap(name) ? Object.keys(name) : [])))];
  const unmatched = new Set(declared.keys());
  // A key field may be left to its default, as a port's protocol is.
  const isSameItem = (item: unknown, other: unknown) =>
    isJsonMap(item) && isJsonMap(other)
      ? fields.every((field) => (other[field] ?? item[field]) === item[field])
      : item === other;

  return live.flatMap((item) => {
    const index = [...unmatched].find((candidate) => isSameItem(item, declared[candidate])) ?? -1;
    unmatched.delete(index);
    const itemOwners = ownersAt(owners, names.find(({ name }) => isSameItem(item, name))?.key ?? "");
    return index < 0 && !itemOwners.ours ? [] : [projectValue(item, declared[index], itemOwners, false)];
  });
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
