import type { Digest } from "../lib/digest.ts";
import { isScriptOutput, type Attribute, type Change } from "../model/change.ts";
import { containsSecret, createKeyRedactor, hasSecretKey } from "../model/redact.ts";
import type { Redactor } from "../model/secrets.ts";
import { childOf, keysOf, mapChildren, valueOf, type Value } from "../model/value.ts";

/*
 * The first release hid the whole of any value that had a secret in it, and took all that `setup` exported for secret.
 * The plans that were approved under it are stored in that form, so a fresh change is brought into it too.
 */

export function redactAttributesAsFormerly(change: Change, secrets: Redactor): Attribute[] {
  const redactKey = createKeyRedactor({ ...secrets, keyed: false });
  return change.attributes.map((attribute) => {
    const hasSecretPath = attribute.path.some(secrets.foundIn);
    const redact = (value: Value) => {
      if (isScriptOutput(change)) return redactLines(value, secrets);
      return hasSecretPath ? hideWhole(value, secrets) : hideAffected(value, secrets);
    };
    const path = attribute.path.map(redactKey);
    return { ...attribute, path, before: redact(attribute.before), after: redact(attribute.after) };
  });
}

function redactLines(value: Value, secrets: Redactor): Value {
  if (value.kind === "known") return valueOf(secrets.redact(String(value.leaf)));
  return "items" in value ? mapChildren(value, (line) => redactLines(line, secrets)) : value;
}

function hideAffected(value: Value, secrets: Redactor): Value {
  if (value.kind === "known" ? containsSecret(value, secrets) : hasSecretKey(value, secrets))
    return hideWhole(value, secrets);
  return "items" in value || "entries" in value ? mapChildren(value, (child) => hideAffected(child, secrets)) : value;
}

function hideWhole(value: Value, secrets: Redactor): Value {
  if (value.kind === "absent" || value.kind === "unknown" || value.kind === "secret") return value;
  return { kind: "secret", hmac: secrets.hmac(dataOf(value)) };
}

/** The JSON data that a value was made from. A part that is not known stands as itself. */
function dataOf(value: Value): unknown {
  switch (value.kind) {
    case "known":
      return value.leaf;
    case "absent":
      return null;
    case "list":
    case "set":
      return value.items.map(dataOf);
    case "map":
      return Object.fromEntries(Object.entries(value.entries).map(([key, item]) => [key, dataOf(item)]));
    default:
      return value;
  }
}

/** Whether the former fingerprint must be kept beside the new one. As a rule, it matches the new one anyway. */
export function needsFormer(former: Change<Digest>, now: Change<Digest>): boolean {
  const outline = ({ address, movedFrom, importing, volatile, attributes }: Change<Digest>) =>
    JSON.stringify([address, movedFrom, importing, volatile, attributes.map(({ path }) => path)]);
  if (outline(former) !== outline(now)) return true;
  return former.attributes.some(({ before, after }, index) => {
    const attribute = now.attributes[index];
    return !attribute || !standsFor(before, attribute.before) || !standsFor(after, attribute.after);
  });
}

function standsFor(former: Value<Digest>, now: Value<Digest>): boolean {
  const digest = (value: Value<Digest>) =>
    value.kind === "known" ? value.leaf : value.kind === "secret" ? (value.rest ?? value.hmac) : undefined;
  if (former.kind === "secret" && former.hmac === undefined) return true;
  if (former.kind === "secret" || former.kind === "known") return digest(former) === digest(now);
  return keysOf(former).every((key) => standsFor(childOf(former, key), childOf(now, key)));
}
