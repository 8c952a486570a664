import { cpSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { actionDir } from "../support/bundle.ts";
import { cleanEnv, startChild } from "../support/child.ts";
import { PROJECT } from "../support/example.ts";
import { commitFiles, git, localRepo } from "../support/git.ts";
import { tempDir } from "../support/temp.ts";
import { stateAt } from "../support/world.ts";

/** The project as a release has it, with the bundle of this test run. */
async function released() {
  const dir = await localRepo();
  for (const path of ["package.json", "package-lock.json", ".npmrc", ".gitignore", "action.yml", "schemas"]) {
    cpSync(join(PROJECT, path), join(dir, path), { recursive: true });
  }
  cpSync(join(await actionDir(), "dist"), join(dir, "dist"), { recursive: true });
  await commitFiles(dir, {});
  await git(dir, ["tag", "v1"]);
  return dir;
}

/** Offline and with an empty cache, so that an install which needs any other package fails. */
async function npm(cwd, ...args) {
  const flags = ["--offline", "--cache", await tempDir(), "--no-update-notifier", "--loglevel", "warn"];
  const { code, stdout, stderr } = await startChild("npm", [...args, ...flags], { cwd, env: process.env }).exited;
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  return stdout.trim();
}

const bytesIn = (dir) =>
  readdirSync(dir, { recursive: true }).reduce((sum, path) => sum + statSync(join(dir, path)).size, 0);

test.each([
  { from: "npm pack", source: async (dir) => join(dir, await npm(dir, "pack")) },
  { from: "a git URL", source: async (dir) => `git+file://${dir}#v1` },
])(
  "installed globally from $from, init, plan and apply work on a plain Terraform repository",
  async ({ source }) => {
    const prefix = await tempDir();
    await npm(prefix, "install", "--global", "--prefix", prefix, await source(await released()));
    const installed = join(prefix, "lib/node_modules/slipway");
    expect(readdirSync(installed)).toEqual(["action.yml", "dist", "package.json", "schemas"]);
    expect(readdirSync(join(installed, "schemas"))).toEqual(["base.json", "cluster.json", "policy.json"]);
    expect(bytesIn(installed)).toBeLessThan(5_000_000);

    const cwd = await localRepo({ "main.tf": 'resource "terraform_data" "a" { input = "1" }\n' });
    const slipway = (...args) => startChild(join(prefix, "bin/slipway"), args, { cwd, env: cleanEnv() }).exited;
    expect(await slipway("init")).toMatchObject({ code: 0 });
    expect(await slipway("plan", "--detailed-exitcode")).toMatchObject({ code: 2 });
    expect(await slipway("apply", "--yes")).toMatchObject({ code: 0 });
    expect(stateAt(join(cwd, "terraform.tfstate")).a.input.value).toBe("1");
  },
  900_000,
);
