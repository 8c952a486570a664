import { matchesAny } from "../lib/pattern.ts";
import type { Attribute, Change } from "../model/change.ts";
import { ABSENT, childOf, keysOf, mapChildren, sameValue, type Value } from "../model/value.ts";

/**
 * Leaves out what is never compared: `timeouts`, and the paths that `volatile` names. A change that has nothing else
 * to it is marked, and so are the unknowns and replacements that such changes may have caused.
 */
export function withoutVolatile(changes: Change[], patterns: string[]): Change[] {
  const stripped = changes.map((change) => dropVolatilePaths(change, patterns));
  if (patterns.length === 0 || !stripped.some(({ volatile }, index) => volatile && !timeoutsOnly(changes[index]))) {
    return stripped;
  }
  return stripped.map((change) => {
    const caused = !change.volatile && canBeVolatile(change) && takesNothingNew(change);
    return caused && change.attributes.some(({ before, after }) => !sameValue(before, after))
      ? { ...change, volatile: "caused" }
      : change;
  });
}

function dropVolatilePaths(change: Change, patterns: string[]): Change {
  if (patterns.length === 0 && !change.attributes.some(isTimeouts)) return change;
  const isVolatile = (path: string[]) => matchesAny(patterns, [change.address, ...path].join("."));
  const blank = (value: Value, path: string[]): Value => {
    if (isVolatile(path)) return ABSENT;
    if (keysOf(value).length === 0 || !("items" in value || "entries" in value)) return value;
    const left = mapChildren(value, (child, key) => blank(child, [...path, key]));
    return keysOf(left).length === 0 ? ABSENT : left;
  };

  let droppedDifference = false;
  const attributes = change.attributes.flatMap((attribute): Attribute[] => {
    const { path } = attribute;
    const whole = isTimeouts(attribute) || path.some((_, index) => isVolatile(path.slice(0, index + 1)));
    const before = whole ? ABSENT : blank(attribute.before, path);
    const after = whole ? ABSENT : blank(attribute.after, path);
    if (!sameValue(before, after) || sameValue(attribute.before, attribute.after)) {
      return whole ? [] : [{ ...attribute, before, after }];
    }
    droppedDifference = true;
    return change.action === "update" || whole ? [] : [{ ...attribute, before, after, forces: false }];
  });

  const left = { ...change, attributes };
  const forced = change.attributes.some(({ forces }) => forces) && !attributes.some(({ forces }) => forces);
  if (!droppedDifference || !canBeVolatile(change) || !takesNothingNew(left)) return left;
  if (change.action === "update") return { ...left, volatile: "own" };
  return forced ? { ...left, volatile: "caused" } : left;
}

function canBeVolatile({ action, remnant, movedFrom, importing, cause }: Change): boolean {
  return (action === "update" || action === "replace") && !remnant && !movedFrom && !importing && cause !== "request";
}

function isTimeouts({ path }: Attribute): boolean {
  return path[0] === "timeouts";
}

function timeoutsOnly(change: Change | undefined): boolean {
  return change?.attributes.every(isTimeouts) ?? false;
}

/** Nothing in it takes a new value that is known. A replacement also drops what only the provider had filled in. */
function takesNothingNew({ action, attributes }: Change): boolean {
  return attributes.every((attribute) => isUnchangedOrUnknown(attribute, action === "replace"));
}

function isUnchangedOrUnknown({ before, after, forces }: Attribute, replaces: boolean): boolean {
  const isUnchanged = (from: Value, to: Value): boolean => {
    if (to.kind === "unknown" || sameValue(from, to)) return true;
    const keys = [...new Set([...keysOf(from), ...keysOf(to)])];
    if (keys.length === 0) return to.kind === "absent" && !forces && isBlank(from, replaces);
    return keys.every((key) => isUnchanged(childOf(from, key), childOf(to, key)));
  };
  return isUnchanged(before, after);
}

/** In an update, a `false` or a 0 that goes was written by somebody, and its default may be anything. */
function isBlank(value: Value, zeroToo: boolean): boolean {
  return value.kind === "known" ? zeroToo && !value.leaf : value.kind !== "secret";
}
