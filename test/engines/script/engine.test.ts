import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scriptEngine } from "../../../src/engines/script/engine.ts";
import { classifyAll } from "../../../src/retry/classify.ts";
import { createSecrets } from "../../../src/system/secrets.ts";
import { systemShell } from "../../../src/system/shell.ts";
import { tempDir, writeFiles } from "../../support/temp.ts";

const POLICY = { on: [], never: [] };

async function open(settings, { files = {}, phase = "apply" } = {}) {
  const [root, scratch] = [await tempDir(), await tempDir()];
  await writeFiles(root, { "prod/prod.slipway.yaml": "", ...files });
  const printed = [];
  const secrets = createSecrets();
  const cluster = { file: "prod/prod.slipway.yaml", dir: "prod" };
  const context = { cluster, phase, root, scratch, secrets, pins: {}, print: (line) => printed.push(line) };
  const shell = systemShell({ env: { PATH: process.env.PATH }, dir: await tempDir() });
  const reopen = () => scriptEngine(context, { kind: "script", plan: "exit 2", apply: "true", ...settings }, shell);
  const engine = reopen();
  const controller = new AbortController();
  const attempt = { timeoutMs: 90_000, signal: controller.signal, env: { REGION: "north" } };
  const plan = (request) => engine.plan({ vars: {}, replace: [], destroy: false, ...request }, attempt);
  const apply = () => engine.apply(attempt, () => {});
  return { dir: join(root, "prod"), secrets, printed, controller, reopen, plan, apply };
}

const linesIn = ({ value }) => value.changes[0].attributes[0].after.items.map(({ leaf }) => leaf);

test("exit code 0 is an empty plan, whose apply runs nothing", async () => {
  const stage = await open({ plan: "echo up to date", apply: "touch ran" });
  expect((await stage.plan()).value.changes).toEqual([]);
  expect((await stage.apply()).outcome.ok).toBe(true);
  expect(existsSync(join(stage.dir, "ran"))).toBe(false);
});

test("exit code 2 is one change that holds both streams in order, the same in every checkout", async () => {
  const plan = String.raw`printf '\033[32m+ pool\033[0m\r\n\n'; echo "in $(pwd)" >&2; echo "  hunter2-$REGION $SLIPWAY_STATE"; exit 2`;
  const stage = await open({ plan });
  stage.secrets.add("hunter2");
  const planned = await stage.plan();
  expect(planned.value.changes).toMatchObject([
    { address: "script", type: "script", action: "update", attributes: [{ path: ["output"] }] },
  ]);
  expect(linesIn(planned).map(stage.secrets.redact)).toEqual(["+ pool", "in ./prod", "  ***-north present"]);
  expect(stage.printed.join("\n")).not.toContain("hunter2");
});

test("a plan that prints nothing still has a line to approve", async () => {
  expect(linesIn(await (await open({})).plan())).toHaveLength(1);
});

test("a teardown is a deletion, and both commands are told", async () => {
  const stage = await open({
    plan: "echo $SLIPWAY_STATE; exit 2",
    apply: `echo "$SLIPWAY_STATE" '$x' $SLIPWAY_TIMEOUT > ran`,
  });
  const planned = await stage.plan({ destroy: true });
  expect([planned.value.changes[0].action, ...linesIn(planned)]).toEqual(["delete", "absent"]);
  expect(await stage.apply()).toMatchObject({ outcome: { ok: true }, completed: ["script"] });
  expect(readFileSync(join(stage.dir, "ran"), "utf8")).toBe("absent $x 90\n");
});

test.each([
  { plan: "echo 'dial tcp: connection refused' >&2; exit 1", errorClass: "transient", says: "code 1" },
  { plan: "echo no such flag; exit 3", errorClass: "permanent", says: "no such flag" },
  { plan: "./missing.sh", errorClass: "permanent", says: "spec's folder" },
  { plan: "./prod.slipway.yaml", errorClass: "permanent", says: "chmod +x" },
  { plan: "if then", errorClass: "permanent", says: "yntax error" },
  { plan: "./broken.sh", errorClass: "permanent", says: "yntax error" },
  { plan: "printf 'panic: nil map\\n\\ngoroutine 1 [running]:\\n'; exit 2", errorClass: "permanent", says: "nil map" },
])("the plan command $plan fails as $errorClass", async ({ plan, errorClass, says }) => {
  const stage = await open({ plan }, { files: { "prod/broken.sh": "#!/bin/sh\necho '+ pool'\nfi\n" } });
  const { diagnostics } = await stage.plan();
  expect(JSON.stringify(diagnostics)).toContain(says);
  expect(classifyAll(diagnostics, POLICY)).toBe(errorClass);
  expect((await stage.apply()).started).toEqual([]);
});

test("a stage that was opened for planning applies nothing", async () => {
  const stage = await open({ apply: "touch ran" }, { phase: "plan" });
  await stage.plan();
  expect((await stage.apply()).outcome.ok).toBe(false);
  expect(existsSync(join(stage.dir, "ran"))).toBe(false);
});

test.each([
  { apply: "true", ok: true, killed: false },
  { apply: "echo 'HTTP 503'; exit 2", ok: false, killed: false },
  { apply: "kill -9 $$", ok: false, killed: true },
])("another process reads what $apply came to", async ({ apply, ok, killed }) => {
  const stage = await open({ apply });
  expect(await stage.reopen().recoverApply()).toMatchObject({ started: [], killed: false });
  await stage.plan();
  const report = await stage.apply();
  expect(report).toMatchObject({ outcome: { ok }, started: ["script"], completed: ok ? ["script"] : [], killed });
  expect(report.unfinished).toEqual(ok || killed ? undefined : { script: { outcome: "failed" } });
  expect(await stage.reopen().recoverApply()).toMatchObject({ outcome: { ok }, completed: report.completed, killed });
  await stage.plan();
  expect(await stage.reopen().recoverApply()).toMatchObject({ started: [], killed: false });
});

test("an interrupted apply gets to tidy up, and does not count as killed", async () => {
  const script = "#!/bin/sh\ntrap 'touch tidied; exit 1' INT\ntouch begun\nwhile :; do sleep 0.1; done\n";
  const stage = await open({ apply: "./sync.sh" }, { files: { "prod/sync.sh": script } });
  await stage.plan();
  const applying = stage.apply();
  await expect.poll(() => existsSync(join(stage.dir, "begun"))).toBe(true);
  stage.controller.abort();
  expect(await applying).toMatchObject({ outcome: { ok: false }, killed: false });
  expect(existsSync(join(stage.dir, "tidied"))).toBe(true);
  expect((await stage.reopen().recoverApply()).killed).toBe(false);
});
