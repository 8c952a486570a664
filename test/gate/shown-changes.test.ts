import { expect, test } from "vitest";
import { withoutUnshown } from "../../src/gate/shown-changes.ts";

const planOf = (stage) => ({ cluster: "prod", stages: [{ name: "apps", ...stage }] });

test("a stage that was shown as deferred at the merge keeps only its approved creations", () => {
  const changes = ["create", "update", "replace", "delete"].map((action) => ({ address: `thing.${action}`, action }));
  const approved = { source: "1", seq: 0, plan: planOf({ kind: "planned", changes }) };
  const thread = {
    shown: [{ revision: "r", at: 10 }],
    revisions: [{ id: "r", plans: ["p"] }],
    plans: { p: { plan: planOf({ kind: "deferred" }) } },
    approvals: [],
  };
  expect(withoutUnshown(approved, thread, 20).plan).toEqual(planOf({ kind: "planned", changes: [changes[0]] }));
});
