import type { Digest } from "../model/digest.ts";
import { childOf, keysOf, type Value } from "../model/value.ts";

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

  const [approvedKeys, freshKeys] = [keysOf(approved), keysOf(fresh)];
  if (("items" in approved || "items" in fresh) && approvedKeys.length !== freshKeys.length) return false;
  if ("items" in approved && "items" in fresh && (approved.kind === "set" || fresh.kind === "set")) {
    return pairsOff(approved.items, fresh.items);
  }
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

/** Bipartite matching by augmenting paths. Trying every order takes seconds from eleven items on. */
function pairsOff(approved: Print[], fresh: Print[]): boolean {
  const fits = fresh.map((item) => approved.flatMap((candidate, index) => (matches(candidate, item) ? [index] : [])));
  const partner = new Map<number, number>();
  const place = (item: number, tried: Set<number>): boolean =>
    (fits[item] ?? []).some((candidate) => {
      if (tried.has(candidate)) return false;
      tried.add(candidate);
      const other = partner.get(candidate);
      if (other !== undefined && !place(other, tried)) return false;
      partner.set(candidate, item);
      return true;
    });
  return fresh.every((_, item) => place(item, new Set()));
}
