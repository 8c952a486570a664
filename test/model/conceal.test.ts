import { expect, test } from "vitest";
import { conceal, concealChange } from "../../src/model/conceal.ts";
import { ABSENT, UNKNOWN, valueOf } from "../../src/model/value.ts";
import { createSecrets } from "../../src/system/redact.ts";

const secrets = createSecrets();
secrets.add("hunter2!");
secrets.add("12345678");
const sealed = (data) => ({ kind: "secret", hmac: secrets.seal(data) });

test("only the leaves that contain a secret are sealed", () => {
  const items = [valueOf("plain"), sealed("a hunter2! b"), sealed(12345678)];
  expect(conceal(valueOf(["plain", "a hunter2! b", 12345678]), secrets)).toEqual({ kind: "list", items });
  expect(conceal(UNKNOWN, secrets)).toEqual(UNKNOWN);
});

test("a map with a secret in a key is sealed whole", () => {
  expect(conceal(valueOf({ "hunter2!": [1] }), secrets)).toEqual(sealed({ "hunter2!": [1] }));
});

test("a change loses its secrets from paths and from the imported ID", () => {
  const attributes = [{ path: ["users", "hunter2!"], before: ABSENT, after: valueOf("x"), forces: false }];
  expect(
    concealChange({ address: "a", type: "t", action: "update", importing: "db/hunter2!", attributes }, secrets),
  ).toMatchObject({
    importing: "db/***",
    attributes: [{ path: ["users", "***"], before: ABSENT, after: sealed("x") }],
  });
});
