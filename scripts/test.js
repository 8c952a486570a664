// npm test: sets itself up, then runs every check and every test. With arguments, only the tests that they select.
import { checkDist } from "./check-dist.js";
import { fail, installDependencies, programPath, root, run, setUp } from "./setup.js";
import { portableGroups } from "./tools/groups.js";
import { installTools } from "./tools/install.js";
import { runQuietly } from "./tools/programs.js";

const selection = process.argv.slice(2);
if (selection.length > 0) {
  // Each test installs the tools that it asks for.
  await setUp(installDependencies());
  process.exit(await run("vitest", ["run", ...selection]));
}

// The tools are downloaded while the steps that need none run.
const toolProblems = problemsOf(installTools(portableGroups));
await setUp(installDependencies().catch((error) => toolProblems.then(() => Promise.reject(error))));

// It is the slowest check by far, so it runs beside the others.
const lintProblems = problemsOf(runQuietly(programPath("eslint"), ["."], { cwd: root }));

const steps = {
  format: () => run("prettier", ["--check", "--log-level", "warn", "."]),
  types: () => run("tsc", []),
  "dist/": async () => printProblems(await checkDist(root)),
  lint: async () => printProblems(await lintProblems),
  "unit tests": () => run("vitest", ["run", "--project", "unit"]),
  tools: async () => printProblems(await toolProblems),
  "integration tests": () => run("vitest", ["run", "--project", "integration"]),
};

function problemsOf(work) {
  return work.then(
    () => [],
    (error) => [error.message],
  );
}

function printProblems(problems) {
  for (const problem of problems) console.error(problem);
  return problems.length;
}

// A failed step does not stop the rest, so that one run shows all that is wrong.
const failed = [];
for (const [name, step] of Object.entries(steps)) {
  console.log(`Checking ${name}`);
  if ((await step()) !== 0) failed.push(name);
  console.log(`Checked ${name}, ${Math.round(process.uptime())} s after the start`);
}
if (failed.length > 0) fail(`Failed: ${failed.join(", ")}`);
