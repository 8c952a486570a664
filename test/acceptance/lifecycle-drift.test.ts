import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { startModel } from "../support/model-cluster.ts";
import { tombstones } from "../support/tombstones.ts";

// Each scenario is many runs of the action.
vi.setConfig({ testTimeout: 900_000 });

const textOf = (github, { number, title, body }) => [title, body, ...github.botComments(number)].join("\n");

test("a VM that reads back in state DONE is reported in one issue, and recreated once after /approve", async () => {
  const cloud = await tombstones();
  const world = await startModel({ env: cloud.env });
  const { github } = world;
  await world.ship(world.clusterFiles({ vm: "worker", other: "1" }));
  const { vm, other } = world.state();
  expect((await world.run(github.schedule())).code).toBe(0);
  expect(github.issues()).toEqual([]);

  cloud.terminate(vm.id);
  await world.run(github.schedule());
  await world.run(github.schedule());
  expect(github.issues()).toMatchObject([{ open: true, title: expect.stringContaining("prod") }]);
  const [issue] = github.issues();
  expect(textOf(github, issue)).toMatch(/terraform_data\.vm.*DONE/);
  expect(world.state().vm.id).toBe(vm.id);

  const { outputs, log } = await world.say(issue.number, "bob", "/approve");
  expect(outputs.result, log).toBe("applied");
  const repaired = world.state();
  expect(repaired.vm.id).not.toBe(vm.id);
  expect(repaired.other.id).toBe(other.id);
  expect(github.issues()).toMatchObject([{ open: false }]);

  // The same death again is new drift, which the old approval does not cover.
  cloud.terminate(repaired.vm.id);
  await world.run(github.schedule());
  expect(world.state().vm.id).toBe(repaired.vm.id);
  expect(github.issues().filter(({ open }) => open)).toHaveLength(1);
});

test("a drift plan that fails is reported as failed and stops no other; drift that goes away closes its issue", async () => {
  const world = await startModel();
  const { github } = world;
  const outside = (name) => join(world.dir, `${name}.json`);
  const files = (name) => world.clusterFiles({ a: { body: `input = jsondecode(file("${outside(name)}"))` } }, { name });
  for (const name of ["broken", "drifted"]) writeFileSync(outside(name), "1");
  await world.ship({ ...files("broken"), ...files("drifted") });
  const issueOf = (name) => github.issues().find(({ title }) => title.includes(name));

  writeFileSync(outside("broken"), "{");
  writeFileSync(outside("drifted"), "2");
  const { code, outputs, log, summary } = await world.run(github.schedule());
  expect({ code, result: outputs.result }, log).toEqual({ code: 1, result: "failed" });
  expect(summary).toMatch(/broken.*failed[^]*jsondecode/i);
  expect(textOf(github, issueOf("drifted"))).toContain("terraform_data.a");

  for (const name of ["broken", "drifted"]) writeFileSync(outside(name), "1");
  expect((await world.run(github.schedule())).code).toBe(0);
  expect(github.issues()).toMatchObject([{ open: false }]);
});

test("/plan --replace replaces a healthy object once", async () => {
  const world = await startModel();
  const { github } = world;
  await world.ship(world.clusterFiles({ a: "1", b: "1" }));
  const before = world.state();

  const number = await world.open(world.clusterFiles({ a: "1", b: "2" }));
  await world.say(number, "alice", "/plan --replace terraform_data.a");
  await world.say(number, "bob", "/approve");
  expect((await world.run(github.merge(number))).outputs.result).toBe("applied");
  expect(world.state().a.id).not.toBe(before.a.id);

  const state = readFileSync(world.stateFile(), "utf8");
  await world.say(number, "bob", "/apply");
  expect(readFileSync(world.stateFile(), "utf8")).toBe(state);
});
