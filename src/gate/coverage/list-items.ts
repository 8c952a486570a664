import { canonical } from "../../lib/digest.ts";
import { childOf, keysOf } from "../../model/value.ts";
import { matches, stripUnchangedMark, type HashedValue } from "./match.ts";

/* Several approvals may each add or remove other items of one list or set. */

interface ValueChange {
  before: HashedValue;
  after: HashedValue;
}

interface ItemEdit {
  added: HashedValue[];
  /** By their keys. */
  removed: string[];
  /** The items after the change. One that was there before stands as its key. */
  result: (HashedValue | string)[];
}

/**
 * Whether a fresh change of a list or set is exactly some of the approved ones together: each of them whole, and nothing
 * else. In a list the items must also stand in the order that each of them showed.
 */
export function isUnionOfEdits(fresh: ValueChange, approved: ValueChange[]): boolean {
  const wanted = toItemEdit(fresh);
  if (!wanted) return false;
  const isOrdered = [fresh, ...approved].every(({ before, after }) => before.kind !== "set" && after.kind !== "set");
  let { added, removed } = wanted;
  for (const edit of approved.flatMap((change) => toItemEdit(change) ?? [])) {
    const otherAdded = subtract(wanted.added, edit.added, (item, approvedItem) => matches(approvedItem, item));
    const otherRemoved = subtract(wanted.removed, edit.removed, (a, b) => a === b);
    if (!otherAdded || !otherRemoved || (isOrdered && !keepsOrder(edit, wanted))) continue;
    // Two plans that show the same item mean that one item, so each accounts for its first occurrence.
    added = added.filter((item) => otherAdded.includes(item));
    removed = removed.filter((key) => otherRemoved.includes(key));
  }
  const kept = wanted.result.filter((item) => typeof item === "string");
  const isReordered = isOrdered && !isSubsequence(kept, itemsOf(fresh.before)?.map(itemKey) ?? [], (a, b) => a === b);
  return added.length + removed.length === 0 && wanted.added.length + wanted.removed.length > 0 && !isReordered;
}

function itemsOf(value: HashedValue): HashedValue[] | undefined {
  if (value.kind === "absent") return [];
  return "items" in value ? value.items : undefined;
}

function toItemEdit({ before, after }: ValueChange): ItemEdit | undefined {
  const [old, items] = [itemsOf(before), itemsOf(after)];
  if (!old || !items) return undefined;
  const removed = old.map(itemKey);
  const result = items.map((item) => {
    const key = itemKey(item);
    const index = isComparable(item) ? removed.indexOf(key) : -1;
    if (index < 0) return item;
    removed.splice(index, 1);
    return key;
  });
  return { added: result.filter((item) => typeof item !== "string"), removed, result };
}

/** The same for an item before and after a change that leaves it alone. */
function itemKey(item: HashedValue): string {
  return canonical(stripUnchangedMark(item));
}

/** An unknown, or a changing secret with no HMAC, may differ from an item that looks the same. */
function isComparable(value: HashedValue): boolean {
  if (value.kind === "secret") return value.hmac !== undefined;
  return value.kind !== "unknown" && keysOf(value).every((key) => isComparable(childOf(value, key)));
}

/** `all` less one match for each of `some`. Nothing when one of them has no match. */
function subtract<T>(all: T[], some: T[], isMatch: (item: T, other: T) => boolean): T[] | undefined {
  const left = [...all];
  for (const other of some) {
    const index = left.findIndex((item) => isMatch(item, other));
    if (index < 0) return undefined;
    left.splice(index, 1);
  }
  return left;
}

/** Items that another approval removes are passed over. */
function keepsOrder(approved: ItemEdit, fresh: ItemEdit): boolean {
  const staying = approved.result.filter((item) => typeof item !== "string" || fresh.result.includes(item));
  return isSubsequence(staying, fresh.result, (a, b) =>
    typeof a === "string" || typeof b === "string" ? a === b : matches(a, b),
  );
}

function isSubsequence<T>(part: T[], whole: T[], isMatch: (item: T, other: T) => boolean): boolean {
  let found = 0;
  for (const other of whole) {
    const item = part[found];
    if (item !== undefined && isMatch(item, other)) found++;
  }
  return found === part.length;
}
