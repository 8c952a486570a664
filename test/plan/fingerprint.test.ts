import { expect, test } from "vitest";
import { ABSENT, valueOf } from "../../src/model/value.ts";
import { fingerprintPlan } from "../../src/plan/fingerprint.ts";
import { redactPlan } from "../../src/plan/redact.ts";
import { createSecrets } from "../../src/system/secrets.ts";
import { changeFrom, approvedPlanOf, fingerprintAll, Secret, stageOf } from "../support/changes.ts";

const printOf = (value, hashKey?) =>
  fingerprintAll([{ action: "create", after: { value } }], { hashKey })[0].attributes[0].after;

test.each([
  ["JSON in another format", '{"a":1,"b":[2]}', ' { "b": [ 2 ], "a": 1 }\n', true],
  ["JSON with another order in a list", "[1,2]", "[2,1]", false],
  ["JSON whose numbers a double cannot tell apart", '{"a":9007199254740992}', '{"a":9007199254740993}', false],
  ["JSON whose numbers a double cannot hold", '{"a":1e999}', '{"a":null}', false],
  ["text that only starts like JSON", "{a", "{ a", false],
  ["a number and its text", 1, "1", false],
  ["large integers", 2n ** 60n, 2n ** 60n + 1n, false],
])("%s: %s and %s have one fingerprint: %s", (_, a, b, same) => {
  expect(printOf(a).leaf === printOf(b).leaf).toBe(same);
});

test("with no hash key, nothing of a secret is kept", () => {
  expect(printOf(new Secret("hunter22"))).toEqual({ kind: "secret" });
});

test("with one, a value and the same value found to be secret have one digest, which depends on the key", () => {
  expect(printOf(new Secret("hunter22"), "k").hmac).toBe(printOf("hunter22", "k").leaf);
  expect(printOf("hunter22", "k").leaf).not.toBe(printOf("hunter22", "other").leaf);
});

const leak = "the password is hunter22";
const change = changeFrom({ action: "create", address: 'user["hunter22"]', after: { text: leak, size: "roomy" } });
const { plan } = approvedPlanOf([
  stageOf([change], {
    drift: [change],
    outputs: [{ path: ["motd"], before: ABSENT, after: valueOf(leak), forces: false }],
    hooks: [leak],
    notes: [leak],
    addresses: ["thing.unchanged"],
    versions: [{ address: "thing.unchanged", type: "thing", live: "1.31" }],
  }),
  { kind: "deferred", name: "apps", waitsFor: [], preview: [change], pins: {} },
  { kind: "failed", name: "dns", diagnostics: [{ summary: leak, detail: leak, address: change.address }] },
]);

test("a secret that is found late is taken out of every part of the plan", () => {
  const secrets = createSecrets();
  secrets.add("hunter22");
  const finding = { what: leak, fix: "None." };
  const shown = JSON.stringify(redactPlan({ ...plan, objections: [finding], warnings: [finding] }, secrets));
  expect(shown).not.toContain("hunter22");
  expect(shown).toContain("roomy");
});

test("a fingerprint keeps names, but no value, and nothing of what does not change", () => {
  const stored = JSON.stringify(fingerprintPlan(plan, { stages: [] }, createSecrets()));
  for (const gone of ["roomy", "thing.unchanged", "1.31"]) expect(stored).not.toContain(gone);
  for (const kept of ["size", "motd"]) expect(stored).toContain(kept);
});
