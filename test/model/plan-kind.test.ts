import { expect, test } from "vitest";
import { kindOfPlan } from "../../src/model/plan-kind.ts";

const planned = (...changes) => ({ name: "infra", kind: "planned", changes, outputs: [] });
const change = (action, type = "thing") => ({ address: "a", type, action });

test.each([
  [[planned(), planned()], "empty"],
  [[planned(), planned(change("import"), change("move"))], "no-destroy"],
  [[planned({ ...change("update"), volatile: "own" })], "no-destroy"],
  [[planned({ ...change("replace"), volatile: "caused" })], undefined],
  [[planned(change("forget"))], undefined],
  [[planned(change("invoke"))], undefined],
  [[planned(change("unrecognised"))], undefined],
  [[planned(change("update", "script"))], undefined],
  [[planned(), { kind: "deferred", preview: [] }], undefined],
  [[planned(), { kind: "failed" }], undefined],
  [[], undefined],
])("the stages %j are %s", (stages, kind) => {
  expect(kindOfPlan({ plan: { stages }, edits: {} })).toBe(kind);
});
