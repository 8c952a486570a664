// npm run chaos: sets itself up, then runs the built action under injected faults.
import { installDependencies, run, setUp } from "./setup.js";
import { installTools } from "./tools/install.js";

await setUp(installDependencies(), installTools(["openapi", "opentofu", "providers", "node24"]));
process.exitCode = await run("tsx", ["test/chaos/run.ts", ...process.argv.slice(2)]);
