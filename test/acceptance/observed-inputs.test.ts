import { expect, test } from "vitest";
import { runCli } from "../support/cli.ts";
import { git } from "../support/git.ts";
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
