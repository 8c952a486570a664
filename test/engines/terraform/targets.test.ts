import { expect, test } from "vitest";
import { findOwnInstances } from "../../../src/engines/terraform/targets.ts";

test.each([
  {
    rule: "what is in the root is shared",
    only: ['ng.x["a"]'],
    planned: ['template.x["a"]', 'template.x["b"]'],
    added: [],
  },
  {
    rule: "a sibling's object is kept out by its counterpart, changed or not",
    only: ['module.w["a"].vm.x'],
    planned: ['module.w["b"].module.data.seed.x[0]', "vpc.x"],
    added: ['module.w["a"].module.data.seed.x[0]'],
  },
  {
    rule: "the target's own instances stay in",
    only: ["module.w[0].vm.x"],
    planned: ['module.w[0].disk.x["p"]', 'module.w[1].disk.x["q"]'],
    added: ['module.w[0].disk.x["p"]', 'module.w[0].disk.x["q"]'],
  },
  {
    rule: "at any depth, with any key",
    only: ['module.c["x.y"].module.w["a]"].vm.x'],
    planned: ['module.c["z"].module.w["b"].seed.x'],
    added: ['module.c["x.y"].module.w["a]"].seed.x'],
  },
  {
    rule: "a target in the root claims no instance",
    only: ["vm.x", 'module.w["a"].vm.x'],
    planned: ['module.w["b"].seed.x', 'module.other["b"].seed.x'],
    added: ['module.w["a"].seed.x'],
  },
])("$rule", ({ only, planned, added }) => {
  expect(findOwnInstances(only, planned)).toEqual(added);
});
