import { expect, test } from "vitest";
import { redactValue, redactChangeValues } from "../../src/model/redact.ts";
import { ABSENT, UNKNOWN, valueOf } from "../../src/model/value.ts";
import { createSecrets } from "../../src/system/secrets.ts";

const secrets = createSecrets();
secrets.add("hunter2!");
secrets.add("12345678");
const sealed = (data) => ({ kind: "secret", hmac: secrets.hmac(data) });

test("only the leaves that contain a secret are sealed", () => {
  const items = [valueOf("plain"), sealed("a hunter2! b"), sealed(12345678)];
  expect(redactValue(valueOf(["plain", "a hunter2! b", 12345678]), secrets)).toEqual({ kind: "list", items });
  expect(redactValue(UNKNOWN, secrets)).toEqual(UNKNOWN);
});

test("a map with a secret in a key is sealed whole", () => {
  expect(redactValue(valueOf({ "hunter2!": [1] }), secrets)).toEqual(sealed({ "hunter2!": [1] }));
});

test("a change loses its secrets from paths and from the imported ID", () => {
  const attributes = [{ path: ["users", "hunter2!"], before: ABSENT, after: valueOf("x"), forces: false }];
  expect(
    redactChangeValues({ address: "a", type: "t", action: "update", importing: "db/hunter2!", attributes }, secrets),
  ).toMatchObject({
    importing: "db/***",
    attributes: [{ path: ["users", "***"], before: ABSENT, after: sealed("x") }],
  });
});
