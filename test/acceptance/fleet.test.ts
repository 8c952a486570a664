import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { digestOf } from "../../src/lib/digest.ts";
import { startAction } from "../support/action.ts";
import { runFleet, startFleet } from "../support/fleet.ts";
import { startWorld } from "../support/world.ts";

const POLICY = { ".github/slipway.yaml": 'rules: [{ environment: "{cluster}", planEnvironment: "{cluster}-plan" }]' };
const clusters = (world, names, input = "1") =>
  Object.assign({}, ...names.map((name) => world.clusterFiles({ a: input }, { name })));
const resultFile = (fleet, cluster) => join(fleet.dir, fleet.entry(cluster).artifact, "1.json");
const writes = (github) =>
  github.requests.filter(({ method, operation }) => method !== "GET" && operation !== "git/fetch");

/** Changes a result as code inside its job could: the sum is made to fit. */
function rewrite(file, change) {
  const result = JSON.parse(readFileSync(file, "utf8"));
  change(result.body, result);
  writeFileSync(file, JSON.stringify({ ...result, sum: digestOf(result.body) }));
}

test("a plan job writes nothing, and what it returns is its cluster's plan or a failure", async () => {
  const world = await startWorld({ files: POLICY });
  const { github } = world;
  const names = ["sound", "dead", "cut", "stale", "posing", "misshapen"];
  const opened = github.openPull(clusters(world, names));
  const earlier = await startFleet(world, opened);
  await earlier.job("stale");

  const fleet = await startFleet(world, github.pushToPull(opened.number, clusters(world, names, "2")));
  expect(fleet.entry("sound")).toMatchObject({ cluster: "sound", phase: "plan", environment: "sound-plan" });
  const before = writes(github).length;
  for (const name of ["sound", "cut", "posing", "misshapen"]) expect((await fleet.job(name)).code).toBe(0);
  expect(writes(github)).toHaveLength(before);

  const other = github.openIssue({ title: "Another thread", body: "" }).number;
  rewrite(resultFile(fleet, "sound"), (body) => {
    Object.assign(body, { closeIssue: other, alsoNotify: [other], done: { closeIssue: other } });
    Object.assign(body.planData, { inputs: "forged", governs: ["forged"] });
  });
  writeFileSync(resultFile(fleet, "cut"), readFileSync(resultFile(fleet, "cut")).subarray(0, 200));
  cpSync(resultFile(earlier, "stale"), resultFile(fleet, "stale"));
  rewrite(resultFile(fleet, "posing"), (body) => (body.planData.plan.cluster = "dead"));
  rewrite(resultFile(fleet, "misshapen"), (body) => (body.planData.view.stages[0].outputs = 7));

  expect((await fleet.report()).code).toBe(1);
  const comment = world.planComment(opened.number);
  expect(comment).toContain("plan dead ended with no result");
  expect(comment).toContain("plan cut gave a damaged result");
  expect(comment).toContain("plan stale gave a result for another commit or run");
  expect(comment).toContain("plan posing gave the result of another cluster");
  expect(comment).toContain("plan misshapen gave a damaged result");
  expect(comment).toContain("terraform_data.a");
  expect(github.file(`threads/0/${opened.number}.json`, "slipway/ledger")).not.toContain("forged");
  expect(github.comments(other)).toEqual([]);
  await world.say(opened.number, "bob", "/approve");
  expect(github.gate(opened.number).state).toBe("error");
});

test("a route that was replaced, or is another run's, is refused whole", async () => {
  const world = await startWorld();
  const opened = world.github.openPull(world.clusterFiles({ a: "1" }));
  const fleet = await startFleet(world, opened);
  expect((await world.run(opened, { inputs: fleet.inputsOf("prod") })).log).toContain("made by another run");
  expect((await fleet.job("nobody")).log).toContain("names no cluster that this run works on");

  const file = join(fleet.dir, "slipway-route/route.json");
  writeFileSync(file, readFileSync(file, "utf8").replace('"alice"', '"carol"'));
  const { code, log } = await fleet.report();
  expect([code, world.github.botComments(opened.number)]).toEqual([1, []]);
  expect(log).toContain("is not the one that route-digest names");
});

test("a job that was killed with the lock can be run again, as the same run's next attempt", async () => {
  const world = await startWorld();
  const { github } = world;
  const [locked, go] = [join(world.dir, "locked"), join(world.dir, "go")];
  const setup = `if [ $SLIPWAY_PHASE = apply ]; then touch ${locked}; until [ -e ${go} ]; do sleep 0.1; done; fi`;
  const event = github.merge(await world.approved(world.clusterFiles({ a: "1" }, { spec: { setup } })));
  const fleet = await startFleet(world, event);
  const job = await startAction(github, event, { run: fleet.run, inputs: fleet.inputsOf("prod") });
  await expect.poll(() => existsSync(locked)).toBe(true);
  job.signal("SIGKILL");
  writeFileSync(go, "");
  await job.finish({ post: false });
  expect((await fleet.report()).outputs).toMatchObject({ result: "failed", resume: "" });
  expect(world.record().lock).toBeDefined();

  await fleet.job("prod", { run: github.startRun(event, fleet.run) });
  expect([world.inputs(), world.record().lock]).toEqual([{ a: "1" }, undefined]);
});

test("a schedule finds drift in a plan job, and its approval repairs it", async () => {
  const world = await startWorld();
  const { github } = world;
  await world.ship(world.clusterFiles({ a: "1" }));
  writeFileSync(world.stateFile(), readFileSync(world.stateFile(), "utf8").replaceAll('"value":"1"', '"value":"2"'));
  expect(world.inputs()).toEqual({ a: "2" });
  expect((await runFleet(world, github.schedule())).map(({ waves }) => waves[0])).toEqual([["prod"]]);
  github.advance(60);
  await runFleet(world, github.comment(github.issues()[0].number, "bob", "/approve"));
  expect(world.inputs()).toEqual({ a: "1" });
});

test("more clusters than a matrix holds share jobs, and more environments than that take another run", async () => {
  const world = await startWorld();
  const names = Array.from({ length: 300 }, (_, at) => `c${String(at).padStart(3, "0")}`);
  const opened = world.github.openPull(clusters(world, names));
  const shared = await startFleet(world, opened);
  expect(shared.waves[0]).toHaveLength(150);
  expect(JSON.parse((await shared.job("c000 c001")).outputs.clusters)).toEqual(["c000", "c001"]);

  world.github.push(POLICY);
  const apart = await startFleet(world, opened);
  expect(apart.waves[0]).toHaveLength(256);
  await apart.job("c000");
  const { resume } = (await apart.report()).outputs;
  const next = await startFleet(world, world.github.dispatch({ inputs: { resume } }), { resume });
  expect(next.waves[0].map(({ cluster }) => cluster)).toEqual(names.slice(256));
  await next.job("c299");
  await next.report();
  const { plans, revisions } = JSON.parse(world.github.file(`threads/0/${opened.number}.json`, "slipway/ledger"));
  const planned = revisions
    .at(-1)
    .plans.map((id) => plans[id].plan)
    .filter(({ stages }) => stages[0].kind === "planned");
  expect(planned.map(({ cluster }) => cluster)).toEqual(["c000", "c299"]);
});
