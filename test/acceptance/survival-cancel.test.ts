import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { cleanEnv, startChild } from "../support/child.ts";
import { startMoto } from "../support/moto.ts";
import { isRunning, loseRunner, WAIT } from "../support/steps.ts";
import { startScriptedWorld, startScriptedCli } from "../support/scripted-world.ts";
import { tempDir } from "../support/temp.ts";
import { ageKey } from "../assets/fixtures.ts";

const after = (name) => `depends_on = [terraform_data.${name}]`;

function withBackend(files, backend) {
  return { ...files, "prod/main.tf": files["prod/main.tf"].replace('"local"', `"${backend}"`) };
}

test.each([
  { how: "SIGINT", signals: ["SIGINT"] },
  { how: "SIGINT, SIGTERM and SIGKILL", signals: ["SIGINT", "SIGTERM", "SIGKILL"] },
  { how: "SIGKILL alone", signals: ["SIGKILL"] },
])("after $how the state is saved, the assets are kept, and the next run finishes", async ({ signals }) => {
  const { merged, startUntilStep, run, github, steps, step, clusterFiles, state, record, lastComment } =
    await startScriptedWorld();
  const spec = { assets: { dir: "assets", files: ["made.txt"] } };
  const push = await merged(clusterFiles({ a: step("a"), slow: step("slow", after("a")) }, { spec }));
  steps.next("a", "echo early > made.txt");
  const running = await startUntilStep("slow", push);
  // As the runner does, this leaves time between its signals. The engine is paused so that it outlasts them all.
  process.kill(running.engine, "SIGSTOP");
  for (const signal of signals) {
    running.signal(signal);
    await sleep(2000);
  }
  process.kill(running.engine, "SIGCONT");

  const { code, log } = await running.finish();
  expect(code).not.toBe(0);
  expect(log).not.toContain("Two interrupts");
  expect(isRunning(running.engine)).toBe(false);
  const { id } = state().a;
  expect(Object.keys(record()), log).toEqual(expect.not.arrayContaining(["lock", "inFlight", "needsPerson"]));
  expect(github.file("prod/assets/files/prod/made.txt")).toBe("early\n");
  expect(lastComment(push.number)).toContain("Cancelled.");

  expect((await run(push)).outputs.result).toBe("applied");
  expect(state().a.id).toBe(id);
  expect([steps.runs("a").length, steps.runs("slow").length]).toEqual([1, 2]);
});

test("an apply that ends after its step was killed is recorded by the post step, and not repeated", async () => {
  const { merged, startUntilStep, run, steps, step, clusterFiles, record } = await startScriptedWorld();
  const push = await merged(clusterFiles({ a: step("a") }));
  const running = await startUntilStep("a", push);
  running.signal("SIGKILL");
  await running.exited;
  steps.open();
  await expect.poll(() => isRunning(running.engine)).toBe(false);
  await running.finish();

  expect(record().journal).toMatchObject([{ address: "terraform_data.a", done: true }]);
  expect((await run(push)).code).toBe(0);
  expect(record().converged).toBeDefined();
  expect(steps.runs("a")).toHaveLength(1);
});

test("a password that a cancelled apply made is not committed in clear", async () => {
  const { merged, startUntilStep, github, step, clusterFiles } = await startScriptedWorld();
  const more = `resource "random_password" "db" { length = 24 }
    resource "local_file" "db" {
      filename = "db.txt"
      content  = random_password.db.result
    }`;
  const spec = { assets: { dir: "assets", files: ["db.txt"] } };
  const push = await merged(clusterFiles({ slow: step("slow", "depends_on = [local_file.db]") }, { spec, more }));
  const running = await startUntilStep("slow", push);
  running.signal("SIGINT");
  expect((await running.finish()).log).toMatch(/Left out as sensitive: \S*db\.txt/);
  expect(github.paths().filter((path) => path.includes("db.txt"))).toEqual([]);
});

test("Ctrl-C in a terminal saves the state, and the next apply goes on from there", async () => {
  const { write, start, apply, steps, step } = await startScriptedCli();
  await write({ a: step("a"), slow: step("slow", after("a")) });
  steps.next("slow", WAIT);
  const running = await start();
  await steps.reached(running);
  running.signal("SIGINT");
  expect(await running.result).toMatchObject({ code: 1, result: "postponed" });
  expect((await apply()).result).toBe("applied");
  expect(steps.runs("a")).toHaveLength(1);
});

