import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runCli } from "../support/cli.ts";
import { localRepo } from "../support/git.ts";
import { writeFiles } from "../support/temp.ts";
import { startStateDir } from "../support/world.ts";

/** Each object notes its creation, and so does the check. Version 3 gives every instance an object that it lacked. */
const moduleThatLogsTo = (log) => `
variable "name" {}
variable "generation" {}
locals { disk = var.generation < 3 ? "" : terraform_data.disk[0].id }
resource "terraform_data" "disk" { count = var.generation < 3 ? 0 : 1 }
${Object.entries({
  seed: "var.generation",
  machine: "[terraform_data.seed.id, local.disk]",
  join: "terraform_data.machine.id",
})
  .map(
    ([name, trigger]) => `resource "terraform_data" "${name}" {
  triggers_replace = ${trigger}
  provisioner "local-exec" { command = "echo ${name} \${var.name} >> ${log}" }
}`,
  )
  .join("\n")}
`;

const inTurn = (...names) => names.flatMap((name) => [`seed ${name}`, `machine ${name}`, `join ${name}`, "ready"]);

test.each([
  { binary: "tofu", tool: "opentofu" },
  { binary: "terraform", tool: "terraform" },
])("$binary: three groups of one for_each module roll one at a time, in one apply", async ({ binary, tool }) => {
  const { dir, clusterFiles } = await startStateDir();
  const log = join(dir, "log");
  const files = (generation, pattern) => ({
    "prod/group/main.tf": moduleThatLogsTo(log),
    ...clusterFiles(
      {},
      {
        more: `module "workers" {
  source     = "./group"
  for_each   = toset(["a", "b", "c"])
  name       = each.key
  generation = ${generation}
}`,
        terraform: { binary, roles: { "node-group": [pattern] } },
        stage: { ready: [{ command: `echo ready >> ${log}` }] },
      },
    ),
  });
  const repo = await localRepo(files(1, "module.workers*"));
  const rollOut = async (generation, pattern) => {
    await writeFiles(repo, files(generation, pattern));
    rmSync(log, { force: true });
    const { code, stdout, stderr } = await runCli(repo, ["apply", "--yes"], { tools: [tool] });
    expect(code, stdout + stderr).toBe(0);
    return readFileSync(log, "utf8").trim().split("\n");
  };
  await rollOut(1, "module.workers*");

  expect(await rollOut(2, "module.workers*.machine")).toEqual(inTurn("a", "b", "c"));
  // While objects are still to be made, the check is first tried to see whether it can pass yet.
  expect(await rollOut(3, "module.workers*.join")).toEqual(["ready", ...inTurn("a", "b", "c")]);
});
