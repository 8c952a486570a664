import { isDeepStrictEqual } from "node:util";
import type { Diagnostic } from "../../model/diagnostic.ts";
import { abbreviateList } from "../../lib/abbreviate-list.ts";
import { describeField } from "./live-field.ts";
import { isReplicaCount, type DroppedField, type FieldChanges } from "./removals.ts";

const PUT_BACK = "the API server or an admission webhook, which puts it back";

/** "a and b (held by x), c (held by y)". */
export function listWithHolders(fields: DroppedField[], unheld?: string): string {
  const byHolder = new Map<string, string[]>();
  for (const { field, holders } of fields) {
    const holder = holders.length > 0 ? abbreviateList(holders) : (unheld ?? "");
    byHolder.set(holder, [...(byHolder.get(holder) ?? []), describeField(field)]);
  }
  return [...byHolder]
    .map(([holder, names]) => `${abbreviateList(names)}${holder && ` (held by ${holder})`}`)
    .join("; ");
}

/** What the diff does not tell about the fields that a manifest has dropped. `namesAll`: the diff shows none. */
export function droppedFieldNotes(
  address: string,
  { removals, left }: Omit<FieldChanges, "claims">,
  { namesAll = false } = {},
): string[] {
  const taken = removals.filter(
    ({ field, holders, clashes }) =>
      clashes || ((namesAll || holders.length > 0) && !isDeepStrictEqual(field.live, {})),
  );
  const replicas = removals.find(({ field }) => isReplicaCount(field) && field.live !== 1)?.field;
  return [
    taken.length > 0 && `${address} loses ${listWithHolders(taken)}.`,
    replicas &&
      `${address} goes from ${String(replicas.live)} replicas to the default, which is 1 for a built-in kind: no autoscaler was found for it.`,
    left.length > 0 &&
      `${address} keeps ${listWithHolders(left, PUT_BACK)}. That is no longer declared, and is left to its holder.`,
  ].filter((note) => typeof note === "string");
}

export function unremovedDiagnostic(address: string, unremoved: DroppedField[]): Diagnostic {
  return {
    summary: `${address} still has ${listWithHolders(unremoved, PUT_BACK)}, which the plan showed as removed.`,
    fix: "Stop its holder from setting it, or declare it again.",
    address,
    class: "permanent",
  };
}
