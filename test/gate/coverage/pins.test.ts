import { expect, test } from "vitest";
import { carryOverPins, mergePins, findMovedPins, pinsOf } from "../../../src/gate/coverage/pins.ts";
import { approvedPlanOf, stageOf } from "../../support/changes.ts";

const AWS = "provider aws";
const approving = (...versions) =>
  versions.map((version) => approvedPlanOf([stageOf([], { pins: { [AWS]: version } })]));

test.each([
  { rule: "the approved version stays", approved: ["5.1"], now: "5.1", moved: false },
  { rule: "another version has moved", approved: ["5.1"], now: "5.2", moved: true },
  { rule: "any approval's version will do", approved: ["5.1", "5.2"], now: "5.1", moved: false },
  { rule: "so will the one that was last applied", approved: ["5.1"], applied: "5.2", now: "5.2", moved: false },
  { rule: "a third has moved", approved: ["5.0", "5.1"], applied: "5.2", now: "5.3", moved: true },
  { rule: "what no approval pins is free", approved: [], applied: "5.1", now: "5.2", moved: false },
])("$rule", ({ approved, applied, now, moved }) => {
  const found = findMovedPins(
    "infra",
    { [AWS]: now },
    approving(...approved),
    applied ? { [AWS]: applied } : undefined,
  );
  expect(found).toEqual(moved ? [{ name: AWS, approved: approved.at(-1), now }] : []);
});

test("one stage's pins say nothing of another's", () => {
  expect(findMovedPins("apps", { [AWS]: "5.2" }, approving("5.1"))).toEqual([]);
});

test("a deferred stage has pins, and a failed one has none", () => {
  const { plan } = approvedPlanOf([
    { kind: "failed", name: "infra", diagnostics: [] },
    { kind: "deferred", name: "apps", waitsFor: [], preview: [], pins: { "chart web": "1.0.0" } },
  ]);
  expect(pinsOf(plan)).toEqual({ apps: { "chart web": "1.0.0" } });
});

test("later layers win, pin by pin", () => {
  const layers = [{ infra: { tofu: "1", [AWS]: "5.1" }, apps: { helm: "3" } }, { infra: { [AWS]: "5.2" } }];
  expect(mergePins(...layers)).toEqual({ infra: { tofu: "1", [AWS]: "5.2" }, apps: { helm: "3" } });
});

test("the engine's own version is not carried over to a new plan", () => {
  expect(carryOverPins({ infra: { tofu: "1", [AWS]: "5.1" } })).toEqual({ infra: { [AWS]: "5.1" } });
});

test("a switch between the two engines is a moved pin", () => {
  const plan = { stages: [{ kind: "planned", name: "infra", pins: { tofu: "1.11.5" } }] };
  expect(findMovedPins("infra", { terraform: "1.11.5" }, [{ plan }])).toEqual([
    { name: "terraform", approved: "tofu 1.11.5", now: "1.11.5" },
  ]);
});
