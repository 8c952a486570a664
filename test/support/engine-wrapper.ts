// What hashicorp/setup-terraform and opentofu/setup-opentofu leave on PATH by default. The behaviour is that of
// `installWrapper` in their `lib/setup-terraform.js` and `lib/setup-tofu.js`, and of `wrapper/terraform.js` and
// `wrapper/tofu.js`; the fallback to `::set-output` is that of `setOutput` in @actions/core.
import { symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { tempDir, writeFiles } from "./temp.ts";
import { toolPath } from "./tools.ts";

const ENGINES = {
  tofu: { group: "opentofu", variable: "TOFU_CLI_PATH", title: "OpenTofu" },
  terraform: { group: "terraform", variable: "TERRAFORM_CLI_PATH", title: "Terraform" },
} as const;

/** It handles no signal, so an interrupt ends it and leaves the engine running. */
const wrapperScript = (name: keyof typeof ENGINES) => `#!/usr/bin/env node
const engine = process.env.${ENGINES[name].variable} + "/${name}-bin";
const child = require("node:child_process").spawn(engine, process.argv.slice(2));
const seen = { stdout: "", stderr: "" };
for (const stream of ["stdout", "stderr"])
  child[stream].on("data", (data) => ((seen[stream] += data), process[stream].write(data)));
child.on("close", (code) => {
  for (const [name, value] of Object.entries({ ...seen, exitcode: String(code) })) {
    const file = process.env.GITHUB_OUTPUT;
    const escaped = value.replaceAll("%", "%25").replaceAll("\\r", "%0D").replaceAll("\\n", "%0A");
    if (file) require("node:fs").appendFileSync(file, name + "<<END_OF_OUTPUT\\n" + value + "\\nEND_OF_OUTPUT\\n");
    else console.log("\\n::set-output name=" + name + "::" + escaped);
  }
  if (code === 0 || code === 2) return;
  console.log("::error::${ENGINES[name].title} exited with code " + code + ".");
  process.exitCode = 1;
});
`;

/** `env` is what the set-up step gives the job's later steps. Its PATH has the wrapper, then `path`. */
export async function engineWrapper(name: keyof typeof ENGINES = "tofu", path = process.env.PATH) {
  const { group, variable } = ENGINES[name];
  const dir = await tempDir();
  await writeFiles(dir, { [name]: wrapperScript(name) });
  symlinkSync(toolPath(group, name), join(dir, `${name}-bin`));
  return { dir, wrapper: join(dir, name), env: { PATH: dir + delimiter + path, [variable]: dir } };
}
