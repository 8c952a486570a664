// What the sandbox runs first: it sets the guards, and only then runs its arguments.
import { spawnSync } from "node:child_process";
import { fail } from "../../scripts/setup.js";
import { setGuards } from "./guards.js";

try {
  setGuards();
} catch (error) {
  fail(error.message);
}
const [program, ...args] = process.argv.slice(2);
const { status, error } = spawnSync(program, args, { stdio: "inherit" });
if (error) fail(error.message);
process.exitCode = status ?? 1;
