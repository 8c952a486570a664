// No OpenNebula runs here. The real engine does all the work on `terraform_data`, and a wrapper on PATH rewrites its
// `show -json`, so that `terraform_data.vm` reads back as an OpenNebula VM, with the `state` that its provider publishes.
import { appendFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { tempDir, writeFiles } from "./temp.ts";
import { toolEnv, toolPath } from "./tools.ts";

const REWRITE = `
const { readFileSync } = require("node:fs");
const dead = readFileSync(__dirname + "/dead", "utf8").split("\\n");
const plan = JSON.parse(readFileSync(0, "utf8"));
for (const entry of plan.resource_changes ?? []) {
  if (entry.address !== "terraform_data.vm") continue;
  entry.type = "opennebula_virtual_machine";
  for (const side of [entry.change.before, entry.change.after]) if (side?.id) side.state = dead.includes(side.id) ? 6 : 3;
}
console.log(JSON.stringify(plan));
`;

export async function tombstones(binary = "tofu") {
  const dir = await tempDir();
  const group = binary === "tofu" ? "opentofu" : "terraform";
  const real = toolPath(group, binary);
  await writeFiles(dir, {
    dead: "",
    "rewrite.cjs": REWRITE,
    [binary]: `#!/bin/sh\n[ "$1" = show ] || exec "${real}" "$@"\n"${real}" "$@" | "${process.execPath}" "${dir}/rewrite.cjs"\n`,
  });
  return {
    env: { PATH: dir + delimiter + toolEnv(group).PATH },
    /** From now on, the VM with this ID reads back in the state DONE. */
    terminate: (id) => appendFileSync(join(dir, "dead"), `${id}\n`),
  };
}
