import { splitAround, type Span } from "../lib/spans.ts";
import type { Attribute } from "./change.ts";
import { normalizeLeaf } from "./normalize-leaf.ts";
import { REDACTED, type Redactor } from "./secrets.ts";
import { childOf, keysOf, mapChildren, mapOf, type Value } from "./value.ts";

const KEY_HMAC_LENGTH = 12;

export interface ValueRedactor extends Pick<Redactor, "find" | "hmac" | "keyed"> {
  /** Used in place of `find` for the keys of maps. */
  findInKey?: (key: string) => Span[];
}

type KeyRedactor = (key: string) => string;

/** Hides each secret inside a leaf or a key, and keeps the text around it. */
export function redactValue(value: Value, secrets: ValueRedactor, redactKey = createKeyRedactor(secrets)): Value {
  switch (value.kind) {
    case "known": {
      const text = String(value.leaf);
      const hidden = typeof value.leaf === "boolean" ? [] : secrets.find(text);
      if (hidden.length === 0) return value;
      const hmac = secrets.hmac(normalizeLeaf(value.leaf));
      return { kind: "secret", hmac, around: splitAround(text, hidden), hidden };
    }
    case "map":
      return mapOf(
        Object.entries(value.entries).map(([key, item]) => [redactKey(key), redactValue(item, secrets, redactKey)]),
      );
    case "list":
    case "set":
      return mapChildren(value, (item) => redactValue(item, secrets, redactKey));
    default:
      return value;
  }
}

/**
 * The attributes of one object. A key of a map may have become part of a path, so paths are redacted too,
 * but for their first step: that is a name in the schema, whatever a secret happens to read like.
 */
export function redactAttributes(attributes: Attribute[], secrets: ValueRedactor): Attribute[] {
  const redactKey = createKeyRedactor(secrets);
  return attributes.map((attribute) => ({
    ...attribute,
    path: attribute.path.map((key, index) => (index === 0 ? key : redactKey(key))),
    before: redactValue(attribute.before, secrets, redactKey),
    after: redactValue(attribute.after, secrets, redactKey),
  }));
}

/** Keys that differ only in their secrets must stay apart: by an HMAC where one may be stored, or else by a number. */
export function createKeyRedactor({ find, findInKey = find, hmac, keyed }: ValueRedactor): KeyRedactor {
  const keysByName = new Map<string, string[]>();
  return (key) => {
    const hidden = findInKey(key);
    if (hidden.length === 0) return key;
    const name = splitAround(key, hidden).join(REDACTED);
    if (keyed) return `${name} #${hmac(key).slice(0, KEY_HMAC_LENGTH)}`;
    const keys = keysByName.get(name) ?? [];
    keysByName.set(name, keys);
    const number = keys.indexOf(key) + 1 || keys.push(key);
    return number === 1 ? name : `${name} #${number}`;
  };
}

export function hasSecretKey(value: Value, secrets: Redactor): boolean {
  return value.kind === "map" && keysOf(value).some(secrets.foundIn);
}

export function containsSecret(value: Value, secrets: Redactor): boolean {
  if (value.kind === "known") return typeof value.leaf !== "boolean" && secrets.foundIn(String(value.leaf));
  return hasSecretKey(value, secrets) || keysOf(value).some((key) => containsSecret(childOf(value, key), secrets));
}
