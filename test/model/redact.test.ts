import { expect, test } from "vitest";
import { redactValue } from "../../src/model/redact.ts";
import { ABSENT, UNKNOWN, valueOf } from "../../src/model/value.ts";
import { redactChange } from "../../src/plan/redact.ts";
import { createSecrets } from "../../src/system/secrets.ts";

const secrets = createSecrets();
secrets.add("hunter2!");
secrets.add("12345678");
const hidden = (data, around) => ({ kind: "secret", hmac: secrets.hmac(data), around, hidden: expect.any(Array) });

test("only the secrets in a leaf are hidden", () => {
  const items = [valueOf("plain"), hidden("a hunter2! b", ["a ", " b"]), hidden(12345678, ["", ""])];
  expect(redactValue(valueOf(["plain", "a hunter2! b", 12345678]), secrets)).toEqual({ kind: "list", items });
  expect(redactValue(UNKNOWN, secrets)).toEqual(UNKNOWN);
});

test("keys lose their secrets, and stay apart", () => {
  expect(redactValue(valueOf({ "a-hunter2!": [1], "a-12345678": 2 }), secrets)).toEqual(
    valueOf({ "a-***": [1], "a-*** #2": 2 }),
  );
});

test("a change loses its secrets from paths and from the imported ID", () => {
  const attributes = [{ path: ["users", "hunter2!"], before: ABSENT, after: valueOf("x"), forces: false }];
  const change = { address: "a", type: "t", action: "update", importing: "db/hunter2!", attributes };
  expect(redactChange(change, secrets)).toMatchObject({
    importing: "db/***",
    attributes: [{ path: ["users", "***"], before: ABSENT, after: valueOf("x") }],
  });
  expect(JSON.stringify(redactChange(change, secrets))).not.toContain("hunter2");
});
