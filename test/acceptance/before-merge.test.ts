import { expect, test } from "vitest";
import { startAction } from "../support/action.ts";
import { runFleet } from "../support/fleet.ts";
import { startScriptedWorld } from "../support/scripted-world.ts";
import { BREAK, loseRunner } from "../support/steps.ts";
import { root } from "../support/world.ts";

const OPTIONS = { files: { ".github/slipway.yaml": "rules: [{ apply: before-merge }]\n" }, tools: ["opentofu"] };
const GO = "/approve\n/apply";
const addon = (name, value) => ({ [`${name}/addon.tf`]: `resource "terraform_data" "addon" { input = "${value}" }\n` });

test("apply, fail, fix, apply and merge, with another merge meanwhile, and nothing is applied twice", async () => {
  const world = await startScriptedWorld(OPTIONS);
  const { github, steps, step, say, run, inputs, record } = world;
  await world.ship(world.clusterFiles({ a: "1" }));
  const other = await world.approved(addon("prod", "on"));
  const number = await world.open({
    "prod/main.tf": root({ a: "1", b: step("b"), c: step("c", "depends_on = [terraform_data.b]") }),
  });
  steps.next("c", BREAK);
  expect((await say(number, "bob", GO)).outputs.result).toBe("failed");
  expect([github.gate(number).state, github.gate(other).description]).toEqual([
    "pending",
    `Waiting for prod, reserved by #${number}`,
  ]);
  // The first release reads only version 1, and so cannot apply the default branch over this.
  expect(record()).toMatchObject({ version: 2, reservation: { pull: number } });

  await run(github.pushToPull(number, { "prod/main.tf": root({ a: "1", b: step("b"), c: "mended" }) }));
  const fixed = await say(number, "bob", GO);
  expect([fixed.outputs.result, github.gate(number).state, inputs().c], fixed.log).toEqual([
    "applied",
    "success",
    "mended",
  ]);

  const meanwhile = await run(github.merge(other));
  expect([meanwhile.code, meanwhile.outputs.result, inputs().addon]).toEqual([0, "postponed", undefined]);
  expect(await (await world.clone()).status()).toMatchObject({
    why: "reserved",
    reservation: { pull: number, by: "bob" },
  });

  const merged = await run(github.merge(number, { method: "squash" }));
  expect([merged.outputs.result, inputs().addon, steps.runs("b").length], merged.log).toEqual(["applied", "on", 1]);
  expect(record().version).toBe(1);
}, 240_000);

test("of two pull requests that race for two clusters one gets both, and its close asks before it rolls back", async () => {
  const world = await startScriptedWorld(OPTIONS);
  const { github, clusterFiles, run, inputs, record } = world;
  await world.ship({ ...clusterFiles({ a: "1" }, { name: "dev" }), ...clusterFiles({ a: "1" }) });
  const numbers = [];
  for (const value of ["first", "second"])
    numbers.push(await world.open({ ...addon("dev", value), ...addon("prod", value) }));
  github.advance(60);
  await Promise.all(numbers.map((number) => github.comment(number, "bob", GO)).map((event) => run(event)));

  const holder = record().reservation.pull;
  const [loser, value] = holder === numbers[0] ? [numbers[1], "first"] : [numbers[0], "second"];
  expect([record("dev").reservation.pull, inputs("dev").addon, inputs().addon]).toEqual([holder, value, value]);
  expect(world.planComment(loser)).toContain(`reserved by #${holder}`);
  expect(world.planComment(loser)).not.toContain("terraform_data");

  github.close(loser);
  const runs = await runFleet(world, github.close(holder));
  expect(runs.map(({ waves }) => waves.flat().sort())).toEqual([[], ["dev", "prod"]]);
  const issue = github.issues().find(({ title }) => title === "Cluster prod has changes that were not merged");
  expect([record().reservation, inputs().addon]).toEqual([undefined, value]);
  expect(world.planComment(issue.number)).toContain("delete terraform_data.addon");
  await world.say(issue.number, "bob", "/approve");
  expect([inputs(), inputs("dev").addon]).toEqual([{ a: "1" }, value]);
}, 240_000);

test("a run that is killed at each write, or lost inside the engine, keeps the reservation, and nothing is applied twice", async () => {
  const world = await startScriptedWorld(OPTIONS);
  const { github, steps, step, run, record } = world;
  const filesOf = (count) => world.clusterFiles({ [`r${count}`]: step(`r${count}`) }, { spec: { assets: false } });
  await world.ship(world.clusterFiles({}, { spec: { assets: false } }));
  const number = await world.open(filesOf(0));
  github.advance(60);
  const lost = await world.startUntilStep("r0", github.comment(number, "bob", GO));
  await loseRunner(lost, lost.engine);
  await world.say(number, "bob", "/unlock prod");
  expect(record().reservation.pull).toBe(number);

  /** Gives whether the run got as far as that write to the ledger. */
  const killAtWrite = async (event, write: number) => {
    let isKilled = false;
    const running = await startAction(github, event, OPTIONS);
    const kill = () => void ((isKilled = true), running.signal("SIGKILL"));
    github.fail({ on: "git/push", skip: write - 1, with: kill });
    await running.exited;
    github.clearFaults();
    await running.finish();
    return isKilled;
  };
  let count = 1;
  for (let isKilled = true; isKilled; count++) {
    await run(github.pushToPull(number, filesOf(count)));
    github.advance(60);
    isKilled = await killAtWrite(github.comment(number, "bob", GO), count);
    // The command of a run that died before its first write is taken in by the next one on its thread.
    const { log } = await run(github.schedule());
    if (github.gate(number).state !== "success")
      await world.say(number, "bob", record().needsPerson ? "/unlock prod" : "/help");
    const found = [github.gate(number).state, record().reservation.pull, steps.runs(`r${count}`).length];
    expect(found, `Write ${count}: ${log}`).toEqual(["success", number, 1]);
  }
  expect(count).toBeGreaterThan(5);

  const applied = world.state();
  const closed = github.close(number);
  for (count = 1; await killAtWrite(closed, count);) count++;
  await run(github.schedule());
  const asking = github.issues().filter(({ open }) => open);
  expect([record().reservation, world.state(), asking.map(({ title }) => title)]).toEqual([
    undefined,
    applied,
    ["Cluster prod has changes that were not merged"],
  ]);
  expect(count).toBeGreaterThan(2);
}, 600_000);
