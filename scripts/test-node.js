// npm run test:node: rollouts on a real kubelet. With arguments, only the rollouts that they select.
import { runInSandbox } from "../test/node/sandbox.js";
import { fail, installDependencies, programPath, run, setUp } from "./setup.js";
import { installTools } from "./tools/install.js";

if (process.platform !== "linux" || process.getuid() !== 0) fail("The real node needs Linux and root.");
await setUp(installDependencies(), installTools(["kubernetes", "containers", "helm3", "helm4"]));

const vitest = (file) => ["run", "--config", "test/node/vitest.config.js", file];
// The guards are tested from outside, and no node starts unless they work.
if ((await run("vitest", vitest("guards.test.ts"))) !== 0)
  fail("The node was not started: a test of its guards failed.");
process.exitCode = await runInSandbox([programPath("vitest"), ...vitest("rollouts.test.ts"), ...process.argv.slice(2)]);
