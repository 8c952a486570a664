import type { Change } from "../../model/change.ts";
import { mapChildren, type Value } from "../../model/value.ts";
import { isRecord, memberOf } from "./json.ts";

/** A type as the engine writes it: `"string"`, `["set", T]`, `["object", {name: T}]`, `["tuple", [T]]`. */
type SchemaType = unknown;

interface SchemaBlock {
  attributes?: Record<string, { type?: SchemaType; nested_type?: SchemaBlock & { nesting_mode?: string } }>;
  block_types?: Record<string, { nesting_mode?: string; block?: SchemaBlock }>;
}

export interface SchemasJson {
  provider_schemas?: Record<string, { resource_schemas?: Record<string, { block?: SchemaBlock }> }>;
}

/** A plan writes sets as lists. The output of `providers schema -json` tells them apart. */
export function markSets(changes: Change[], schemas: SchemasJson): Change[] {
  const providers = Object.values(schemas.provider_schemas ?? {});
  const types = new Map<string, SchemaType>();
  for (const name of new Set(changes.map((change) => change.type))) {
    types.set(name, blockToType(providers.map((provider) => provider.resource_schemas?.[name]?.block).find(Boolean)));
  }
  return changes.map((change) => ({
    ...change,
    attributes: change.attributes.map((attribute) => {
      const type = attribute.path.reduce(childType, types.get(change.type));
      return {
        ...attribute,
        before: markSetsInValue(attribute.before, type),
        after: markSetsInValue(attribute.after, type),
      };
    }),
  }));
}

function blockToType(block: SchemaBlock | undefined, nesting?: string): SchemaType {
  const members: Record<string, SchemaType> = {};
  for (const [name, { type, nested_type }] of Object.entries(block?.attributes ?? {})) {
    members[name] = type ?? blockToType(nested_type, nested_type?.nesting_mode);
  }
  for (const [name, nested] of Object.entries(block?.block_types ?? {})) {
    members[name] = blockToType(nested.block, nested.nesting_mode);
  }
  const object = ["object", members];
  return nesting === "set" || nesting === "list" || nesting === "map" ? [nesting, object] : object;
}

function childType(type: SchemaType, key: string): SchemaType {
  const inner = memberOf(type, 1);
  return isRecord(inner) || memberOf(type, 0) === "tuple" ? memberOf(inner, key) : inner;
}

function markSetsInValue(value: Value, type: SchemaType): Value {
  if (value.kind !== "map" && !("items" in value)) return value;
  const marked = mapChildren(value, (child, key) => markSetsInValue(child, childType(type, key)));
  return "items" in marked && memberOf(type, 0) === "set" ? { kind: "set", items: marked.items } : marked;
}
