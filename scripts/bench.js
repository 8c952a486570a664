// npm run bench: sets itself up, then runs the benchmarks.
import { installDependencies, run, setUp } from "./setup.js";
import { installTools } from "./tools/install.js";

await setUp(
  installDependencies(),
  installTools(["openapi", "opentofu", "providers", "node24", "aws", "moto", "kubernetes", "terragrunt"]),
);
process.exitCode = await run("tsx", ["test/bench/run.ts", ...process.argv.slice(2)]);
