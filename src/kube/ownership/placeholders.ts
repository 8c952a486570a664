import type { JsonMap } from "../json.ts";
import { qualifiedKind, type KubeObject } from "../object.ts";
import { fieldsAt, type FieldSet } from "./field-set.ts";
import { fieldsBelow, keysTo, rootField, type LiveField } from "./live-field.ts";

const KINDS = /^(?:ClusterRole|\w+WebhookConfiguration|CustomResourceDefinition|APIService)$/;
/** Nothing, or a line break. */
const BLANK_CA = /^(?:Cg==)?$/;

/**
 * A manifest less the fields that it has only for a controller to fill, and that have been filled: the rules of an
 * aggregated ClusterRole, and a blank `caBundle`. `ours` is what its own manager still holds.
 */
export function withoutFilledPlaceholders(
  live: KubeObject,
  declared: KubeObject,
  ours?: FieldSet,
): { object: KubeObject; filled: LiveField[] } {
  if (!KINDS.test(qualifiedKind(declared))) return { object: declared, filled: [] };
  const object = structuredClone(declared);
  const isPlaceholder = ({ step, declared: value, parent }: LiveField) =>
    step === "caBundle"
      ? typeof value === "string" && BLANK_CA.test(value)
      : step === "rules" && !parent?.parent && Boolean(object.aggregationRule);
  const find = (field: LiveField): LiveField[] => {
    if (field.declared === undefined) return [];
    if (isPlaceholder(field)) return field.live === null || fieldsAt(ours, keysTo(field)) ? [] : [field];
    return fieldsBelow(field)?.flatMap(find) ?? [];
  };
  const filled = find(rootField(live, object));
  for (const { parent, step } of filled) Reflect.deleteProperty(parent?.declared as JsonMap, step);
  return { object, filled };
}
