import type { Change } from "../../model/change.ts";
import { mapChildren, type Value } from "../../model/value.ts";
import { isRecord, memberOf } from "./json.ts";

/** A type as the engine writes it: `"string"`, `["set", T]`, `["object", {name: T}]`, `["tuple", [T]]`. */
type Type = unknown;

interface Block {
  attributes?: Record<string, { type?: Type; nested_type?: Block & { nesting_mode?: string } }>;
  block_types?: Record<string, { nesting_mode?: string; block?: Block }>;
}

export interface SchemasJson {
  provider_schemas?: Record<string, { resource_schemas?: Record<string, { block?: Block }> }>;
}

/** A plan writes sets as lists. The output of `providers schema -json` tells them apart. */
export function markSets(changes: Change[], schemas: SchemasJson): Change[] {
  const providers = Object.values(schemas.provider_schemas ?? {});
  const types = new Map<string, Type>();
  for (const name of new Set(changes.map((change) => change.type))) {
    types.set(name, typeOf(providers.map((provider) => provider.resource_schemas?.[name]?.block).find(Boolean)));
  }
  return changes.map((change) => ({
    ...change,
    attributes: change.attributes.map((attribute) => {
      const type = attribute.path.reduce(childType, types.get(change.type));
      return { ...attribute, before: mark(attribute.before, type), after: mark(attribute.after, type) };
    }),
  }));
}

function typeOf(block: Block | undefined, nesting?: string): Type {
  const members: Record<string, Type> = {};
  for (const [name, { type, nested_type }] of Object.entries(block?.attributes ?? {})) {
    members[name] = type ?? typeOf(nested_type, nested_type?.nesting_mode);
  }
  for (const [name, nested] of Object.entries(block?.block_types ?? {})) {
    members[name] = typeOf(nested.block, nested.nesting_mode);
  }
  const object = ["object", members];
  return nesting === "set" || nesting === "list" || nesting === "map" ? [nesting, object] : object;
}

function childType(type: Type, key: string): Type {
  const inner = memberOf(type, 1);
  return isRecord(inner) || memberOf(type, 0) === "tuple" ? memberOf(inner, key) : inner;
}

function mark(value: Value, type: Type): Value {
  if (value.kind !== "map" && !("items" in value)) return value;
  const marked = mapChildren(value, (child, key) => mark(child, childType(type, key)));
  return "items" in marked && memberOf(type, 0) === "set" ? { kind: "set", items: marked.items } : marked;
}
