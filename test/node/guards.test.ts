// No test here names the kubelet. In its place stands `touch`, so a guard that fails leaves a file and nothing worse.
import { closeSync, existsSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { findProgram } from "../../scripts/tools/programs.js";
import { tempDir, writeFiles } from "../support/temp.ts";
import { startGuarded } from "./node.ts";
import { runInSandbox } from "./sandbox.js";

/** Runs `touch` in a sandbox whose `mount` first runs this line of shell. */
async function touchInSandbox(beforeMount: string) {
  const dir = await tempDir();
  await writeFiles(dir, { mount: `#!/bin/sh\n${beforeMount}\nexec ${findProgram("mount")} "$@"\n` });
  const [mark, log] = [join(dir, "started"), join(dir, "log")];
  const output = openSync(log, "w");
  const code = await runInSandbox(["touch", mark], { env: { PATH: `${dir}:${process.env.PATH}` }, output });
  closeSync(output);
  return { code, started: existsSync(mark), said: readFileSync(log, "utf8") };
}

test("with every guard set, the command runs", async () => {
  expect(await touchInSandbox("")).toEqual({ code: 0, started: true, said: "" });
});

test.each([
  ["a mount is refused", "echo not permitted >&2; exit 32", /not permitted/],
  ["the memory settings stay writable", 'case "$*" in *ro\\ /proc/sys/vm) exit; esac', /overcommit_memory is writable/],
  ["the kernel's settings stay writable", 'case "$*" in *ro\\ /proc/sys/kernel) exit; esac', /panic is writable/],
  ["the cgroups stay writable", 'case "$*" in *cgroup*) exit; esac', /cgroup.procs is writable/],
  ["a folder stays the machine's", 'case "$*" in */var/lib) exit; esac', /\/var\/lib is not private/],
])("nothing starts when %s", async (_, beforeMount, fault) => {
  const { said, ...result } = await touchInSandbox(beforeMount);
  expect(result).toEqual({ code: 1, started: false });
  expect(said).toMatch(/refuses to start/);
  expect(said).toMatch(fault);
});

test("outside the sandbox, no program of the node starts", async () => {
  const dir = await tempDir();
  expect(() => startGuarded("touch", ["started"], { cwd: dir, env: process.env })).toThrow(/not the sandbox/);
  expect(existsSync(join(dir, "started"))).toBe(false);
});
