import { readFileSync } from "node:fs";
import { join } from "node:path";
import { load } from "js-yaml";
import { expect, test } from "vitest";
import { INPUTS, OUTPUTS } from "../../src/action/inputs.ts";
import { readClusters } from "../../src/spec/discover.ts";
import { fencedIn, PROJECT } from "../support/example.ts";
import { memoryTree } from "../support/memory-tree.ts";

const [, spec] = fencedIn("README.md", "yaml");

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
  expect(action.runs).toEqual({
    using: "node24",
    main: "dist/action.js",
    post: "dist/post.js",
    "post-if": "always() && env.SLIPWAY_POST_STEP != 'skip'",
  });
});
