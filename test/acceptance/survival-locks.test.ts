import { expect, test } from "vitest";
import { BREAK } from "../support/steps.ts";
import { startScriptedWorld } from "../support/scripted-world.ts";
import { root } from "../support/world.ts";

/** Two stages with a root each. */
function twoStages({ stateFile, step }) {
  const stage = (name) => ({ name, terraform: { dir: name, backendConfig: { path: stateFile(name) } } });
  return {
    "prod/cluster.slipway.yaml": JSON.stringify({ name: "prod", stages: [stage("one"), stage("two")] }),
    "prod/one/main.tf": root({ a: step("a") }),
    "prod/two/main.tf": root({ b: "1" }),
  };
}

test("a failed cluster stays parked, until /retry or new inputs", async () => {
  const { land, run, say, github, steps, step, clusterFiles, lastComment, clone, inputs } = await startScriptedWorld();
  steps.next("a", BREAK, BREAK);
  const { number, code } = await land(clusterFiles({ a: step("a") }));
  expect(code).toBe(1);
  expect(lastComment(number)).toMatch(/wrong shape[^]*`\/retry`/);
  const said = github.botComments(number);

  await run(github.push({ "NOTES.md": "Unrelated.\n" }));
  expect(steps.runs("a")).toHaveLength(1);
  expect(github.botComments(number)).toEqual(said);
  const { status, cli } = await clone();
  expect(await status()).toMatchObject({ state: "parked", why: "failed", threads: [number] });
  expect((await cli("status")).stdout).toMatch(new RegExp(`^prod  parked  It failed: .+ See #${number}\\.`));

  expect((await say(number, "alice", "/retry")).outputs.result).toBe("failed");
  expect(steps.runs("a")).toHaveLength(2);
  const fix = await land({ "prod/main.tf": root({ a: "mended" }) });
  expect(fix.outputs.result, fix.log).toBe("applied");
  expect(inputs()).toEqual({ a: "mended" });
  expect(lastComment(number)).toContain("Applied");
});

test("a run that finds the lock held succeeds, and the holder takes its work over", async () => {
  const world = await startScriptedWorld();
  const { merged, startUntilStep, run, say, steps, step, clusterFiles, inputs, lastComment, clone } = world;
  const first = await merged(clusterFiles({ a: step("a") }));
  const holder = await startUntilStep("a", first);
  const second = await merged({ "prod/more.tf": 'resource "terraform_data" "b" { input = "2" }' });

  const { code, outputs, log } = await run(second);
  expect({ code, result: outputs.result }).toEqual({ code: 0, result: "postponed" });
  expect(log).toContain("locked by another run");
  expect(await (await clone()).status()).toMatchObject({ state: "locked", lock: { holder: holder.run } });
  await say(first.number, "bob", "/unlock prod");
  // On a slow machine, the holder's progress comment can follow the reply.
  const reply = world.github.botComments(first.number).findLast((body) => !body.includes("slipway:progress"));
  expect(reply).toContain("not carried out");

  steps.open();
  const ran = await holder.finish();
  expect(ran.outputs.result, ran.log).toBe("applied");
  expect(inputs().b).toBe("2");
  expect(steps.runs("a")).toHaveLength(1);
  expect(lastComment(second.number)).toContain("Applied");
});

test("a dead run's lock is taken over once GitHub says that the run has ended, and not before", async () => {
  const { merged, startUntilStep, run, github, steps, clusterFiles, inputs, record } = await startScriptedWorld();
  const push = await merged(clusterFiles({ a: "1" }, { spec: { setup: steps.command("$SLIPWAY_PHASE") } }));
  const doomed = github.startRun(push);
  const running = await startUntilStep("apply", push, { run: doomed });
  running.signal("SIGKILL");
  await running.finish({ post: false });
  steps.open();

  github.advance(7 * 86_400);
  expect((await run(push)).outputs.result).toBe("postponed");
  github.endRun(doomed, "failure");
  github.fail({ on: "actions/get-workflow-run-attempt", with: 404 });
  const unsure = await run(push);
  expect(unsure.code).toBe(1);
  expect(unsure.log).toContain("/unlock prod");
  expect(inputs()).toEqual({});

  expect((await run(push, { rerun: doomed })).outputs.result).toBe("applied");
  expect(inputs()).toEqual({ a: "1" });
  expect(record().lock).toBeUndefined();
});

test.each([
  { stop: "/hold the pager is ringing", said: "the pager is ringing", resume: "/unhold" },
  { stop: "/approve cancel", said: "/approve", resume: "/approve" },
])("$stop during an apply stops it before the next stage", async ({ stop, said, resume }) => {
  const world = await startScriptedWorld();
  const { merged, startUntilStep, github, steps, say, state, lastComment } = world;
  const push = await merged(twoStages(world));
  const running = await startUntilStep("a", push);
  github.comment(push.number, "bob", stop);
  steps.open();

  expect((await running.finish()).outputs.result).toBe("blocked");
  expect([state("one"), state("two")].map(Object.keys)).toEqual([["a"], []]);
  expect(lastComment(push.number)).toContain(said);

  expect((await say(push.number, "bob", resume)).outputs.result).toBe("applied");
  expect(Object.keys(state("two"))).toEqual(["b"]);
  expect(steps.runs("a")).toHaveLength(1);
});

test("past the deadline no step starts, and the next run does the rest", async () => {
  const { merged, run, clusterFiles, inputs } = await startScriptedWorld();
  const push = await merged(clusterFiles({ a: "1" }));
  const { code, outputs, log } = await run(push, { inputs: { deadline: "1ms" } });
  expect({ code, result: outputs.result }).toEqual({ code: 0, result: "postponed" });
  expect(log).toContain("deadline passed");
  expect(inputs()).toEqual({});
  expect((await run(push)).outputs.result).toBe("applied");
});
