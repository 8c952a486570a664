import { expect, test } from "vitest";
import { addApplies, addFinishedThreads } from "../support/old-ledger.ts";
import { startScriptedWorld, startScriptedCli } from "../support/scripted-world.ts";
import { writeFiles } from "../support/temp.ts";
import { root } from "../support/world.ts";

const LEDGER = "slipway/ledger";

test("a force-push that takes an applied change back asks on a cluster issue", async () => {
  const { land, run, say, github, clusterFiles, inputs } = await startScriptedWorld();
  await land(clusterFiles({ a: "1" }));
  const earlier = github.tip();
  await land({ "prod/main.tf": root({ a: "1", b: "2" }) });

  expect((await run(github.forcePush(earlier))).outputs.result).toBe("blocked");
  expect(inputs()).toEqual({ a: "1", b: "2" });
  const [issue] = github.issues();
  expect(issue.title).toContain("force-push");

  expect((await say(issue.number, "bob", "/approve")).outputs.result).toBe("applied");
  expect(inputs()).toEqual({ a: "1" });
  expect(github.issues()).toMatchObject([{ open: false }]);
});

test("a force-push that leaves the inputs as they were applied asks nobody", async () => {
  const { land, run, github, clusterFiles, inputs } = await startScriptedWorld();
  const [start, files] = [github.tip(), clusterFiles({ a: "1" })];
  await land(files);
  expect((await run(github.push(files, { onto: start, message: "Squash the history" }))).code).toBe(0);
  expect((await land({ "prod/main.tf": root({ a: "2" }) })).outputs.result).toBe("applied");
  expect(inputs()).toEqual({ a: "2" });
  expect(github.issues()).toEqual([]);
});

test("after the ledger is deleted, a cluster that matches is adopted, and lost approvals are asked for again", async () => {
  const { land, merged, run, say, github, clusterFiles, inputs, record } = await startScriptedWorld();
  await land(clusterFiles({ a: "1" }));
  github.deleteBranch(LEDGER);
  expect((await run(github.push({ "NOTES.md": "Unrelated.\n" }))).code).toBe(0);
  expect(record().converged.commit).toBe(github.tip());

  const push = await merged({ "prod/main.tf": root({ a: "2" }) });
  github.deleteBranch(LEDGER);
  expect((await run(push)).outputs.result).toBe("blocked");
  expect(inputs()).toEqual({ a: "1" });
  const { outputs, log } = await say(push.number, "bob", "/approve");
  expect(outputs.result, log).toBe("applied");
  expect(inputs()).toEqual({ a: "2" });
});

test("a damaged or newer record stops its own cluster, and is not overwritten", async () => {
  const { land, merged, run, github, clusterFiles, inputs, record, clone } = await startScriptedWorld();
  const both = (value) => ({ ...clusterFiles({ a: value }), ...clusterFiles({ a: value }, { name: "staging" }) });
  await land(both("1"));
  const push = await merged(both("2"));
  const [path, sound] = ["clusters/prod.json", record()];

  for (const [text, message] of [
    ['{"version": 1, "name": "pr', /clusters\/prod\.json.* is damaged/],
    [JSON.stringify({ ...sound, version: 2 }), /has version 2.*Upgrade Slipway/],
  ]) {
    github.push({ [path]: text }, { branch: LEDGER });
    const { code, log } = await run(push);
    expect(code).toBe(1);
    expect(log).toMatch(message);
    expect(github.file(path, LEDGER)).toBe(text);
    expect([inputs("prod"), inputs("staging")], log).toEqual([{ a: "1" }, { a: "2" }]);
  }
  const status = await (await clone()).cli("status");
  expect(status).toMatchObject({ code: 1, stdout: expect.stringMatching(/^prod +unreadable\nstaging +applied/) });

  github.push({ [path]: JSON.stringify(sound) }, { branch: LEDGER });
  await run(push);
  expect(inputs("prod")).toEqual({ a: "2" });
});

