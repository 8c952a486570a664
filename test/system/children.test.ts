import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { stopOrphanedChildren } from "../../src/system/children.ts";
import { tempDir, writeFiles } from "../support/temp.ts";

/** Notes each SIGINT, and ends once the file `go` exists. */
const ENGINE = `const fs = require("fs");
  process.on("SIGINT", () => fs.appendFileSync("signals", "INT "));
  setInterval(() => fs.existsSync("go") && process.exit(), 10);
  fs.writeFileSync("started", "");`;

/** Dies as it is about to send a SIGINT itself, and otherwise as soon as it has begun to stop the engine. */
const PARENT = `import { systemShell } from ${JSON.stringify(new URL("../../src/system/shell.ts", import.meta.url))};
  const [cwd, dir] = process.argv.slice(1);
  const kill = process.kill.bind(process);
  const die = () => kill(process.pid, "SIGKILL");
  process.kill = (pid, signal) => (signal === "SIGINT" ? die() : kill(pid, signal));
  const abort = new AbortController();
  process.on("SIGTERM", () => (abort.abort(), die()));
  await systemShell({ env: {}, dir }).run({ run: [process.execPath, "engine.cjs"], cwd, mutates: true, signal: abort.signal });`;

test("an engine gets its one SIGINT although its parent is killed while stopping it", async () => {
  const [cwd, dir] = [await tempDir(), await tempDir()];
  await writeFiles(cwd, { "engine.cjs": ENGINE });
  const letGo = () => writeFiles(cwd, { go: "" });
  onTestFinished(letGo);
  const appears = (name) => expect.poll(() => existsSync(join(cwd, name))).toBe(true);
  const parent = spawn(process.execPath, ["--import=tsx", "--input-type=module", "-e", PARENT, cwd, dir]);
  await appears("started");
  parent.kill("SIGTERM");
  await once(parent, "exit");

  const waiting = stopOrphanedChildren(dir);
  await appears("signals");
  await letGo();
  await waiting;
  expect([readFileSync(join(cwd, "signals"), "utf8"), readdirSync(dir)]).toEqual(["INT ", []]);
});
