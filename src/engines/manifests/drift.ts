import { buildObjectChange } from "../../kube/changes.ts";
import { describeField } from "../../kube/ownership/live-field.ts";
import type { Change } from "../../model/change.ts";
import { touchesFields } from "./diff.ts";
import { isTrackedObject, type Inventory } from "./inventory.ts";
import type { AnnotatedOperation } from "./operation.ts";

/** Outside changes to objects that the stage has applied: deletions, and fields that another manager took over. */
export function findObjectDrift(
  operations: AnnotatedOperation[],
  inventory: Inventory,
  wasApplied: (key: string) => boolean,
): Change[] {
  return operations.flatMap((operation) => {
    const { change, key, ref, live, conflicts = [], ownership } = operation;
    const target = { address: change.address, ref, live };
    if (change.action === "create") return !live && wasApplied(key) ? [buildObjectChange(target, "delete")] : [];
    const substitutes = (ownership?.removals ?? []).filter(({ clashes, holders }) => clashes && holders.length > 0);
    const fields = isInInventory(operation, inventory)
      ? [...conflicts.map(({ field }) => field), ...substitutes.map(({ field }) => describeField(field))]
      : [];
    const taken = fields.length > 0 ? change.attributes.filter((attribute) => touchesFields(attribute, fields)) : [];
    const undone = taken.map((attribute) => ({ ...attribute, before: attribute.after, after: attribute.before }));
    return undone.length > 0 ? [buildObjectChange(target, "update", undone)] : [];
  });
}

export function isInInventory({ key, live }: AnnotatedOperation, { entries }: Inventory): boolean {
  const entry = entries.get(key);
  return entry !== undefined && live !== undefined && isTrackedObject(entry, live);
}
