// npm run demo: installs only what the demo needs, then runs it.
import { fail, installDependencies, run, setUp } from "./setup.js";
import { condaClient } from "./tools/conda.js";
import { isInstalled } from "./tools/groups.js";
import { installTools } from "./tools/install.js";
import { findProgram } from "./tools/programs.js";

const ENGINE = ["opentofu"];

const pinned = ENGINE.every(isInstalled) || condaClient() !== undefined;
if (!pinned && !findProgram("tofu", "terraform")) {
  fail("The demo needs an engine: install OpenTofu or Terraform, or micromamba, with which it fetches its own.");
}

await setUp(installDependencies(), installTools(["openapi", ...(pinned ? ENGINE : [])]));
const env = { SLIPWAY_OWN_NODE: "1", ...(!pinned && { SLIPWAY_ENGINE_ON_PATH: "1" }) };
process.exitCode = await run("tsx", ["test/demo/run.ts", ...process.argv.slice(2)], env);
