import { expect, test } from "vitest";
import { findMovedPins } from "../../src/gate/coverage/pins.ts";
import { recordFetchedModules, recordStage } from "../../src/state/stages.ts";

const stage = { name: "infra", state: "present", engine: { kind: "script" } };
const planAt = (commit) => ({ name: "infra", kind: "planned", pins: { tofu: "1.11.5", "module-source/m": commit } });
const movedTo = (commit, { pins }) =>
  findMovedPins("infra", planAt(commit).pins, [{ plan: { stages: [planAt("approved")] } }], pins.infra);

test("a module's commit counts as applied only after an apply, and not after an empty plan that nobody checked", () => {
  const afterEmptyPlan = recordStage({ pins: {} }, stage, planAt("later"));
  expect(movedTo("later", afterEmptyPlan)).toHaveLength(1);

  const afterApply = recordFetchedModules(afterEmptyPlan, stage, planAt("later").pins);
  expect(afterApply.pins.infra).toEqual(planAt("later").pins);
  const afterAnother = recordStage(afterApply, stage, planAt("latest"));
  expect([movedTo("later", afterAnother).length, movedTo("latest", afterAnother).length]).toEqual([0, 1]);
});
