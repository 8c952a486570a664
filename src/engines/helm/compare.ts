import { childOf, keysOf, mapChildren, mapOf, sameValue, UNKNOWN, type Value } from "../../model/value.ts";

/** The server keeps whatever keys these are given. */
const FREE_FORM = /^(?:data|binaryData|labels|annotations)$/;

function keysOfBoth(a: Value, b: Value): string[] {
  return [...new Set([...keysOf(a), ...keysOf(b)])];
}

/** Two maps, or two lists of one length. */
function alike(a: Value, b: Value): a is Extract<Value, { kind: "list" | "set" | "map" }> {
  return a.kind === "map" ? b.kind === "map" : "items" in a && "items" in b && a.items.length === b.items.length;
}

/** One render, with an unknown wherever the other differs from it. */
export function steadyPart(one: Value, other: Value): Value {
  if (sameValue(one, other)) return one;
  if (!alike(one, other)) return UNKNOWN;
  const below = (key: string) => steadyPart(childOf(one, key), childOf(other, key));
  if (one.kind === "map") return mapOf(keysOfBoth(one, other).map((key) => [key, below(key)]));
  return mapChildren(one, (_, key) => below(key));
}

export function unknownPaths(value: Value, path: string[] = []): string[] {
  if (value.kind === "unknown") return [path.join(".")];
  return keysOf(value).flatMap((key) => unknownPaths(childOf(value, key), [...path, key]));
}

/** Whether `after` differs in more than its unknowns. */
export function differs(before: Value, after: Value): boolean {
  if (after.kind === "unknown" || sameValue(before, after)) return false;
  return (
    !alike(before, after) || keysOfBoth(before, after).some((key) => differs(childOf(before, key), childOf(after, key)))
  );
}

/**
 * `declared`, with what is live wherever that is something else. Defaults are no difference, nor are zero values that the
 * server drops, nor blanks that a controller fills in. Unless it is `strict`, the server also drops unknown fields.
 */
export function asLive(declared: Value, live: Value, strict: boolean, path: string[] = []): Value {
  if (declared.kind === "unknown" || live.kind === "unknown" || isBlank(declared) || path.at(-1) === "caBundle")
    return declared;
  if (declared.kind === "known" && live.kind === "known")
    return String(declared.leaf) === String(live.leaf) ? declared : live;
  if (live.kind === "absent") {
    if (isZero(declared) || !(strict || path.slice(-2).some((key) => FREE_FORM.test(key)))) return declared;
    return live;
  }
  if (!alike(declared, live)) return live;
  return mapChildren(declared, (child, key) => asLive(child, childOf(live, key), strict, [...path, key]));
}

/** Whether `live` has all that is declared. */
export function holds(declared: Value, live: Value, strict: boolean): boolean {
  return !differs(asLive(declared, live, strict), declared);
}

function isBlank(value: Value): boolean {
  return value.kind === "known" ? value.leaf === "" : value.kind !== "secret" && keysOf(value).length === 0;
}

function isZero(value: Value): boolean {
  if (value.kind === "known") return !value.leaf;
  return isBlank(value) || (value.kind === "map" && Object.values(value.entries).every(isZero));
}
