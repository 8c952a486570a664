import fc from "fast-check";
import { expect, test } from "vitest";
import { createSecrets } from "../../src/system/secrets.ts";

function secretsWith(...values) {
  const secrets = createSecrets();
  for (const value of values) secrets.add(value);
  return secrets;
}

test("a secret is found raw, in JSON, in a URL and in base64, whatever surrounds it", () => {
  const secret = fc.string({ minLength: 6, unit: "grapheme" }).map((text) => `s${text}t`);
  fc.assert(
    fc.property(secret, fc.string(), fc.string(), (value, before, after) => {
      const text = before + value + after;
      const bytes = Buffer.from(text);
      const secrets = secretsWith(value);
      for (const form of [
        text,
        JSON.stringify(text),
        encodeURIComponent(text),
        bytes.toString("base64"),
        bytes.toString("base64url"),
      ]) {
        expect(secrets.foundIn(form)).toBe(true);
        expect(secrets.foundIn(secrets.redact(form))).toBe(false);
      }
    }),
  );
});

test.each([
  {
    rule: "overlapping secrets leave no tail",
    values: ["abcdefgh", "efghijkl"],
    text: "<abcdefghijkl>",
    shown: "<***>",
  },
  {
    rule: "trivial values are not redacted",
    values: ["true", "1", "", "      "],
    text: "true 1       ",
    shown: "true 1       ",
  },
  { rule: "a short one counts as a whole word", values: ["prod"], text: "prod product", shown: "*** product" },
  { rule: "Go's escapes count", values: ["a<b>c&d"], text: "a\\u003cb\\u003ec\\u0026d", shown: "***" },
  {
    rule: "lines count, except those that every key has",
    values: ["-----BEGIN KEY-----\r\nMIIEvQIBADAN\r\n}\r\nkind: Config\r\n"],
    text: "kind: Config } -----BEGIN KEY----- MIIEvQIBADAN",
    shown: "kind: Config } -----BEGIN KEY----- ***",
  },
  { rule: "a padded line of base64 counts", values: ["first-line\nQUJDREVGRw="], text: "QUJDREVGRw=", shown: "***" },
])("$rule", ({ values, text, shown }) => {
  expect(secretsWith(...values).redact(text)).toBe(shown);
});

test("the runner is told of each line once", () => {
  const told = [];
  const secrets = createSecrets({ onAdd: (value) => told.push(value) });
  for (const value of ["one-line", "one-line", "true", "first line\n{\nlast line"]) secrets.add(value);
  expect(told).toEqual(["one-line", "first line", "last line"]);
});

test("HMACs agree under one hash key, and under no other", () => {
  const hmac = (hashKey, data = { a: 1, b: 2 }) => createSecrets({ hashKey }).hmac(data);
  expect(hmac("k")).toBe(hmac("k", { b: 2, a: 1 }));
  expect(new Set([hmac("k"), hmac("l"), hmac(), hmac(), hmac("")]).size).toBe(5);
  expect([createSecrets({ hashKey: "k" }).keyed, createSecrets({ hashKey: "" }).keyed]).toEqual([true, false]);
});
