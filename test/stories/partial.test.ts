import { expect, test } from "vitest";
import { stateOf } from "../../src/state/status.ts";
import { clusterFiles, policyOf, root, startStory } from "./harness/story.ts";

const TARGET = "/plan prod --target terraform_data.a";
const stages = ["one", "two"].map((name) => ({
  name,
  terraform: { dir: name, backendConfig: { path: `/states/${name}.tfstate` } },
}));

/** a and b are at 1, and a pull request of alice's takes both to 2. */
async function start(files = {}) {
  const story = startStory(files);
  await story.ship(clusterFiles({ a: "1", b: "1" }));
  return { story, github: story.github, number: await story.open(clusterFiles({ a: "2", b: "2" })) };
}

async function partlyApplied(files = {}) {
  const { story, github, number } = await start(files);
  await story.say(number, "dave", TARGET);
  await story.say(number, "bob", "/approve");
  const ran = await story.run(github.merge(number));
  return { story, github, number, ran, issue: github.issues()[0] };
}

test("a targeted apply leaves the rest in an issue, which neither the author nor the commenter can approve", async () => {
  const { story, github, number, ran, issue } = await partlyApplied();
  expect(story.planComment(number)).toMatch(/Partial plan of prod.*terraform_data\.a/);
  expect(story.planComment(number)).not.toContain("terraform_data.b");
  expect(ran).toMatchObject({ result: "applied", code: 0 });
  expect(story.inputs()).toEqual({ a: "2", b: "1" });
  expect(stateOf(story.record())).toBe("partly-applied");
  expect(story.lastComment(number)).toContain("## Partly applied: prod");
  expect(issue).toMatchObject({ title: "Cluster prod is partly applied", body: expect.stringContaining(`#${number}`) });
  expect(story.planComment(issue.number)).toContain("terraform_data.b");
  expect(story.planComment(issue.number)).not.toContain("terraform_data.a");

  await story.run(github.schedule());
  await story.say(number, "alice", "/apply");
  for (const author of ["alice", "dave"]) await story.say(issue.number, author, "/approve");
  expect(story.inputs()).toEqual({ a: "2", b: "1" });
  await story.say(issue.number, "bob", "/approve");
  expect(story.inputs()).toEqual({ a: "2", b: "2" });
  expect(stateOf(story.record())).toBe("converged");
  expect(github.issues().filter(({ open }) => open)).toEqual([]);
});

test("a part needs approval, and its approval covers no more once the whole is planned again", async () => {
  const { story, github, number } = await start();
  await story.say(number, "alice", TARGET);
  expect(story.gate(number)).toBe("pending");
  await story.say(number, "bob", "/approve");
  await story.run(github.pushToPull(number, { "README.md": "More\n" }));
  expect(story.gate(number)).toBe("success");
  await story.say(number, "alice", "/plan");
  expect(story.gate(number)).toBe("pending");
  expect((await story.run(github.merge(number))).result).toBe("blocked");
  expect(story.inputs()).toEqual({ a: "1", b: "1" });
});

test("after a failed apply, a target gets past the broken object, and the old approval does not retry the rest", async () => {
  const { story, github, number } = await start();
  await story.say(number, "bob", "/approve");
  story.cloud.failNext("apply", { address: "terraform_data.a" });
  expect((await story.run(github.merge(number))).result).toBe("failed");
  await story.say(number, "alice", "/plan prod --target terraform_data.b");
  await story.say(number, "bob", "/approve");
  expect(story.inputs()).toEqual({ a: "1", b: "2" });
  expect(story.planComment(github.issues()[0].number)).toContain("terraform_data.a");
});

test("on a cluster issue, a part leaves the rest on the same issue, and an empty part closes nothing", async () => {
  const story = startStory();
  const { github } = story;
  await story.ship(clusterFiles({ a: "1", b: "1", c: "1" }));
  for (const name of ["a", "b"]) story.changeByHand(name, "9");
  await story.run(github.schedule());
  const [{ number }] = github.issues();
  await story.say(number, "alice", "/plan prod --target terraform_data.c");
  await story.run(github.schedule());
  expect(github.issues()).toMatchObject([{ open: true }]);

  await story.say(number, "alice", TARGET);
  await story.say(number, "bob", "/approve");
  expect(story.inputs()).toEqual({ a: "1", b: "9", c: "1" });
  expect(github.issues()).toMatchObject([{ open: true, title: "Cluster prod is partly applied" }]);
  await story.say(number, "bob", "/approve");
  expect(story.inputs()).toEqual({ a: "1", b: "1", c: "1" });
});

test("an approval that waited out a freeze is not called expired once a part is applied", async () => {
  const { story, github, number } = await start(policyOf({ approvalMaxAge: "1h" }));
  await story.say(number, "bob", "/freeze prod holidays");
  await story.say(number, "dave", TARGET);
  await story.say(number, "bob", "/approve");
  await story.run(github.merge(number));
  github.advance(2 * 3600);
  await story.say(number, "bob", "/unfreeze prod");
  expect(story.inputs()).toEqual({ a: "2", b: "1" });
  expect(story.planComment(number)).not.toContain("expired");
});

