import type { Attribute, Change } from "./change.ts";
import type { Secrets } from "./secrets.ts";
import { mapChildren, type Value } from "./value.ts";

/** Redacts each leaf that contains a known secret, and each map that has one in a key. */
export function redactValue(value: Value, secrets: Secrets): Value {
  switch (value.kind) {
    case "known":
      return typeof value.leaf !== "boolean" && secrets.foundIn(String(value.leaf)) ? asSecret(value, secrets) : value;
    case "map":
    case "list":
    case "set":
      if (value.kind === "map" && Object.keys(value.entries).some((key) => secrets.foundIn(key))) {
        return asSecret(value, secrets);
      }
      return mapChildren(value, (child) => redactValue(child, secrets));
    default:
      return value;
  }
}

/** A key of a map may have become part of a path, so paths are redacted too. */
export function redactAttribute(attribute: Attribute, secrets: Secrets): Attribute {
  const hasSecretKey = attribute.path.some((key) => secrets.foundIn(key));
  const redact = (value: Value) => (hasSecretKey ? asSecret(value, secrets) : redactValue(value, secrets));
  return {
    ...attribute,
    path: hasSecretKey ? attribute.path.map((key) => secrets.redact(key)) : attribute.path,
    before: redact(attribute.before),
    after: redact(attribute.after),
  };
}

/** The address stays as it is: it is what an engine is told to act on. */
export function redactChangeValues(change: Change, secrets: Secrets): Change {
  return {
    ...change,
    ...(change.importing === undefined ? {} : { importing: secrets.redact(change.importing) }),
    attributes: change.attributes.map((attribute) => redactAttribute(attribute, secrets)),
  };
}

function asSecret(value: Value, secrets: Secrets): Value {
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
