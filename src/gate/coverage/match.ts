import type { Digest } from "../../lib/digest.ts";
import { ABSENT, childOf, keysOf, mapChildren, type Value } from "../../model/value.ts";
import { UNCHANGED } from "../../plan/fingerprint.ts";

/** A value whose leaves are digests, as in a fingerprinted plan. */
export type HashedValue = Value<Digest>;

/** Whether a fresh value is the one that was approved. What was unknown then may be anything now, but not the reverse. */
export function matches(approved: HashedValue, fresh: HashedValue): boolean {
  if (approved.kind === "unknown") return true;
  if (isEmpty(approved) || isEmpty(fresh))
    return isEmpty(approved) && isEmpty(fresh) ? true : differsOnlyInUnknowns(approved, fresh);
  if (fresh.kind === "unknown") return false;
  // With no `hash-key`, only the text around a secret, and the fact that the secret changes, are compared.
  if (approved.kind === "secret" && approved.rest !== undefined)
    return fresh.kind === "secret" && fresh.rest === approved.rest && (approved.hmac ?? fresh.hmac) === fresh.hmac;
  if (approved.kind === "secret" && approved.hmac === undefined) return true;
  if (approved.kind === "secret" || approved.kind === "known") return digestOfLeaf(approved) === digestOfLeaf(fresh);
  if (fresh.kind === "secret" || fresh.kind === "known") return false;

  if ("items" in approved && "items" in fresh && (approved.kind === "set" || fresh.kind === "set")) {
    return matchesAsSet(approved.items, fresh.items);
  }
  const [approvedKeys, freshKeys] = [keysOf(approved), keysOf(fresh)];
  if (("items" in approved || "items" in fresh) && approvedKeys.length !== freshKeys.length) return false;
  return [...new Set([...approvedKeys, ...freshKeys])].every((key) =>
    matches(childOf(approved, key), childOf(fresh, key)),
  );
}

/**
 * Whether each fresh line is an approved one, as often. Two approved plans may show the same pending line, so their
 * counts are not added up. Secret lines that have no HMAC can only be counted.
 */
export function linesWithin(approvedPlans: HashedValue[][], fresh: HashedValue[]): boolean {
  const lines = fresh.filter(({ kind }) => kind !== "absent");
  return (
    lines.every((line) => keyOfLine(line) !== undefined) && keepLinesOf(approvedPlans, lines).length === lines.length
  );
}

/** Those of `lines` that one of the plans has too, as often. */
export function keepLinesOf(plans: HashedValue[][], lines: HashedValue[]): HashedValue[] {
  const allowed = plans.map(countLines);
  const seen = new Map<string | undefined, number>();
  return lines.filter((line) => {
    const key = keyOfLine(line);
    const count = (seen.get(key) ?? 0) + 1;
    seen.set(key, count);
    return allowed.some((counts) => (counts.get(key) ?? 0) >= count);
  });
}

function countLines(lines: HashedValue[]): Map<string | undefined, number> {
  const counts = new Map<string | undefined, number>();
  for (const key of lines.filter(({ kind }) => kind !== "absent").map(keyOfLine))
    counts.set(key, (counts.get(key) ?? 0) + 1);
  return counts;
}

function keyOfLine(line: HashedValue): string | undefined {
  return digestOfLeaf(line) ?? (line.kind === "secret" ? "a secret" : undefined);
}

/** A secret's "unchanged" mark is relative to its own plan, and means nothing to one that starts from another value. */
export function stripUnchangedMark(value: HashedValue): HashedValue {
  if (value.kind === "secret" && value.hmac === UNCHANGED) return { ...value, hmac: undefined };
  return "items" in value || "entries" in value ? mapChildren(value, stripUnchangedMark) : value;
}

/** Providers turn null into `[]` or `{}` and back between one plan and the next. */
export function isEmpty(value: HashedValue): boolean {
  return value.kind === "absent" || (("items" in value || "entries" in value) && keysOf(value).length === 0);
}

/** A map whose every entry was unknown may turn out to have none. */
function differsOnlyInUnknowns(approved: HashedValue, fresh: HashedValue): boolean {
  if (approved.kind !== "map" && fresh.kind !== "map") return false;
  if ([approved, fresh].some((value) => value.kind !== "map" && value.kind !== "absent")) return false;
  return [...keysOf(approved), ...keysOf(fresh)].every((key) => {
    const [was, now] = [childOf(approved, key), childOf(fresh, key)];
    return was.kind === "unknown" || (isEmpty(was) && isEmpty(now));
  });
}

function digestOfLeaf(value: HashedValue): Digest | undefined {
  return value.kind === "known" ? value.leaf : value.kind === "secret" ? (value.rest ?? value.hmac) : undefined;
}

/**
 * Pairs each fresh item with a different approved one, by bipartite matching: trying every order takes seconds from
 * eleven items on.
 * An approved item may be left over when it has turned out equal to another, and the set has merged the two.
 */
function matchesAsSet(approved: HashedValue[], fresh: HashedValue[]): boolean {
  if (fresh.length > approved.length) return false;
  const candidatesOf = indexByRarestDigest(approved);
  const items = fresh.map((value) => ({ value, candidates: candidatesOf(value) }));
  type Item = (typeof items)[number];
  const fits = (index: number, { value }: Item) => matches(approved[index] ?? ABSENT, value);
  const partners = new Map<number, Item>();
  const assign = (item: Item, tried: Set<number>): boolean => {
    const reassign = (index: number) => {
      const other = partners.get(index);
      return other !== undefined && !tried.has(index) && fits(index, item) && assign(other, tried.add(index));
    };
    const { candidates } = item;
    const found = candidates.find((index) => !partners.has(index) && fits(index, item)) ?? candidates.find(reassign);
    if (found !== undefined) partners.set(found, item);
    return found !== undefined;
  };
  return (
    items.every((item) => assign(item, new Set())) &&
    approved.every((_, index) => partners.has(index) || items.some((item) => fits(index, item)))
  );
}

/** A match contains every digest of the approved item, so indexing each item by its rarest leaves few to compare. */
function indexByRarestDigest(approved: HashedValue[]): (fresh: HashedValue) => number[] {
  const digests = approved.map((item) => [...collectDigests(item, new Set())]);
  const counts = new Map<Digest, number>();
  for (const digest of digests.flat()) counts.set(digest, (counts.get(digest) ?? 0) + 1);
  const buckets = new Map<Digest | undefined, number[]>();
  for (const [index, itemDigests] of digests.entries()) {
    const [rarest] = itemDigests.sort((a, b) => (counts.get(a) ?? 0) - (counts.get(b) ?? 0));
    if (!buckets.get(rarest)?.push(index)) buckets.set(rarest, [index]);
  }
  return (fresh) => [...collectDigests(fresh, new Set()), undefined].flatMap((digest) => buckets.get(digest) ?? []);
}

function collectDigests(value: HashedValue, found: Set<Digest>): Set<Digest> {
  const digest = digestOfLeaf(value);
  if (digest !== undefined) found.add(digest);
  for (const key of keysOf(value)) collectDigests(childOf(value, key), found);
  return found;
}
