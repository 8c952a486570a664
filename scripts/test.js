// npm test: sets itself up, then runs every check and every test. With arguments, only the tests that they select.
import { checkDist } from "./check-dist.js";
import { fail, installDependencies, root, run, setUp } from "./setup.js";
import { groups } from "./tools/groups.js";
import { installTools } from "./tools/install.js";

await setUp(installDependencies(), installTools(Object.keys(groups)));

const selection = process.argv.slice(2);
if (selection.length > 0) process.exit(await run("vitest", ["run", ...selection]));

const steps = {
  lint: () => run("eslint", ["."]),
  format: () => run("prettier", ["--check", "--log-level", "warn", "."]),
  types: () => run("tsc", []),
  "dist/": async () => {
    const problems = await checkDist(root);
    for (const problem of problems) console.error(problem);
    return problems.length;
  },
  tests: () => run("vitest", ["run"]),
};

// A failed step does not stop the rest, so that one run shows all that is wrong.
const failed = [];
for (const [name, step] of Object.entries(steps)) {
  console.log(`Checking ${name}`);
  if ((await step()) !== 0) failed.push(name);
}
if (failed.length > 0) fail(`Failed: ${failed.join(", ")}`);
