import { expect, test } from "vitest";
import { findKeyMismatch, keyCheckOf } from "../../src/model/hash-key.ts";
import { newPlanRecord } from "../../src/state/revisions.ts";
import { createSecrets } from "../../src/system/secrets.ts";

const check = (hashKey?: string) => keyCheckOf(createSecrets({ hashKey }));

/** With no `keyCheck`, as the first release stored it. */
function planOf(after) {
  const attributes = [{ path: ["input"], before: { kind: "absent" }, after: { kind: "list", items: [after] } }];
  return { cluster: "prod", stages: [{ kind: "planned", changes: [{ attributes }] }] };
}

test.each([
  [{ kind: "secret" }, "key", "added"],
  [{ kind: "secret" }, undefined, undefined],
  [{ kind: "secret", hmac: "x" }, undefined, "missing"],
  [{ kind: "secret", hmac: "x" }, "key", undefined],
  [{ kind: "known", leaf: "x" }, "key", undefined],
  [{ kind: "known", leaf: "x" }, undefined, undefined],
])("a plan with no check value that holds %j, applied with the key %s", (after, hashKey, mismatch) => {
  expect(findKeyMismatch(planOf(after), check(hashKey))).toBe(mismatch);
});

test("the check value leaves a plan's ID as it was", () => {
  const plan = planOf({ kind: "secret" });
  const idOf = (plan) => newPlanRecord({ plan, inputs: "i", seq: 0, edits: { token: "t" } }).id;
  expect(idOf({ ...plan, keyCheck: check() })).toBe(idOf(plan));
});
