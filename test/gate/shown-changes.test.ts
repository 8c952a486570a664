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

test.each([
  { shown: ["a", "b"], left: ["a", "b"] },
  { shown: ["a"], left: ["a"] },
  { shown: ["b", "c"], left: ["b"] },
])("of a script's approved lines a and b, $shown on show leaves $left", ({ shown, left }) => {
  const planWith = (lines) => {
    const after = { kind: "list", items: lines.map((leaf) => ({ kind: "known", leaf })) };
    const attributes = [{ path: ["output"], before: { kind: "absent" }, after }];
    return planOf({ kind: "planned", changes: [{ address: "script", type: "script", action: "update", attributes }] });
  };
  const thread = {
    shown: [{ revision: "r", at: 10 }],
    revisions: [{ id: "r", plans: ["p"] }],
    plans: { p: { plan: planWith(shown) } },
    approvals: [],
  };
  expect(withoutUnshown({ source: "1", seq: 0, plan: planWith(["a", "b"]) }, thread, 20).plan).toEqual(planWith(left));
});

test.each([
  { record: "names the plan", shown: [{ revision: "r", at: 10 }], left: 1 },
  { record: "has dropped that plan", shown: [{ revision: "gone", at: 10 }], left: 0 },
  { record: "has dropped that time", shown: Array(20).fill({ revision: "r", at: 30 }), left: 0 },
])("where the record of what was shown at the merge $record, $left change is left", ({ shown, left }) => {
  const plan = planOf({ kind: "planned", changes: [{ address: "thing.a", action: "create" }] });
  const thread = { shown, revisions: [{ id: "r", plans: ["p"] }], plans: { p: { plan } }, approvals: [] };
  const { stages } = withoutUnshown({ source: "1", seq: 0, plan }, thread, 20).plan;
  expect(stages.flatMap(({ changes }) => changes)).toHaveLength(left);
});

test("an update keeps an approved list that was shown with other items, but not such a single value", () => {
  const planWith = (leaf) => {
    const known = { kind: "known", leaf };
    const attributes = [
      { path: ["size"], before: { kind: "absent" }, after: known },
      { path: ["zones"], before: { kind: "absent" }, after: { kind: "list", items: [known] } },
    ];
    return planOf({ kind: "planned", changes: [{ address: "thing.a", type: "thing", action: "update", attributes }] });
  };
  const thread = {
    shown: [{ revision: "r", at: 10 }],
    revisions: [{ id: "r", plans: ["p"] }],
    plans: { p: { plan: planWith("b") } },
    approvals: [],
  };
  const { stages } = withoutUnshown({ source: "1", seq: 0, plan: planWith("a") }, thread, 20).plan;
  expect(stages[0].changes[0].attributes.map(({ path }) => path)).toEqual([["zones"]]);
});
