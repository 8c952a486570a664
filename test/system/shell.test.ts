import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { stopOrphanedChildren } from "../../src/system/children.ts";
import { isAlive } from "../../src/system/processes.ts";
import { systemShell } from "../../src/system/shell.ts";
import { tempDir, writeFiles } from "../support/temp.ts";

/** Notes each SIGINT, and ends once it has had one and the file `go` exists. */
const PATIENT = `const fs = require("fs");
  process.on("SIGINT", () => fs.appendFileSync("signals", "INT "));
  setInterval(() => fs.existsSync("signals") && fs.existsSync("go") && (fs.writeFileSync("saved", ""), process.exit(7)), 10);
  fs.writeFileSync("pid.new", String(process.pid)); fs.renameSync("pid.new", "pid");`;

async function setUp(env = {}, withheld = []) {
  const [cwd, dir] = [await tempDir(), await tempDir()];
  await writeFiles(cwd, { "patient.cjs": PATIENT });
  const shell = systemShell({ env: { PATH: process.env.PATH, ...env }, dir, withheld });
  const read = (name) => readFileSync(join(cwd, name), "utf8");
  const appears = (name) => expect.poll(() => existsSync(join(cwd, name))).toBe(true);
  return { cwd, dir, shell, read, appears };
}

test("a child inherits no input, token or command file", async () => {
  const dropped = {
    "INPUT_HASH-KEY": "x",
    "INPUT_APP-ID": "x",
    "INPUT_APP-PRIVATE-KEY": "x",
    GITHUB_ENV: "x",
    // The same value as ACTIONS_ID_TOKEN_REQUEST_TOKEN (actions/runner, NodeScriptActionHandler.cs).
    ACTIONS_RUNTIME_TOKEN: "oidc",
    ACTIONS_RUNTIME_URL: "x",
    ACTIONS_RESULTS_URL: "x",
    ACTIONS_CACHE_URL: "x",
    GH_TOKEN: "ghs_1",
    URL: "a:ghs_1@b",
  };
  const kept = { GITHUB_TOKEN: "another", ACTIONS_ID_TOKEN_REQUEST_TOKEN: "oidc", STATE_BUCKET: "b", INPUT_DIR: "d" };
  const { shell, cwd } = await setUp({ ...dropped, ...kept, GONE: "x" }, ["ghs_1", ""]);
  const { stdout } = await shell.run({ run: ["env"], cwd, env: { GONE: undefined, NEW: "1" } });
  expect(
    stdout
      .trim()
      .split("\n")
      .map((line) => line.split("=")[0])
      .sort(),
  ).toEqual([...Object.keys(kept), "NEW", "PATH"].sort());
});

test("input, output and exit code pass through, and nothing stays on disk", async () => {
  const { shell, cwd, dir } = await setUp();
  expect(await shell.run({ run: "cat; echo é >&2; exit 3", cwd, input: "in" })).toEqual({
    code: 3,
    stdout: "in",
    stderr: "é\n",
  });
  expect(await shell.run({ run: "read answer || test -t 1 || echo closed", cwd })).toMatchObject({
    stdout: "closed\n",
  });
  expect(readdirSync(dir)).toEqual([]);
});

test("lines arrive while the child runs, and a log keeps them", async () => {
  const { shell, cwd, read } = await setUp();
  const lines = [];
  const run = `printf 'one\\r\\ntw'; until test -e go; do sleep 0.02; done; printf o`;
  const running = shell.run({ run, cwd, log: join(cwd, "log"), onLine: (line) => lines.push(line) });
  await expect.poll(() => lines).toEqual(["one"]);
  await writeFiles(cwd, { go: "" });
  await running;
  expect([lines, read("log.out")]).toEqual([["one", "two"], "one\r\ntwo"]);
});

test("a missing program or folder is named", async () => {
  const { shell, cwd } = await setUp();
  await expect(shell.run({ run: ["no-such-tool"], cwd })).rejects.toThrow("no-such-tool was not found");
  await expect(shell.run({ run: ["env"], cwd: join(cwd, "x") })).rejects.toThrow("no such folder");
  await writeFiles(cwd, { tool: "#!/bin/sh" });
  expect([await shell.which("tool", { PATH: cwd }), await shell.which("patient.cjs", { PATH: cwd })]).toEqual([
    join(cwd, "tool"),
    undefined,
  ]);
});

test.each([
  { kind: "a program", run: [process.execPath, "patient.cjs"] },
  { kind: "a command line", run: `sleep 600 & echo $! > job; "${process.execPath}" patient.cjs; true` },
])("$kind that mutates gets one SIGINT, and is waited for", async ({ run }) => {
  const { shell, cwd, read, appears } = await setUp();
  const abort = new AbortController();
  const saved = shell.run({ run, cwd, mutates: true, signal: abort.signal }).then(() => existsSync(join(cwd, "saved")));
  await appears("pid");
  abort.abort();
  await appears("signals");
  await writeFiles(cwd, { go: "" });
  expect([await saved, read("signals")]).toEqual([true, "INT "]);
  if (typeof run === "string") await expect.poll(() => isAlive({ pid: Number(read("job")) })).toBe(false);
});

test("one that changes nothing is killed, with what it started", async () => {
  const { shell, cwd, read, appears } = await setUp();
  const abort = new AbortController();
  const running = shell.run({ run: `"${process.execPath}" patient.cjs; true`, cwd, signal: abort.signal });
  await appears("pid");
  abort.abort();
  expect((await running).code).not.toBe(0);
  await expect.poll(() => isAlive({ pid: Number(read("pid")) })).toBe(false);
  expect(await shell.run({ run: "echo late", cwd, signal: abort.signal })).toEqual({
    code: null,
    stdout: "",
    stderr: "",
  });
});

test.each([false, true])(
  "a child outlives its parent, and has one SIGINT in all (interrupted before: %s)",
  async (interrupted) => {
    const { cwd, dir, read, appears } = await setUp();
    const script = `import { systemShell } from ${JSON.stringify(new URL("../../src/system/shell.ts", import.meta.url))};
    const abort = new AbortController();
    process.on("SIGINT", () => abort.abort());
    const [cwd, dir] = process.argv.slice(1);
    await systemShell({ env: {}, dir }).run({ run: [process.execPath, "patient.cjs"], cwd, mutates: true, signal: abort.signal });`;
    const parent = spawn(process.execPath, ["--import=tsx", "--input-type=module", "-e", script, cwd, dir], {
      stdio: "inherit",
    });
    await appears("pid");
    await expect.poll(() => readdirSync(dir).some((name) => name.endsWith(".json"))).toBe(true);
    await stopOrphanedChildren(dir);
    if (interrupted) await (parent.kill("SIGINT"), appears("signals"));
    parent.kill("SIGKILL");
    await once(parent, "exit");

    const waiting = stopOrphanedChildren(dir);
    await appears("signals");
    await writeFiles(cwd, { go: "" });
    await waiting;
    expect([read("signals"), read("saved"), readdirSync(dir)]).toEqual(["INT ", "", []]);
  },
);
