import type { Digest } from "../../lib/digest.ts";
import { formerChange, isScriptOutput, type Attribute } from "../../model/change.ts";
import { listsWhole, unapprovedPaths } from "./attributes.ts";
import { linesOf, type HashedChange } from "./change-rules.ts";
import { keepLinesOf, matches } from "./match.ts";

/** What is left of an approved change, given the changes with the same address and action that the comment showed. */
export function keepShownValues(approved: HashedChange, shown: HashedChange[]): HashedChange | undefined {
  if (shown.includes(approved)) return approved;
  const versions = shown.flatMap((one) => (one.formerly ? [one, formerChange(one)] : [one]));
  if (isScriptOutput(approved)) return keepShownLines(approved, versions);
  // Volatile values are others in every plan.
  const isVolatile = [approved, ...shown].some(({ volatile }) => volatile !== undefined);
  if (listsWhole(approved))
    return isVolatile || versions.some((one) => isSameObject(one, approved)) ? approved : undefined;
  if (approved.action !== "update") return approved;
  const attributes = versions.flatMap((one) => one.attributes);
  const isShown = (attribute: Attribute<Digest>) =>
    attributes.some((one) => overlap(one, attribute) && (isVolatile || !setOtherValues(one, attribute)));
  return { ...approved, attributes: approved.attributes.filter(isShown) };
}

function keepShownLines(approved: HashedChange, shown: HashedChange[]): HashedChange {
  const items = keepLinesOf(shown.map(linesOf), linesOf(approved));
  const attributes = approved.attributes
    .slice(0, 1)
    .map((one) => ({ ...one, after: { kind: "list" as const, items } }));
  return { ...approved, attributes };
}

/** Either plan may know a value that the other does not. */
function isSameObject(a: HashedChange, b: HashedChange): boolean {
  return unapprovedPaths(a, [b], []).length === 0 || unapprovedPaths(b, [a], []).length === 0;
}

/** Two plans need not split a value at the same depth. */
function overlap({ path: a }: Attribute<Digest>, { path: b }: Attribute<Digest>): boolean {
  return a.every((key, index) => index >= b.length || key === b[index]);
}

/** Only single values are compared: the same edit of a list or a map ends elsewhere once other changes are applied. */
function setOtherValues(a: Attribute<Digest>, b: Attribute<Digest>): boolean {
  const areSingle = [a, b].every(({ after: { kind } }) => kind === "known" || kind === "absent");
  return a.path.length === b.path.length && areSingle && !matches(a.after, b.after);
}