test("a lost runner needs a person, and /unlock also clears the lock in S3", async () => {
  const moto = await startMoto();
  onTestFinished(moto.stop);
  await moto.makeBucket("states");
  const { merged, startUntilStep, run, say, steps, step, clusterFiles, lastComment, clone } =
    await startScriptedWorld();
  const terraform = { backendConfig: moto.backendConfig("states", "prod") };
  const push = await merged(withBackend(clusterFiles({ a: step("a") }, { terraform }), "s3"));
  const running = await startUntilStep("a", push);
  await loseRunner(running, running.engine);
  expect(await moto.keys("states")).toContain("prod.tflock");

  expect((await run(push)).outputs.result).toBe("blocked");
  expect(lastComment(push.number)).toMatch(/The apply of prod was killed[^]*Next:.*`\/unlock prod`/);
  expect(await (await clone()).status()).toMatchObject({ state: "parked", why: "killed" });
  await say(push.number, "bob", "/retry");
  expect(steps.runs("a")).toHaveLength(1);

  const { outputs, log } = await say(push.number, "bob", "/unlock prod");
  expect(outputs.result, log).toBe("applied");
  expect(await moto.keys("states")).toEqual(["prod"]);
  expect(steps.runs("a")).toHaveLength(2);
});

/** Terraform's http backend, which can be told to refuse writes. */
async function startBackend() {
  const backend = { stored: "", refuses: true, address: "" };
  const server = createServer(async (request, response) => {
    const body = await text(request);
    if (request.method === "GET") return response.writeHead(backend.stored ? 200 : 404).end(backend.stored);
    if (!backend.refuses) backend.stored = body;
    response.writeHead(backend.refuses ? 403 : 200).end();
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close().closeAllConnections());
  backend.address = `http://127.0.0.1:${server.address().port}`;
  return backend;
}

async function tofu(cwd, ...args) {
  const { code, stderr } = await startChild("tofu", args, { cwd, env: cleanEnv() }).exited;
  expect(code, stderr).toBe(0);
}

test("state that its backend refuses is rescued encrypted, and never retried over", async () => {
  const [backend, key] = await Promise.all([startBackend(), ageKey()]);
  const { land, say, github, steps, step, clusterFiles, lastComment, record } = await startScriptedWorld();
  const { address } = backend;
  const options = { terraform: { backendConfig: { address } }, spec: { assets: { encryptTo: [key.recipient] } } };
  const { number, code, log } = await land(withBackend(clusterFiles({ a: step("a") }, options), "http"));
  const { rescued } = record().needsPerson;
  expect({ code, rescued }, log).toEqual({
    code: 1,
    rescued: expect.stringMatching(/rescued\/infra_.*\.tfstate\.age$/),
  });
  expect(lastComment(number)).toContain(rescued);
  expect(lastComment(number)).not.toContain("/retry");
  backend.refuses = false;
  expect((await say(number, "bob", "/retry")).outputs.result).toBe("blocked");

  // As the runbook says.
  const dir = await tempDir();
  writeFileSync(join(dir, "main.tf"), 'terraform {\n backend "http" {}\n}');
  writeFileSync(join(dir, "rescued.tfstate"), key.decrypt(github.bytes(rescued)));
  await tofu(dir, "init", `-backend-config=address=${address}`);
  await tofu(dir, "state", "push", "rescued.tfstate");
  const resumed = await say(number, "bob", "/unlock prod");
  expect(resumed.code, resumed.log).toBe(0);
  expect(record().converged).toBeDefined();
  expect(steps.runs("a")).toHaveLength(1);
});

test("with no encryptTo, the comment and the log say that the state was not rescued", async () => {
  const { address } = await startBackend();
  const { land, github, clusterFiles, lastComment } = await startScriptedWorld();
  const { number, log } = await land(
    withBackend(clusterFiles({ a: "1" }, { terraform: { backendConfig: { address } } }), "http"),
  );
  expect(lastComment(number)).toMatch(/\[!CAUTION\]\n.*NOT rescued.*\/unlock prod.*assets\.encryptTo/);
  expect(log).toMatch(/NO copy/);
  expect(github.paths().filter((path) => path.includes("tfstate"))).toEqual([]);
});

test("the CLI does not apply over unsaved state until errored.tfstate is dealt with", async () => {
  const backend = await startBackend();
  const { write, apply, repo, steps, step } = await startScriptedCli();
  await write({ a: step("a") }, { terraform: { backendConfig: { address: backend.address } } });
  const [main, errored] = ["main.tf", "errored.tfstate"].map((name) => join(repo, "prod", name));
  writeFileSync(main, readFileSync(main, "utf8").replace('"local"', '"http"'));
  expect((await apply()).stderr).toContain("errored.tfstate");
  backend.refuses = false;
  expect((await apply()).result).toBe("blocked");

  backend.stored = readFileSync(errored, "utf8");
  rmSync(errored);
  expect((await apply()).code).toBe(0);
  expect(steps.runs("a")).toHaveLength(1);
});
