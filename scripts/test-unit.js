// npm run test:unit: the tests that need no tool and no network. With arguments, only those that they select.
import { installDependencies, run, setUp } from "./setup.js";

await setUp(installDependencies());
// The longest property test makes only the start of its search. `npm test` makes all of it.
process.exitCode = await run("vitest", ["run", "--project", "unit", ...process.argv.slice(2)], { SLIPWAY_QUICK: "1" });
