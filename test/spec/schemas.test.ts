import Ajv from "ajv/dist/2020.js";
import fc from "fast-check";
import { load } from "js-yaml";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import * as z from "zod";
import { clusterSchema } from "../../src/spec/cluster-schema.ts";
import { readClusters } from "../../src/spec/discover.ts";
import { isSpecFile } from "../../src/spec/paths.ts";
import { policySchema } from "../../src/spec/policy-schema.ts";
import { memoryTree } from "../support/memory-tree.ts";

const page = readFileSync(new URL("../../docs/spec.md", import.meta.url), "utf8");
const examples = [...page.matchAll(/```yaml\n# (\S+\.yaml)\n([^]*?)```/g)].map(([, file, text]) => [file, text]);
const forEditors = (schema) => new Ajv({ allowUnionTypes: true }).compile(z.toJSONSchema(schema, { io: "input" }));

test("the examples of docs/spec.md are valid", async () => {
  const files = {
    "terraform/eks/main.tf": "",
    "clusters/addons/a.yaml": "",
    "clusters/prod.tfvars": "",
    ...Object.fromEntries(examples),
  };
  const { clusters, findings } = await readClusters(memoryTree(files));
  expect(findings).toEqual([]);
  expect(clusters.length).toBeGreaterThan(0);
  expect(clusters).toHaveLength(examples.filter(([file]) => isSpecFile(file)).length);
  expect(examples).toHaveLength(page.split("```yaml").length - 1);
});

test("the schemas give JSON Schemas that validate files as an editor reads them", () => {
  const [spec, policy] = [forEditors(clusterSchema), forEditors(policySchema)];
  for (const [, text] of examples.filter(([file, text]) => isSpecFile(file) && !load(text).extends))
    expect([spec(load(text)), spec.errors]).toEqual([true, null]);
  expect(spec({ name: "a b", stages: [{ name: "s" }] })).toBe(false);
  expect(policy(load("labels: false\nrules: [{ clusters: prod*, approvals: 2, approvalMaxAge: 14d }]"))).toBe(true);
  expect(policy(load("rules: [{ aprovals: 2 }]"))).toBe(false);
});

test("for any value under any key, the result is a cluster or findings with a line and a fix", async () => {
  const keys = [
    ...[
      "name",
      "state",
      "after",
      "watch",
      "env",
      "kubeconfig",
      "output",
      "retry",
      "on",
      "maxTimeout",
      "stages",
      "assets",
    ],
    ...[
      "terraform",
      "dir",
      "vars",
      "varsFrom",
      "backendConfig",
      "helm",
      "chart",
      "manifests",
      "ready",
      "<<",
      "constructor",
    ],
  ];
  const { value, mapping } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(null, "", "a", "a.b", "..", "("),
      fc.array(tie("value"), { maxLength: 2 }),
      tie("mapping"),
    ),
    mapping: fc.dictionary(fc.constantFrom(...keys), tie("value"), { maxKeys: 4 }),
  }));
  const stage = fc.tuple(mapping, value).map(([more, terraform]) => ({ name: "s", terraform, ...more }));
  await fc.assert(
    fc.asyncProperty(mapping, stage, async (top, one) => {
      const text = JSON.stringify({ name: "a", stages: [one], ...top }, null, 1);
      const { clusters, findings } = await readClusters(memoryTree({ "a.slipway.yaml": text, "main.tf": "" }));
      expect(clusters).toHaveLength(findings.length > 0 ? 0 : 1);
      for (const { at, what, fix } of findings) {
        expect(at.line).toBeGreaterThan(0);
        expect(`${what} ${fix}`).not.toMatch(/undefined|\[object|must be \.|Correct it/);
      }
    }),
    { numRuns: 1000, seed: 1 },
  );
});
