import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runCli } from "../support/cli.ts";
import { localRepo } from "../support/git.ts";
import { startStateDir } from "../support/world.ts";

test("the CLI applies a target from a plan file, past a resource that cannot be planned", async () => {
  const { dir, clusterFiles, inputs } = await startStateDir();
  const resources = {
    base: "1",
    a: { body: "input = terraform_data.base.input" },
    b: { body: "input = file(var.file)" },
  };
  // A literal path would fail validation, which no target gets past.
  const repo = await localRepo(clusterFiles(resources, { more: 'variable "file" {\n  default = "gone"\n}\n' }));
  const slipway = (...args) => runCli(repo, args, { tools: ["opentofu"] });
  const file = join(dir, "plan.json");

  const unmatched = await slipway("apply", "prod", "--yes", "--target", "terraform_data.nope");
  expect(unmatched.code).toBe(1);
  expect(unmatched.stdout).toContain("--target terraform_data.nope matches nothing in prod");

  const planned = await slipway("plan", "prod", "--target", "terraform_data.a", "--out", file);
  expect(planned.stdout).toContain("Partial plan: only terraform_data.a in stage infra");
  // The first release refuses any version above 1.
  expect(JSON.parse(readFileSync(file, "utf8")).slipwayPlan).toBe(2);

  const applied = await slipway("apply", "--plan", file);
  expect(applied).toMatchObject({ code: 0, stdout: expect.stringContaining("prod: partly applied") });
  expect(inputs()).toEqual({ base: "1", a: "1" });
  expect((await slipway("status")).stdout).toContain("It is partly applied.");
});
