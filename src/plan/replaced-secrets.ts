import { findBetween, mergeSpans } from "../lib/spans.ts";
import type { Attribute } from "../model/change.ts";
import { redactValue } from "../model/redact.ts";
import type { Redactor } from "../model/secrets.ts";
import { childOf, mapChildren, type Value } from "../model/value.ts";

/** What a secret replaces is a secret too, though nothing may know it any more: last week's password from `setup`. */
export function hideReplacedSecrets(attribute: Attribute, secrets: Redactor): Attribute {
  const hide = (before: Value, after: Value): Value => {
    if ("items" in before || "entries" in before)
      return mapChildren(before, (child, key) => hide(child, childOf(after, key)));
    if (before.kind !== "known" || before.leaf === "") return before;
    const now = after.kind === "known" ? redactValue(after, secrets) : undefined;
    const hidden = now?.kind === "secret" && now.around && findBetween(String(before.leaf), now.around);
    return hidden
      ? redactValue(before, { ...secrets, find: (text) => mergeSpans([...hidden, ...secrets.find(text)]) })
      : before;
  };
  return { ...attribute, before: hide(attribute.before, attribute.after) };
}
