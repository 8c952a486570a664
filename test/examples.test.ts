import { readdirSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, expect, test } from "vitest";
import { readClusters } from "../src/spec/discover.ts";
import { cleanEnv, startChild } from "./support/child.ts";
import { exampleFiles, PROJECT } from "./support/example.ts";
import { memoryTree } from "./support/memory-tree.ts";
import { tempDir, writeFiles } from "./support/temp.ts";

const EXAMPLES = join(PROJECT, "examples");
const isSpec = (path) => /\.slipway\.ya?ml$/.test(path);
const withSpecs = readdirSync(EXAMPLES).filter(
  (name) => !name.includes(".") && Object.keys(exampleFiles(name)).some(isSpec),
);

test.each(withSpecs)("the specs of examples/%s are valid", async (name) => {
  const files = exampleFiles(name);
  const { findings, clusters } = await readClusters(memoryTree(files));
  expect(findings).toEqual([]);
  expect(clusters.map(({ file }) => file).sort()).toEqual(Object.keys(files).filter(isSpec).sort());
});

test("the examples' Terraform parses, and is formatted", async () => {
  const run = startChild("tofu", ["fmt", "-check", "-recursive"], { cwd: EXAMPLES, env: cleanEnv() });
  expect(await run.exited).toMatchObject({ code: 0, stdout: "" });
});

describe("the plan of examples/kops-cli, with stubs for kops and aws", () => {
  const SAME = "No changes need to be applied";
  const ROLLED = "No rolling-update required.";
  const KOPS = `#!/bin/sh
echo "$*" >> "$CALLS"; echo "I1225 09:00:00 a log line" >&2
case $1 in update) [ "$UPDATE" != fail ] && echo "$UPDATE" ;; rolling-update) echo "$ROLL" ;; esac
`;
  const AWS = '#!/bin/sh\nfor last; do :; done\n[ -z "$STORED" ] || touch "$last/config"\n';

  test.each([
    [{ UPDATE: SAME, ROLL: ROLLED }, 0, ""],
    [{ UPDATE: "Will modify resources:" }, 2, "Will modify resources:"],
    [{ UPDATE: SAME, ROLL: "apps NeedsUpdate" }, 2, "apps NeedsUpdate"],
    [{ UPDATE: "fail" }, 1, "a log line"],
    [{ SLIPWAY_STATE: "absent", STORED: "yes" }, 2, "Delete the cluster"],
    [{ SLIPWAY_STATE: "absent" }, 0, ""],
  ])("with %j exits with %i, and writes only to its copy of the store", async (given, code, said) => {
    const bin = await tempDir();
    await writeFiles(bin, { kops: KOPS, aws: AWS, calls: "" });
    const env = {
      PATH: bin + delimiter + process.env.PATH,
      CALLS: join(bin, "calls"),
      KOPS_CLUSTER_NAME: "c",
      ...given,
    };
    const exit = await startChild("./plan.sh", [], { cwd: join(EXAMPLES, "kops-cli"), env }).exited;

    expect(exit.code).toBe(code);
    expect(exit.stdout + exit.stderr).toMatch(new RegExp(said ? `^.*${said}.*\n$` : "^$"));
    expect(readFileSync(env.CALLS, "utf8")).not.toMatch(/--yes|^replace(?!.* --state file:)/m);
  });
});
