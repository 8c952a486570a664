import { expect, test } from "vitest";
import { waitForStage } from "../../src/apply/ready.ts";
import { createSecrets } from "../../src/system/secrets.ts";

/** One attempt of ten minutes, on a clock that sleeps in no time, at a command that always ends so. */
async function waitFor(exit, ready?) {
  let now = 0;
  const timer = new AbortController();
  const clock = { now: () => now, sleep: async (ms) => void ((now += ms) >= 600_000 && timer.abort()) };
  const host = { clock, onProgress() {}, shell: { run: async () => ({ stdout: "", stderr: "", ...exit }) } };
  const secrets = createSecrets();
  secrets.add("hunter2");
  const run = {
    host,
    engine: { ready: ready && ((_, onWaiting) => ready(now, onWaiting)) },
    stage: { state: "present" },
    clusterRun: { host, secrets, root: "/repo", cluster: { dir: "." } },
    step: (_, act) => act({ timeoutMs: 600_000, signal: timer.signal, env: {} }),
  };
  return { ...(await waitForStage(run, [{ command: "check" }])), ranOut: timer.signal.aborted };
}

test("a command that keeps failing gets its time, and its last lines are quoted", async () => {
  const { diagnostics, ranOut } = await waitFor({
    code: 127,
    stdout: "x\n".repeat(99),
    stderr: "bash: hunter2: not found",
  });
  expect([ranOut, diagnostics]).toMatchObject([true, [{ class: "timeout" }]]);
  expect(diagnostics[0].source).toBe(`${"| x\n".repeat(14)}| bash: ***: not found`);
});

test("a command that the shell cannot run fails at once", async () => {
  expect(await waitFor({ code: 127, stderr: "/bin/sh: 1: check: not found\n" })).toMatchObject({
    ranOut: false,
    diagnostics: [{ class: "permanent", summary: expect.stringContaining("check: not found") }],
  });
});

test.each([
  ["a workload that fails meanwhile ends the wait", { address: "Deployment/a", class: "permanent" }, 2],
  ["an error in reading the workloads does not", { class: "permanent" }, 1],
])("%s", async (_, diagnostic, count) => {
  const ready = (now, onWaiting) =>
    now === 0 ? { ok: true } : (onWaiting("it"), { ok: false, diagnostics: [diagnostic] });
  const { diagnostics, ranOut } = await waitFor({ code: 1 }, ready);
  expect([diagnostics.length, ranOut]).toEqual([count, count === 1]);
});
