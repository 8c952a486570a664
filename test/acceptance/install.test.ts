import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runQuietly } from "../../scripts/tools/programs.js";
import { actionDir } from "../support/bundle.ts";
import { cleanEnv, startChild } from "../support/child.ts";
import { PROJECT } from "../support/example.ts";
import { commitFiles, localRepo } from "../support/git.ts";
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
  return dir;
}

const npm = (cwd, ...args) => runQuietly("npm", [...args, "--prefer-offline", "--no-audit", "--no-fund"], { cwd });

test.each([
  { from: "npm pack", source: async (dir) => join(dir, (await npm(dir, "pack", "--silent")).trim()) },
  { from: "a git URL", source: async (dir) => `git+file://${dir}` },
])(
  "installed from $from, init, plan and apply work on a plain Terraform repository",
  async ({ source }) => {
    const prefix = await tempDir();
    await npm(prefix, "install", "--prefix", prefix, await source(await released()));
    expect(readdirSync(join(prefix, "node_modules/slipway/schemas"))).toEqual(["cluster.json", "policy.json"]);

    const cwd = await localRepo({ "main.tf": 'resource "terraform_data" "a" { input = "1" }\n' });
    const slipway = (...args) =>
      startChild(join(prefix, "node_modules/.bin/slipway"), args, { cwd, env: cleanEnv() }).exited;
    expect(await slipway("init")).toMatchObject({ code: 0 });
    expect(await slipway("plan", "--detailed-exitcode")).toMatchObject({ code: 2 });
    expect(await slipway("apply", "--yes")).toMatchObject({ code: 0 });
    expect(stateAt(join(cwd, "terraform.tfstate")).a.input.value).toBe("1");
  },
  900_000,
);
