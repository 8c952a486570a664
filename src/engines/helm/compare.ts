import { childOf, keysOf, mapChildren, mapOf, sameValue, UNKNOWN, type Value } from "../../model/value.ts";

/** The server keeps whatever keys these are given. */
const FREE_FORM_FIELDS = /^(?:data|binaryData|labels|annotations)$/;

function keysOfBoth(a: Value, b: Value): string[] {
  return [...new Set([...keysOf(a), ...keysOf(b)])];
}

/** Two maps, or two lists of one length. */
function haveSameShape(a: Value, b: Value): a is Extract<Value, { kind: "list" | "set" | "map" }> {
  return a.kind === "map" ? b.kind === "map" : "items" in a && "items" in b && a.items.length === b.items.length;
}

/** The first render, with an unknown wherever the second differs from it. */
export function markVolatile(one: Value, other: Value): Value {
  if (sameValue(one, other)) return one;
  if (!haveSameShape(one, other)) return UNKNOWN;
  const below = (key: string) => markVolatile(childOf(one, key), childOf(other, key));
  if (one.kind === "map") return mapOf(keysOfBoth(one, other).map((key) => [key, below(key)]));
  return mapChildren(one, (_, key) => below(key));
}

export function listUnknownPaths(value: Value, path: string[] = []): string[] {
  if (value.kind === "unknown") return [path.join(".")];
  return keysOf(value).flatMap((key) => listUnknownPaths(childOf(value, key), [...path, key]));
}

/** Whether `after` differs in more than its unknowns. */
export function differsInKnownFields(before: Value, after: Value): boolean {
  if (after.kind === "unknown" || sameValue(before, after)) return false;
  return (
    !haveSameShape(before, after) ||
    keysOfBoth(before, after).some((key) => differsInKnownFields(childOf(before, key), childOf(after, key)))
  );
}

/**
 * `declared`, with the live value wherever that differs. These are not differences: defaults, zero values that the
 * server drops, and empty values that a controller fills in. Unless `strict`, neither is a missing field, which the
 * server may have dropped as unknown.
 */
export function overlayLive(declared: Value, live: Value, strict: boolean, path: string[] = []): Value {
  if (declared.kind === "unknown" || live.kind === "unknown" || isBlank(declared) || path.at(-1) === "caBundle")
    return declared;
  if (declared.kind === "known" && live.kind === "known")
    return String(declared.leaf) === String(live.leaf) ? declared : live;
  if (live.kind === "absent") {
    if (isZero(declared) || !(strict || path.slice(-2).some((key) => FREE_FORM_FIELDS.test(key)))) return declared;
    return live;
  }
  if (!haveSameShape(declared, live)) return live;
  return mapChildren(declared, (child, key) => overlayLive(child, childOf(live, key), strict, [...path, key]));
}

/** Whether `live` has all that is declared. */
export function liveSatisfies(declared: Value, live: Value, strict: boolean): boolean {
  return !differsInKnownFields(overlayLive(declared, live, strict), declared);
}

function isBlank(value: Value): boolean {
  return value.kind === "known" ? value.leaf === "" : value.kind !== "secret" && keysOf(value).length === 0;
}

function isZero(value: Value): boolean {
  if (value.kind === "known") return !value.leaf;
  return isBlank(value) || (value.kind === "map" && Object.values(value.entries).every(isZero));
}
