// npm run fuzz: gives each of Slipway's own parsers a million mutated inputs.
import { installDependencies, run, setUp } from "./setup.js";

await setUp(installDependencies());
process.exitCode = await run("tsx", ["test/fuzz/run.ts", ...process.argv.slice(2)]);