test("--break-glass is needed beside a ledger, is recorded, voids open approvals, and gets a review", async () => {
  const { land, approved, run, github, clusterFiles, inputs, clone, record } = await startScriptedWorld();
  await land(clusterFiles({ a: "1" }));
  const open = await approved({ "prod/more.tf": 'resource "terraform_data" "b" {}' });
  const { dir, cli, status } = await clone();
  expect(await status()).toMatchObject({ state: "applied", applied: { commit: record().converged.commit } });
  await writeFiles(dir, { "prod/main.tf": root({ a: "urgent" }) });
  expect(await status()).toMatchObject({ state: "due", why: "inputs-changed" });

  expect(await cli("apply --yes")).toMatchObject({ code: 1, stderr: expect.stringContaining("--break-glass") });
  expect(inputs()).toEqual({ a: "1" });
  expect((await cli("apply --yes --reason outage")).stderr).toContain("--reason is only for --break-glass");
  const broken = await cli("apply --yes --break-glass --reason @acme/all");
  expect(broken.code, broken.stderr).toBe(0);
  expect(inputs()).toEqual({ a: "urgent" });
  expect(github.git("log", "--format=%s", LEDGER)).toContain("Carol broke the glass on prod");

  await run(github.openPull({ "README.md": "More\n" }));
  const [review] = github.issues();
  expect(review.title).toBe("Review the break-glass apply in prod");
  expect(review.body).toMatch(
    /`Carol` ran.*“`@acme\/all`”[^]*uncommitted edits to `prod\/main.tf`[^]*update terraform_data\.a/,
  );
  expect(github.botComments(open).at(-1)).toContain(`its approvals are void. #${review.number} says`);
  expect(github.gate(open).state).not.toBe("success");

  expect((await run(github.merge(open))).outputs.result).toBe("blocked");
  expect([inputs(), github.issues().length]).toEqual([{ a: "urgent" }, 1]);
});

test("declining the plan of --break-glass leaves a cluster that needs a person as it was", async () => {
  const { land, github, clusterFiles, clone, record } = await startScriptedWorld();
  await land(clusterFiles({ a: "1" }));
  const needsPerson = { why: "killed" };
  github.push({ "clusters/prod.json": JSON.stringify({ ...record(), needsPerson }) }, { branch: LEDGER });
  const { dir, cli } = await clone();
  await writeFiles(dir, { "prod/main.tf": root({ a: "2" }) });
  expect((await cli("apply --break-glass", { input: "no\n" })).code).toBe(3);
  expect(record()).toMatchObject({ needsPerson });
});

test("with no remote, status reads the clone's own records", async () => {
  const { write, apply, cli } = await startScriptedCli();
  await write({ a: "1" });
  expect(await cli("status")).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^prod {2}due {2}Slipway has no record of it yet/),
  });
  await apply();
  expect(JSON.parse((await cli("status --json")).stdout)).toMatchObject({
    ledger: "local",
    clusters: [{ name: "prod", state: "applied" }],
  });
});

test("a long journal leaves the tip, and the log and a plan file that was used still find it", async () => {
  const { land, github, clusterFiles, inputs, clone, record } = await startScriptedWorld();
  await land(clusterFiles({ a: "1" }));
  const { cli } = await clone();
  await cli("plan --replace terraform_data.a --out once.json");
  expect((await cli("apply --plan once.json --break-glass")).code).toBe(0);
  const numbers = Array.from({ length: 60 }, (_, index) => 1001 + index);
  addFinishedThreads(github, numbers);
  addApplies(github, numbers);

  await land({ "prod/more.tf": 'resource "terraform_data" "b" {}' });
  expect(record()).toMatchObject({ seq: 64, journal: [{ address: "terraform_data.b" }], archive: { upTo: 63 } });
  const { applies } = JSON.parse((await cli("log prod --json")).stdout);
  expect(applies.slice(1).map(({ threads }) => threads[0].number)).toEqual(numbers.reverse().slice(0, 49));

  await cli("apply --plan once.json --break-glass");
  expect(github.git("log", "--format=%s", LEDGER)).toContain("Restore the older journal of prod");
  expect(Object.keys(inputs())).toEqual(["a", "b"]);
});
