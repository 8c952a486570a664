import { readFileSync } from "node:fs";
import { join } from "node:path";
import { load } from "js-yaml";
import { expect, test } from "vitest";
import { INPUTS, OUTPUTS } from "../../src/action/inputs.ts";
import { readClusters } from "../../src/spec/discover.ts";
import { runWorkflow } from "../support/act.ts";
import { fencedIn, PROJECT } from "../support/example.ts";
import { memoryTree } from "../support/memory-tree.ts";
import { startWorld } from "../support/world.ts";

const [workflow, spec] = fencedIn("README.md", "yaml");

test("the README's workflow, run by act on Node 24, takes a pull request from plan to assets", async () => {
  const world = await startWorld();
  const { github } = world;
  const act = async (event) => {
    const { code, log } = await runWorkflow(github, event, workflow);
    expect(code, log).toBe(0);
    return log;
  };
  const opened = github.openPull(world.clusterFiles({ a: "1" }, { spec: { setup: "node --version" } }));
  expect(await act(opened)).toMatch(/\[prod\] v24\./);
  await act(github.comment(opened.number, "bob", "/approve"));
  expect(github.gate(opened.number).state).toBe("success");
  await act(github.merge(opened.number));

  expect(world.inputs()).toEqual({ a: "1" });
  expect(github.paths()).toContainEqual(expect.stringMatching(/outputs\.json$/));
});

test("the README's spec is valid", async () => {
  const { clusters, findings } = await readClusters(
    memoryTree({ "prod.slipway.yaml": spec, "terraform/eks/main.tf": "" }),
  );
  expect({ names: clusters.map(({ name }) => name), findings }).toEqual({ names: ["prod"], findings: [] });
});

test("action.yml declares what the code reads and sets", () => {
  const action = load(readFileSync(join(PROJECT, "action.yml"), "utf8"));
  expect(Object.keys(action.inputs)).toEqual([...INPUTS]);
  expect(Object.keys(action.outputs)).toEqual([...OUTPUTS]);
  expect(action.runs).toEqual({ using: "node24", main: "dist/action.js", post: "dist/post.js" });
});
