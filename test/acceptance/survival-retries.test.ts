import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, test } from "vitest";
import { BREAK, FLAKE, WAIT } from "../support/steps.ts";
import { startScriptedWorld, startScriptedCli } from "../support/scripted-world.ts";

const retry = (settings) => ({ spec: { retry: { backoff: "10ms", ...settings } } });
const outcomes = (tries) => tries.map(({ outcome }) => outcome);

test("each attempt's longer time reaches scripts and the variable slipway_timeout, and setup runs again", async () => {
  const { write, apply, steps, state } = await startScriptedCli();
  const told = `provisioner "local-exec" { command = "SLIPWAY_TIMEOUT=\${trimsuffix(var.slipway_timeout, "s")}; ${steps.command("variable")}" }`;
  await write(
    { a: { body: `${told}\n  ${steps.provisioner("a")}` } },
    {
      spec: {
        setup: steps.command("setup"),
        retry: { attempts: 4, timeout: "5m", extend: 3, maxTimeout: "1h", backoff: "10ms" },
      },
      more: 'variable "slipway_timeout" { default = "1s" }',
    },
  );
  steps.next("a", FLAKE, FLAKE, FLAKE);

  const { code, tries, stderr } = await apply();
  expect(code, stderr).toBe(0);
  const schedule = [300, 900, 2700, 3600];
  expect(tries("apply").map(({ timeoutMs }) => timeoutMs / 1000)).toEqual(schedule);
  expect([steps.runs("a"), steps.runs("variable")]).toEqual([schedule, schedule]);
  expect(steps.runs("setup").length).toBeGreaterThanOrEqual(schedule.length);
  expect(Object.keys(state())).toEqual(["a"]);
});

test("a slow apply is given more time, and is not restarted", async () => {
  const { write, start, steps, step, state } = await startScriptedCli();
  await write({ a: step("a") }, retry({ attempts: 12, timeout: "1s" }));
  steps.next("a", WAIT);
  const running = await start();
  await steps.reached(running);
  await expect.poll(() => running.output().split("still applying").length).toBeGreaterThan(2);
  steps.open();

  const { result, tries } = await running.result;
  expect(result).toBe("applied");
  expect(outcomes(tries("apply")).join(" ")).toMatch(/^(extended ){2,}ok$/);
  expect(steps.runs("a")).toHaveLength(1);
  expect(Object.keys(state())).toEqual(["a"]);
});

test("only after the last attempt is an apply interrupted, and what it finished is saved", async () => {
  const { write, apply, steps, step, inputs } = await startScriptedCli();
  await write(
    { first: "1", slow: step("slow", "depends_on = [terraform_data.first]") },
    retry({ attempts: 3, timeout: "1s", extend: 3 }),
  );
  steps.next("slow", WAIT);

  const { code, tries, stderr } = await apply();
  expect(code).toBe(1);
  expect(tries("apply")).toMatchObject([
    { timeoutMs: 1000, outcome: "extended" },
    { timeoutMs: 3000, outcome: "extended" },
    { timeoutMs: 9000, outcome: "timeout" },
  ]);
  expect(stderr).toMatch(/did not finish within 9s[^]*retry\.timeout/);
  expect(steps.runs("slow")).toHaveLength(1);
  expect(inputs().first).toBe("1");
});

test("a plan that hangs is stopped at its deadline, and tried again with a longer one", async () => {
  const { write, start, inputs } = await startScriptedCli();
  let asked = 0;
  // The first read of this state is never answered.
  const server = createServer(
    (_, response) => void (asked++ > 0 && response.end('{"version":4,"outputs":{},"lineage":"x","serial":1}')),
  );
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const more = `data "terraform_remote_state" "slow" {
    backend = "http"
    config  = { address = "http://127.0.0.1:${server.address().port}" }
  }`;
  await write({ a: "1" }, { ...retry({ attempts: 8, timeout: "2s" }), more });

  const { result, tries, stderr } = await (await start()).result.finally(() => server.close().closeAllConnections());
  expect(result, stderr).toBe("applied");
  expect(tries("plan").slice(0, 2)).toMatchObject([{ timeoutMs: 2000, outcome: "timeout" }, { timeoutMs: 4000 }]);
  expect(inputs()).toEqual({ a: "1" });
});

test.each([
  { rule: "an unknown error is not retried", a: BREAK, tried: ["permanent"] },
  { rule: "retry.on retries it", a: BREAK, on: ["wrong sha.e"], tried: ["transient", "ok"] },
  { rule: "retry.never keeps a passing fault from it", a: FLAKE, never: ["reset by"], tried: ["permanent"] },
  { rule: "one lasting error among passing ones stops the retry", a: FLAKE, b: BREAK, tried: ["permanent"] },
])("$rule", async ({ a, b = ":", on = [], never = [], tried }) => {
  const { write, apply, steps, step } = await startScriptedCli();
  await write({ a: step("a"), b: step("b") }, retry({ on, never }));
  steps.next("a", a);
  steps.next("b", b);
  const { code, tries } = await apply();
  expect({ code, tried: outcomes(tries("apply")) }).toEqual({ code: tried.includes("ok") ? 0 : 1, tried });
  expect(steps.runs("a")).toHaveLength(tried.length);
});

test("a missing variable fails at once, with no prompt", async () => {
  const { write, apply } = await startScriptedCli();
  await write({ a: { body: "input = var.size" } }, { more: 'variable "size" {}' });
  const { code, stages, stderr } = await apply();
  expect(code).toBe(1);
  expect(outcomes(stages[0].attempts).filter((outcome) => outcome !== "ok")).toEqual(["permanent"]);
  expect(stderr).toContain("size");
});

test("a value that never settles is not converged, and the lines that it names accept it", async () => {
  const { write, apply, state } = await startScriptedCli();
  const resources = { a: { body: "input = { size = 1, at = timestamp() }" } };
  await write(resources);
  const restless = await apply();
  expect(restless).toMatchObject({ code: 1, result: "failed" });
  expect(outcomes(restless.tries("apply"))).toEqual(["ok"]);
  expect(restless.stderr).toContain("not converged");
  const [{ volatile }] = restless.stages[0].unconverged;
  expect(volatile).toContain("terraform_data.a.input.at");

  await write({ a: { body: "input = { size = 2, at = timestamp() }" } }, { stage: { volatile } });
  expect(await apply()).toMatchObject({ code: 0, result: "applied" });
  expect(state().a.input.value.size).toBe(2);
});

test("a volatile value may differ between the approval and the apply", async () => {
  const { merged, run, clusterFiles, dir, inputs } = await startScriptedWorld();
  const stamp = join(dir, "stamp");
  writeFileSync(stamp, "planned");
  const push = await merged(
    clusterFiles(
      { a: { body: `input = { size = 1, at = file("${stamp}") }` } },
      { stage: { volatile: ["*.input.at"] } },
    ),
  );
  writeFileSync(stamp, "applied");
  const { outputs, log } = await run(push);
  expect(outputs.result, log).toBe("applied");
  expect(inputs()).toEqual({ a: { size: 1, at: "applied" } });
});
