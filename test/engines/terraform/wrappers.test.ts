import { copyFileSync, existsSync, realpathSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { systemShell } from "../../../src/system/shell.ts";
import { engineWrapper } from "../../support/engine-wrapper.ts";
import { tempDir, writeFiles } from "../../support/temp.ts";
import { BINARIES, checkout, openStage } from "./stage.ts";

const FILES = { "infra/main.tf": 'resource "terraform_data" "a" {}\noutput "name" { value = "prod" }\n' };

test.each(BINARIES)("behind a set-up action's wrapper, %s itself is run, also by a user's command", async (name) => {
  const { env, dir } = await engineWrapper(name);
  const root = await checkout(FILES);
  const stage = await openStage(name, root, { env });
  await stage.converge();
  // Signals go to the process that was started, so that must be the engine.
  const started = new Set(stage.commands.map(([program]) => realpathSync(program)));
  expect([...started]).toEqual([realpathSync(join(dir, `${name}-bin`))]);

  const shell = systemShell({ env, dir: await tempDir() });
  expect((await shell.run({ run: `${name} output -raw name`, cwd: join(root, "infra") })).stdout).toBe("prod");
});

test.each([
  { as: "a link", place: symlinkSync },
  { as: "a copy", place: copyFileSync },
])("the wrapper is seen through as $as, on a PATH that the spec gives", async ({ place }) => {
  const [{ env, wrapper }, bin] = [await engineWrapper(), await tempDir()];
  place(wrapper, join(bin, "tofu"));
  const stage = await openStage("tofu", await checkout(FILES), { env: { ...env, PATH: "/nowhere" } });
  stage.attempt.env = { PATH: bin + delimiter + process.env.PATH };
  expect((await stage.plan()).changes).toHaveLength(1);
});

test("a user's own wrapper is run, even with the engine beside it", async () => {
  const { env, dir } = await engineWrapper();
  await writeFiles(dir, { tofu: `#!/bin/sh\ntouch "${dir}/ran"\nexec "${dir}/tofu-bin" "$@"\n` });
  await (await openStage("tofu", await checkout(FILES), { env })).plan();
  expect(existsSync(join(dir, "ran"))).toBe(true);
});