test("a reviewed pull request takes the rest along, and one that needs no review does not", async () => {
  const { story, github } = await partlyApplied(policyOf({ authors: ["renovate[bot]"], approvals: 0 }));
  const bump = await story.open(clusterFiles({ a: "3", b: "2" }), { by: "renovate[bot]" });
  expect((await story.run(github.merge(bump))).result).toBe("blocked");
  expect(story.inputs()).toEqual({ a: "2", b: "1" });
  await story.ship(clusterFiles({ a: "3", b: "4" }));
  expect(story.inputs()).toEqual({ a: "3", b: "4" });
  expect(github.issues().filter(({ open }) => open)).toEqual([]);
});

test("--stage applies one stage, and a cluster that comes after waits for the rest", async () => {
  const files = (input) => ({
    "prod/cluster.slipway.yaml": JSON.stringify({ name: "prod", stages }),
    "prod/one/main.tf": root({ a: input }),
    "prod/two/main.tf": root({ a: input }),
    ...clusterFiles({ a: input }, { name: "edge", spec: { after: ["prod"] } }),
  });
  const story = startStory();
  await story.ship(files("1"));
  const number = await story.open(files("2"));
  await story.say(number, "alice", "/plan --stage two");
  expect(story.lastComment(number)).toContain("needs exactly one cluster");
  await story.say(number, "alice", "/plan prod --stage two");
  await story.say(number, "bob", "/approve");
  await story.run(story.github.merge(number));
  const inputs = () => ["one", "two", "edge"].map((name) => story.inputs(name).a);
  expect(inputs()).toEqual(["1", "2", "1"]);
  await story.say(story.record().issue, "bob", "/approve");
  expect(inputs()).toEqual(["2", "2", "2"]);
});

test("a part of a teardown cannot pass over a stage that goes first", async () => {
  const spec = (state) => ({ "prod/cluster.slipway.yaml": JSON.stringify({ name: "prod", state, stages }) });
  const story = startStory();
  await story.ship({ ...spec("present"), "prod/one/main.tf": root({ a: "1" }), "prod/two/main.tf": root({ a: "1" }) });
  const number = await story.open(spec("absent"));
  for (const flags of ["--stage one", "--target terraform_data.a"]) {
    await story.say(number, "alice", `/plan prod ${flags}`);
    expect(story.planComment(number)).toContain("stage two is torn down before it");
  }
  await story.say(number, "alice", "/plan prod --stage two");
  await story.say(number, "bob", "/approve prod --allow-destroy");
  await story.run(story.github.merge(number));
  expect([story.inputs("one"), story.inputs("two")]).toEqual([{ a: "1" }, {}]);
  await story.say(story.record().issue, "alice", "/plan prod --stage one");
  await story.say(story.record().issue, "bob", "/approve prod --allow-destroy");
  expect(story.inputs("one")).toEqual({});
});

test.each([
  ["--target terraform_data.a --target terraform_data.nope", "--target terraform_data.nope matches nothing in prod"],
  ["--target Deployment/web/a", "--target Deployment/web/a matches nothing in prod"],
  ["--stage infar", "--stage infar is no stage of prod"],
])("%s is refused by name, and an earlier approval then applies nothing", async (flags, words) => {
  const { story, github, number } = await start();
  await story.say(number, "bob", "/approve");
  await story.say(number, "alice", `/plan prod ${flags}`);
  expect(story.planComment(number)).toContain(words);
  expect(story.planComment(number)).toContain("prod: the plan failed.");
  expect(story.gate(number)).toBe("failure");
  await story.run(github.merge(number));
  expect(story.inputs()).toEqual({ a: "1", b: "1" });
});

test("after the merge, the /plan that takes back a target which matches nothing leads on to the whole", async () => {
  const { story, github, number } = await start();
  await story.say(number, "bob", "/approve");
  await story.say(number, "alice", "/plan prod --target terraform_data.nope");
  expect((await story.run(github.merge(number))).result).toBe("failed");
  await story.say(number, "alice", "/plan");
  expect(story.lastComment(number)).toContain("/approve prod");
  await story.say(number, "bob", "/approve");
  expect(story.inputs()).toEqual({ a: "2", b: "2" });
});

test("when a later merge removes the target, the pull request that asked for it says how to take it back", async () => {
  const { story, github } = await start();
  const asking = await story.open(clusterFiles({ a: "1", b: "1", c: "1" }));
  await story.say(asking, "alice", "/plan prod --target terraform_data.c");
  await story.say(asking, "bob", "/approve");
  github.merge(asking);
  const { number: later } = github.openPull(clusterFiles({ a: "3", b: "1" }));
  await story.run(github.merge(later));
  expect(story.planComment(asking)).toMatch(/terraform_data\.c matches nothing[^]*\/plan/);

  await story.say(asking, "alice", "/plan");
  for (const number of [asking, later]) await story.say(number, "bob", "/approve");
  expect(story.inputs()).toEqual({ a: "3", b: "1" });
});

test("a fleet applies the part in one run, and asks about the rest in the next", async () => {
  const { story, github, number } = await start();
  await story.say(number, "alice", TARGET);
  await story.say(number, "bob", "/approve");
  const codes = [];
  for (let fleet = await story.fleet(github.merge(number)); fleet; fleet = await fleet.next())
    codes.push((await fleet.finish()).code);
  expect([codes, story.inputs()]).toEqual([[0, 0], { a: "2", b: "1" }]);
  expect(story.planComment(story.record().issue)).toContain("terraform_data.b");
});
