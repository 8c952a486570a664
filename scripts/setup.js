// What the test, demo and bench scripts share. It imports no npm package, because it is what installs them.
import { spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { runQuietly } from "./tools/programs.js";

export const root = fileURLToPath(new URL("..", import.meta.url));

export async function installDependencies() {
  if (dependenciesAreCurrent()) return;
  console.error("Installing npm dependencies");
  await runQuietly("npm", ["ci", "--include=dev", "--no-audit", "--no-fund", "--prefer-offline"], { cwd: root });
}

/** npm keeps a record of what it installed, in the lock file's own format. */
function dependenciesAreCurrent() {
  const record = join(root, "node_modules", ".package-lock.json");
  if (!existsSync(record)) return false;
  const [installed, wanted] = [record, join(root, "package-lock.json")].map(
    (file) => JSON.parse(readFileSync(file, "utf8")).packages,
  );
  return Object.entries(wanted).every(([path, { version, optional }]) =>
    installed[path] ? installed[path].version === version : optional || path === "",
  );
}

/** Waits for every step, so that none is left running. The first failure ends the process, with no stack trace. */
export async function setUp(...steps) {
  const failed = (await Promise.allSettled(steps)).find(({ status }) => status === "rejected");
  if (failed) fail(failed.reason.message);
}

export function fail(message) {
  console.error(message);
  process.exit(1);
}

export const programPath = (program) => join(root, "node_modules", ".bin", program);

/** Runs a dependency's program in the project's root, and gives its exit code. */
export function run(program, args, env = {}) {
  const child = spawn(programPath(program), args, {
    cwd: root,
    stdio: "inherit",
    env: { ...process.env, ...env },
  });
  return new Promise((resolve, reject) => child.on("error", reject).on("exit", (code) => resolve(code ?? 1)));
}
