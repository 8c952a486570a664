// node scripts/record-release.js COMMIT [STORY…]: records what that commit's bundle stores, into test/releases/.
import { fail, installDependencies, run, setUp } from "./setup.js";
import { installTools } from "./tools/install.js";

if (process.argv.length < 3) fail("Usage: node scripts/record-release.js COMMIT [STORY…]");
await setUp(installDependencies(), installTools(["openapi", "opentofu", "providers", "node24", "age", "kubernetes"]));
process.exitCode = await run("tsx", ["test/releases/record/run.ts", ...process.argv.slice(2)]);
