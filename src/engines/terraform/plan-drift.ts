import type { Attribute, Change } from "../../model/change.ts";
import { childOf, keysOf, sameValue, type Value } from "../../model/value.ts";
import { readChanges, type ChangeReader } from "./plan-changes.ts";
import type { PlanJson } from "./plan-format.ts";
import type { ManagedObject } from "./plan-objects.ts";

/** What was changed outside git and affects the plan. `dead` objects are listed as gone. */
export function readDrift(plan: PlanJson, changes: Change[], dead: ManagedObject[], reader: ChangeReader): Change[] {
  const deletions = dead.map((one) => ({ ...one, change: { ...one.change, actions: ["delete"], after: null } }));
  const gone = new Set(dead.map(({ address }) => address));
  const entries = (plan.resource_drift ?? []).filter(({ address }) => !gone.has(address));
  const isRelevant = createRelevanceTest(plan, changes);
  const emptyHmacs = new Set(["", [], {}].map((value) => reader.secrets.hmac(value)));

  return readChanges([...entries, ...deletions], reader).flatMap(({ change }) => {
    const attributes = change.attributes.filter(
      (one) => !onlyFilledIn(one.before, one.after, emptyHmacs) && isRelevant(change.address, one),
    );
    const idle = change.action === "move" || (change.action === "update" && attributes.length === 0);
    return idle ? [] : [{ ...change, attributes }];
  });
}

/** Providers turn a null into an empty value, a zero or `false` on their first refresh. Nobody changed anything there. */
function onlyFilledIn(before: Value, after: Value, emptyHmacs: Set<string | undefined>): boolean {
  const isEmpty = (value: Value) =>
    value.kind === "known" ? value.leaf === "" : value.kind !== "secret" || emptyHmacs.has(value.hmac);
  if (before.kind === "absent" && after.kind === "known") return !after.leaf;
  const keys = [...new Set([...keysOf(before), ...keysOf(after)])];
  if (keys.length === 0) return sameValue(before, after) || (isEmpty(before) && isEmpty(after));
  if ([before, after].some((side) => !isEmpty(side))) return false;
  return keys.every((key) => onlyFilledIn(childOf(before, key), childOf(after, key), emptyHmacs));
}

/**
 * Whether the plan undoes a drifted attribute, or reads it for another change. The rest is not in git at all: computed
 * values, and those under `ignore_changes`. A plan that only refreshes has no changes to compare with.
 */
function createRelevanceTest(plan: PlanJson, changes: Change[]): (address: string, attribute: Attribute) => boolean {
  const planned = new Set(plan.resource_changes?.map(({ address }) => address));
  const undone = changes.flatMap(({ address, attributes }) =>
    attributes.filter(({ before, after }) => !sameValue(before, after)).map(({ path }) => `${address} ${path[0]}`),
  );
  const read = (plan.relevant_attributes ?? []).map(({ resource, attribute }) => `${resource} ${attribute?.[0] ?? ""}`);
  const relevant = new Set([...undone, ...read]);
  return (address, { path }) =>
    !planned.has(address) || relevant.has(`${address} ${path[0]}`) || relevant.has(`${address} `);
}
