import type { JsonMap } from "../json.ts";
import { fieldsBelow, jsonPointerTo, type LiveField } from "./live-field.ts";
import type { DroppedField } from "./removals.ts";

/** The live value as an apply would leave it: less the removals, and with what is declared. */
export function mergeDeclared(root: LiveField, removals: DroppedField[]): unknown {
  const removed = new Set(removals.map(({ field }) => jsonPointerTo(field)));
  const merge = (field: LiveField): unknown => {
    const children = fieldsBelow(field)?.filter((child) => !removed.has(jsonPointerTo(child)));
    if (!children) return field.declared ?? field.live;
    if (!Array.isArray(field.live)) {
      const merged = children.map((child) => [child.step, merge(child)] as const);
      return { ...(field.declared as JsonMap | undefined), ...Object.fromEntries(merged) };
    }
    const declared = (Array.isArray(field.declared) ? field.declared : []).map((item: unknown) => {
      const child = children.find((one) => one.declared === item);
      return child ? merge(child) : item;
    });
    return [...declared, ...children.filter((child) => child.declared === undefined).map(merge)];
  };
  return merge(root);
}
