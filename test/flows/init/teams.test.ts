import { readFileSync } from "node:fs";
import { load } from "js-yaml";
import { expect, test } from "vitest";
import { findTeams, withAppInputs } from "../../../src/flows/init/teams.ts";
import { memoryTree } from "../../support/memory-tree.ts";

test.each([
  [{ CODEOWNERS: "* @alice\n" }, []],
  [{ ".github/CODEOWNERS": "* @alice\n/prod/ @Acme/SRE\n# @acme/old\n" }, ["@acme/sre"]],
  [{ ".github/slipway.yaml": 'rules: [{ approvers: [bob, "@acme/ops"] }]' }, ["@acme/ops"]],
])("the teams of %j", async (files, teams) => {
  expect(await findTeams(memoryTree(files))).toEqual(teams);
});

test.each([
  ["slipway.yml", ["slipway"]],
  ["fleet.yml", ["route", "wave-1", "wave-2", "wave-3", "report"]],
])("in %s the App goes to %j", (name, expected) => {
  const shipped = readFileSync(new URL(`../../../examples/workflows/${name}`, import.meta.url), "utf8");
  const hasApp = ([, job]) => job.steps.some((step) => step.with?.["app-id"] && step.with["app-private-key"]);
  const jobs = Object.entries(load(withAppInputs(shipped)).jobs);
  expect(jobs.filter(hasApp).map(([job]) => job)).toEqual(expected);
});
