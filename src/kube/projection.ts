import { isJson, type Json, type KubeObject } from "./object.ts";
import { sameQuantity } from "./quantity.ts";

/** The server's record, in `managedFields`, of who set what at one place in an object. */
interface Owners {
  ours?: Json;
  all: Json[];
}

const QUANTITIES = /^(?:limits|requests|hard|capacity|overhead|default|defaultRequest|max|min|sizeLimit)$/;

/**
 * A live object cut down to what an apply of `declared` has a say in: the fields that it declares, and those that
 * `manager` set before and would now let go. Defaults and other managers' fields fall away, except inside a value that
 * is replaced whole. `owned` is the object whose `managedFields` count.
 */
export function project(live: KubeObject, declared: Json, manager: string, owned = live): Json {
  const entries = (owned.metadata.managedFields ?? []).filter(({ subresource }) => subresource !== "status");
  const ours = entries.find((entry) => entry.manager === manager && entry.operation === "Apply")?.fieldsV1;
  return projectMap(live, declared, { ours, all: entries.map(({ fieldsV1 }) => fieldsV1).filter(isJson) }, false);
}

function below({ ours, all }: Owners, key: string): Owners {
  return { ours: ours?.[key] as Json | undefined, all: all.map((node) => node[key]).filter(isJson) };
}

function cut(live: unknown, declared: unknown, owners: Owners, quantities: boolean): unknown {
  if (typeof live !== "object" || live === null) return respelt(live, declared, quantities);
  const keys = owners.all.flatMap((node) => Object.keys(node));
  if (Array.isArray(live)) {
    const items: unknown[] = Array.isArray(declared) ? declared : [];
    const keyed = keys.filter((key) => /^[kv]:/.test(key));
    return keyed.length > 0 ? projectList(live, items, owners, keyed) : respelt(live, declared, quantities);
  }
  const whole = (owners.all.length > 0 && keys.length === 0) || (declared !== undefined && !isJson(declared));
  if (whole) return respelt(live, declared, quantities);
  return projectMap(live as Json, isJson(declared) ? declared : {}, owners, quantities);
}

function projectMap(live: Json, declared: Json, owners: Owners, quantities: boolean): Json {
  const entries = Object.keys(live).flatMap((key) => {
    const wanted = Object.hasOwn(declared, key) ? declared[key] : undefined;
    if ((wanted ?? owners.ours?.[`f:${key}`]) === undefined) return [];
    const value = cut(live[key], wanted ?? undefined, below(owners, `f:${key}`), quantities || QUANTITIES.test(key));
    return [[key, value] as const];
  });
  return Object.fromEntries(entries);
}

/** Items are named by some of their fields (`k:`) or by their value (`v:`), and other managers may have added some. */
function projectList(live: unknown[], declared: unknown[], owners: Owners, keys: string[]): unknown[] {
  const names = [...new Set(keys)].map((key) => ({ key, name: JSON.parse(key.slice(2)) as unknown }));
  const fields = [...new Set(names.flatMap(({ name }) => (isJson(name) ? Object.keys(name) : [])))];
  const free = new Set(declared.keys());
  // A field of the name may be left to its default, as a port's protocol is.
  const agree = (item: unknown, other: unknown) =>
    isJson(item) && isJson(other)
      ? fields.every((field) => (other[field] ?? item[field]) === item[field])
      : item === other;

  return live.flatMap((item) => {
    const index = [...free].find((candidate) => agree(item, declared[candidate])) ?? -1;
    free.delete(index);
    const own = below(owners, names.find(({ name }) => agree(item, name))?.key ?? "");
    return index < 0 && !own.ours ? [] : [cut(item, declared[index], own, false)];
  });
}

/** The live value, in the declared spelling wherever both mean the same, as `0.5` and `500m` do. */
function respelt(live: unknown, declared: unknown, quantities: boolean): unknown {
  if (Array.isArray(live) && Array.isArray(declared)) {
    return live.map((item, index) => respelt(item, declared[index], quantities));
  }
  if (isJson(live) && isJson(declared)) {
    const within = (key: string) => respelt(live[key], declared[key], quantities || QUANTITIES.test(key));
    return Object.fromEntries(Object.keys(live).map((key) => [key, within(key)]));
  }
  if (typeof declared === "bigint" && Number(declared) === live) return declared;
  return quantities && live !== declared && sameQuantity(live, declared) ? declared : live;
}
