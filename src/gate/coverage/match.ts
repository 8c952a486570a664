import type { Digest } from "../../lib/digest.ts";
import { ABSENT, childOf, keysOf, type Value } from "../../model/value.ts";

type Print = Value<Digest>;

/** Whether a fresh value is the one that was approved. What was unknown then may be anything now, but not the reverse. */
export function matches(approved: Print, fresh: Print): boolean {
  if (approved.kind === "unknown") return true;
  if (isEmpty(approved) || isEmpty(fresh))
    return isEmpty(approved) && isEmpty(fresh) ? true : onlyUnknowns(approved, fresh);
  if (fresh.kind === "unknown") return false;
  // With no `hash-key`, only the fact that a secret changes is compared.
  if (approved.kind === "secret" && approved.hmac === undefined) return true;
  if (approved.kind === "secret" || approved.kind === "known") return digestIn(approved) === digestIn(fresh);
  if (fresh.kind === "secret" || fresh.kind === "known") return false;

  if ("items" in approved && "items" in fresh && (approved.kind === "set" || fresh.kind === "set")) {
    return pairsOff(approved.items, fresh.items);
  }
  const [approvedKeys, freshKeys] = [keysOf(approved), keysOf(fresh)];
  if (("items" in approved || "items" in fresh) && approvedKeys.length !== freshKeys.length) return false;
  return [...new Set([...approvedKeys, ...freshKeys])].every((key) =>
    matches(childOf(approved, key), childOf(fresh, key)),
  );
}

/** Each fresh line is an approved one. Secret lines that have no HMAC can only be counted. */
export function linesWithin(approved: Print[], fresh: Print[]): boolean {
  const known = new Set(approved.map(digestIn));
  const isSealed = (line: Print) => line.kind === "secret" && line.hmac === undefined;
  const isApproved = (line: Print) => digestIn(line) !== undefined && known.has(digestIn(line));
  return (
    fresh.every((line) => line.kind === "absent" || isSealed(line) || isApproved(line)) &&
    fresh.filter(isSealed).length <= approved.filter(isSealed).length
  );
}

/** Providers turn null into `[]` or `{}` and back between one plan and the next. */
export function isEmpty(value: Print): boolean {
  return value.kind === "absent" || (("items" in value || "entries" in value) && keysOf(value).length === 0);
}

/** A map whose every entry was unknown may turn out to have none. */
function onlyUnknowns(approved: Print, fresh: Print): boolean {
  if (approved.kind !== "map" && fresh.kind !== "map") return false;
  if ([approved, fresh].some((value) => value.kind !== "map" && value.kind !== "absent")) return false;
  return [...keysOf(approved), ...keysOf(fresh)].every((key) => {
    const [was, now] = [childOf(approved, key), childOf(fresh, key)];
    return was.kind === "unknown" || (isEmpty(was) && isEmpty(now));
  });
}

function digestIn(value: Print): Digest | undefined {
  return value.kind === "known" ? value.leaf : value.kind === "secret" ? value.hmac : undefined;
}

/**
 * Each fresh item takes an approved one of its own, by augmenting paths: trying every order takes seconds from eleven
 * items on. An approved item may be left over when it has turned out equal to another, and the set has merged the two.
 */
function pairsOff(approved: Print[], fresh: Print[]): boolean {
  if (fresh.length > approved.length) return false;
  const candidatesOf = indexOf(approved);
  const items = fresh.map((value) => ({ value, candidates: candidatesOf(value) }));
  type Item = (typeof items)[number];
  const fits = (index: number, { value }: Item) => matches(approved[index] ?? ABSENT, value);
  const partners = new Map<number, Item>();
  const place = (item: Item, tried: Set<number>): boolean => {
    const vacate = (index: number) => {
      const other = partners.get(index);
      return other !== undefined && !tried.has(index) && fits(index, item) && place(other, tried.add(index));
    };
    const { candidates } = item;
    const found = candidates.find((index) => !partners.has(index) && fits(index, item)) ?? candidates.find(vacate);
    if (found !== undefined) partners.set(found, item);
    return found !== undefined;
  };
  return (
    items.every((item) => place(item, new Set())) &&
    approved.every((_, index) => partners.has(index) || items.some((item) => fits(index, item)))
  );
}

/** A match holds every digest of the approved item, so each is filed under its rarest, and few are ever compared. */
function indexOf(approved: Print[]): (fresh: Print) => number[] {
  const digests = approved.map((item) => [...digestsIn(item, new Set())]);
  const counts = new Map<Digest, number>();
  for (const digest of digests.flat()) counts.set(digest, (counts.get(digest) ?? 0) + 1);
  const files = new Map<Digest | undefined, number[]>();
  for (const [index, own] of digests.entries()) {
    const [rarest] = own.sort((a, b) => (counts.get(a) ?? 0) - (counts.get(b) ?? 0));
    if (!files.get(rarest)?.push(index)) files.set(rarest, [index]);
  }
  return (fresh) => [...digestsIn(fresh, new Set()), undefined].flatMap((digest) => files.get(digest) ?? []);
}

function digestsIn(value: Print, found: Set<Digest>): Set<Digest> {
  const digest = digestIn(value);
  if (digest !== undefined) found.add(digest);
  for (const key of keysOf(value)) digestsIn(childOf(value, key), found);
  return found;
}
