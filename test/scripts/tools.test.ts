import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { withLock } from "../../scripts/tools/lock.js";
import { cleanEnv } from "../support/child.ts";
import { tempDir, writeFiles } from "../support/temp.ts";

test.each([
  ["opentofu", "tofu", "OpenTofu v1.11.5"],
  ["terraform", "terraform", "Terraform v1.15.5"],
])("the pinned %s takes every provider from the mirror", async (group, program, version) => {
  const cwd = await tempDir();
  const providers = ["local", "null", "random", "time", "tls"];
  await writeFiles(cwd, { "main.tf": providers.map((name) => `provider "${name}" {}\n`).join("") });
  const run = (arg) => spawnSync(program, [arg], { cwd, env: cleanEnv([group, "providers"]), encoding: "utf8" });
  expect(run("init").status).toBe(0);
  const { stdout } = run("version");
  for (const text of [version, ...providers.map((name) => `hashicorp/${name}`)]) expect(stdout).toContain(text);
});

test("a lock has one holder at a time, also after a holder died", async () => {
  const dir = await tempDir();
  await writeFiles(dir, { lock: String(spawnSync("true").pid) });
  const steps = [];
  const work = async () => {
    steps.push("in");
    await setImmediate();
    steps.push("out");
  };
  await Promise.all([1, 2, 3].map(() => withLock(join(dir, "lock"), work)));
  expect(steps).toEqual(["in", "out", "in", "out", "in", "out"]);
});

test("with no engine and no conda client, the demo says in one line what to install", async () => {
  const empty = await tempDir();
  const env = { PATH: empty, SLIPWAY_TOOLS: empty };
  const { status, stderr } = spawnSync(process.execPath, ["scripts/demo.js"], { env, encoding: "utf8" });
  expect(status).toBe(1);
  expect(stderr).toMatch(/^The demo needs an engine: install .*\n$/);
});
