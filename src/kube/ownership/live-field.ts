import { canonical } from "../../lib/digest.ts";
import { isJsonMap, type JsonMap } from "../json.ts";
import type { KubeObject } from "../object.ts";
import { isEmptySet, type FieldSet } from "./field-set.ts";

/** A place in a live object, with what a manifest declares there. */
export interface LiveField {
  parent?: LiveField;
  /** Its key in a `FieldSet`, and its name or index in the object. */
  key: string;
  step: string | number;
  live: unknown;
  declared: unknown;
  /** What each manager holds here. That is how the server tells which lists have keys, and which values are atomic. */
  sets: FieldSet[];
}

const NO_SETS: FieldSet[] = [];

/** `owned` is the object whose `managedFields` are used. */
export function rootField(live: KubeObject, declared: JsonMap, owned = live): LiveField {
  const entries = (owned.metadata.managedFields ?? []).filter(({ subresource }) => subresource !== "status");
  return { key: "", step: "", live, declared, sets: entries.map(({ fieldsV1 }) => fieldsV1).filter((set) => !!set) };
}

/** The keys or items that the live value has. Undefined for a value that an apply replaces whole. */
export function fieldsBelow(parent: LiveField): LiveField[] | undefined {
  const { live, declared, sets } = parent;
  if (typeof live !== "object" || live === null) return undefined;
  if (Array.isArray(live)) return itemsBelow(parent, live);
  if (parent.parent && sets.length > 0 && sets.every(isEmptySet)) return undefined;
  if (declared !== undefined && !isJsonMap(declared)) return undefined;
  return Object.entries(live).map(([name, value]) => {
    const wanted = declared && Object.hasOwn(declared, name) ? declared[name] : undefined;
    return below(parent, `f:${name}`, name, value, wanted ?? undefined);
  });
}

function below(parent: LiveField, key: string, step: string | number, live: unknown, declared: unknown): LiveField {
  const sets = typeof live === "object" ? parent.sets.map((set) => set[key]).filter((set) => !!set) : NO_SETS;
  return { parent, key, step, live, declared, sets };
}

/** List items are keyed by some of their fields (`k:`) or by value (`v:`). */
function itemsBelow(parent: LiveField, live: unknown[]): LiveField[] | undefined {
  const keys = new Set(parent.sets.flatMap((set) => Object.keys(set)).filter((key) => /^[kv]:/.test(key)));
  if (keys.size === 0) return undefined;
  const names = [...keys].map((key) => ({ key, name: JSON.parse(key.slice(2)) as unknown }));
  const fields = [...new Set(names.flatMap(({ name }) => (isJsonMap(name) ? Object.keys(name) : [])))];
  const unmatched: unknown[] = Array.isArray(parent.declared) ? [...(parent.declared as unknown[])] : [];
  const isSameItem = (item: unknown, other: unknown) =>
    isJsonMap(item) && isJsonMap(other) ? fields.every((field) => hasKeyOf(item, other, field)) : item === other;
  const newKey = (item: unknown) =>
    isJsonMap(item)
      ? `k:${canonical(Object.fromEntries(fields.map((field) => [field, item[field]])))}`
      : `v:${canonical(item)}`;

  return live.map((item, index) => {
    const at = unmatched.findIndex((other) => isSameItem(item, other));
    const key = names.find(({ name }) => isSameItem(item, name))?.key ?? newKey(item);
    return below(parent, key, index, item, at < 0 ? undefined : unmatched.splice(at, 1)[0]);
  });
}

/** A key field may be left to its default. That of a port's protocol is TCP. */
function hasKeyOf(item: JsonMap, other: JsonMap, field: string): boolean {
  const wanted = other[field] ?? undefined;
  if (wanted !== undefined) return wanted === item[field];
  return field !== "protocol" || (item.protocol !== "UDP" && item.protocol !== "SCTP");
}

function ancestry(field: LiveField): LiveField[] {
  return field.parent ? [...ancestry(field.parent), field] : [];
}

export function keysTo(field: LiveField): string[] {
  return ancestry(field).map(({ key }) => key);
}

export function stepsTo(field: LiveField): string[] {
  return ancestry(field).map(({ step }) => String(step));
}

export function jsonPointerTo(field: LiveField): string {
  return stepsTo(field)
    .map((step) => `/${step.replaceAll("~", "~0").replaceAll("/", "~1")}`)
    .join("");
}

/** As the server writes it: `spec.containers[name="web"].image`. */
export function describeField(field: LiveField): string {
  const describe = ({ key, step }: LiveField) => {
    if (typeof step === "string") return `.${step}`;
    const name = JSON.parse(key.slice(2)) as unknown;
    const parts = isJsonMap(name) ? Object.entries(name) : [["", name] as const];
    return `[${parts.map(([part, value]) => `${part}=${canonical(value)}`).join()}]`;
  };
  return ancestry(field).map(describe).join("").slice(1);
}

/** The same place in another state of the object, if it has a value there. */
export function findFieldIn(object: KubeObject, field: LiveField): LiveField | undefined {
  let found: LiveField | undefined = rootField(object, {});
  for (const { key, parent } of ancestry(field)) {
    found &&= fieldsBelow({ ...found, sets: [...found.sets, ...(parent?.sets ?? [])] })?.find((one) => one.key === key);
  }
  return found;
}

export function isDeclaredNull({ parent, step }: LiveField): boolean {
  return isJsonMap(parent?.declared) && parent.declared[step] === null;
}

/** The address and status of an object, which no manifest can change. */
export function isOutsideManifest({ parent, step }: LiveField): boolean {
  if (!parent?.parent) return step === "apiVersion" || step === "kind" || step === "status";
  return parent.step === "metadata" && !parent.parent.parent && (step === "name" || step === "namespace");
}

/** The fields of a manifest that the live object has. */
export function declaredFieldsOf(live: KubeObject, declared: JsonMap): FieldSet {
  const collect = (field: LiveField): FieldSet => {
    const set: FieldSet = {};
    for (const child of fieldsBelow(field) ?? []) {
      if (child.declared !== undefined && !isOutsideManifest(child)) set[child.key] = collect(child);
    }
    return field.key.startsWith("k:") ? { ".": {}, ...set } : set;
  };
  const { "f:metadata": metadata = {}, ...rest } = collect(rootField(live, declared));
  return isEmptySet(metadata) ? rest : { "f:metadata": metadata, ...rest };
}
