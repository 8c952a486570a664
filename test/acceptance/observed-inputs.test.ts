import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readInputs } from "../../src/inputs/read-inputs.ts";
import { FIRST_INPUT_RULES } from "../../src/model/inputs.ts";
import { runCli } from "../support/cli.ts";
import { git, localRepo } from "../support/git.ts";
import { memoryTree } from "../support/memory-tree.ts";
import { tempDir } from "../support/temp.ts";
import { startWorld } from "../support/world.ts";

test("files that no text names become inputs once OpenTofu or a provisioner has read them", async () => {
  const world = await startWorld({ files: { "data/size": "1", "data/hook": "true\n", "data/unread": "" } });
  const { github } = world;
  const hidden = (path) => `base64decode("${btoa(path)}")`;
  const body = `input = file(${hidden("../data/size")})\n  provisioner "local-exec" { command = ${hidden("sh ../data/hook")} }`;
  const { number } = await world.ship(world.clusterFiles({ a: { body } }));
  expect(world.planComment(number)).toContain("New input of prod: `data/size`");
  expect(world.lastComment(number)).toContain("New input of prod: `data/hook`");
  expect(world.record().observed).toEqual({ plan: ["data/size"], apply: ["data/hook"] });

  const edit = await world.open({ "data/hook": "echo unreviewed\n" });
  expect(github.gate(edit).state).toBe("pending");

  const clone = await tempDir();
  git(clone, ["clone", github.dir, "."]);
  const { stdout } = await runCli(clone, ["inputs", "prod", "--json"]);
  expect(JSON.parse(stdout).inputs).toEqual([
    { path: "data/hook", reason: "read by an apply" },
    { path: "data/size", reason: "read by a plan" },
    { path: "prod/cluster.slipway.yaml", reason: "the spec" },
    { path: "prod/main.tf", reason: "in the Terraform folder prod" },
  ]);
});

test("a plan file is checked by the rules that made it", async () => {
  const files = {
    "prod.slipway.yaml": 'name: prod\nstages: [{ name: s, script: { plan: "true", apply: "true" } }]',
    Makefile: "",
  };
  const [dir, file] = [await localRepo(files), join(await tempDir(), "plan.json")];
  const cli = async (...args) => (await runCli(dir, args, { tools: [] })).code;
  expect(await cli("plan", "--out", file)).toBe(0);
  writeFileSync(join(dir, "Makefile"), "sync:\n");
  expect(await cli("apply", "--plan", file)).toBe(3);

  writeFileSync(join(dir, "Makefile"), "");
  const saved = JSON.parse(readFileSync(file, "utf8"));
  const { digest } = await readInputs(memoryTree(files), "prod", { rules: FIRST_INPUT_RULES });
  writeFileSync(file, JSON.stringify({ ...saved, plans: [{ ...saved.plans[0], inputs: digest, basis: undefined }] }));
  expect(await cli("apply", "--plan", file)).toBe(0);
});
