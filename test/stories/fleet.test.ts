import { expect, test } from "vitest";
import { clusterFiles, policyOf, startStory } from "./harness/story.ts";

test("a fleet plans and applies two waves, each in its environment", async () => {
  const story = startStory(policyOf({ environment: "{cluster}" }));
  const { github } = story;
  const opened = github.openPull({
    ...clusterFiles({ a: "1" }, { name: "dev" }),
    ...clusterFiles({ a: "2" }, { spec: { after: ["dev"] } }),
  });
  expect((await (await story.fleet(opened)).finish()).result).toBe("changes");
  await story.say(opened.number, "bob", "/approve");

  const fleet = await story.fleet(github.merge(opened.number));
  expect(fleet.jobs).toMatchObject([
    { environment: "dev", wave: 0 },
    { environment: "prod", wave: 1 },
  ]);
  expect(await fleet.finish()).toMatchObject({ result: "applied", code: 0 });
  expect([story.inputs("dev"), story.inputs(), fleet.next()]).toEqual([{ a: "1" }, { a: "2" }, undefined]);
});

/** A whole run, and each run that it starts. Gives the report of each, with the clusters of its jobs. */
async function runFleet(story, event) {
  const runs = [];
  for (let fleet = await story.fleet(event); fleet; fleet = await fleet.next()) {
    runs.push({ ...(await fleet.finish()), jobs: fleet.jobs.map(({ wave, clusters }) => [wave, ...clusters]) });
  }
  return runs;
}

test("an apply job that never starts fails the run, holds back its successor, and leaves both to the next run", async () => {
  const story = startStory();
  const { github } = story;
  const number = await story.approved({
    ...clusterFiles({ a: "1" }, { name: "dead" }),
    ...clusterFiles({ a: "1" }, { name: "lost" }),
    ...clusterFiles({ a: "1" }, { name: "later", spec: { after: ["dead"] } }),
  });
  const fleet = await story.fleet(github.merge(number));
  await fleet.job("lost", { loseResult: true });
  await fleet.job("later");

  expect([(await fleet.report()).code, fleet.next()]).toEqual([1, undefined]);
  expect(story.lastComment(number)).toContain("**dead:** The apply never started");
  expect(story.lastComment(number)).not.toContain("**lost:**");
  expect([story.inputs("dead"), story.inputs("later")]).toEqual([{}, {}]);

  const [next] = await runFleet(story, github.schedule());
  expect(next.jobs).toEqual([
    [0, "dead"],
    [1, "later"],
  ]);
  expect([story.inputs("dead"), story.inputs("later")]).toEqual([{ a: "1" }, { a: "1" }]);
});

test("a push between route and apply is not planned with the apply's credentials, and is not stranded", async () => {
  const story = startStory();
  const { github } = story;
  const files = (input) => clusterFiles({ a: input }, { spec: { setup: "./login.sh" } });
  const fleet = await story.fleet(github.merge(await story.approved(files("1"))));
  github.push(files("2"));
  const before = [...story.commands];
  expect(before).toContain("./login.sh");
  await fleet.job("prod");
  expect(story.commands).toEqual(before);

  await fleet.report();
  const next = await fleet.next();
  expect(next.phase).toBe("plan");
  await next.finish();
  const [issue] = github.issues();
  github.advance(60);
  await runFleet(story, github.comment(issue.number, "bob", "/approve"));
  expect(story.inputs()).toEqual({ a: "2" });
});

test("a blocked cluster whose new plan needs nobody is applied by the next run", async () => {
  const story = startStory(policyOf({ approvals: 0 }));
  const { github } = story;
  // It is merged before it was ever planned.
  const runs = await runFleet(story, github.merge(github.openPull(clusterFiles({ a: "1" })).number));
  expect(runs.at(-1).result).toBe("applied");
  expect(story.inputs()).toEqual({ a: "1" });
});

test("plans wait for a run with no apply job", async () => {
  const story = startStory();
  const { github } = story;
  const event = github.merge(await story.approved(clusterFiles({ a: "1" }, { name: "approved" })));
  github.push(clusterFiles({ a: "1" }, { name: "pushed" }));
  const runs = await runFleet(story, event);
  expect(runs.map(({ jobs }) => jobs)).toEqual([[[0, "approved"]], [[0, "pushed"]]]);
  expect([story.inputs("approved"), story.inputs("pushed")]).toEqual([{ a: "1" }, {}]);
  expect(github.issues()).toHaveLength(1);
});

test("mode auto refuses a cluster that has an environment, before its merge and after", async () => {
  const story = startStory(policyOf({ environment: "live" }));
  const { github } = story;
  const opened = github.openPull(clusterFiles({ a: "1" }));
  expect((await story.run(opened)).code).toBe(1);
  expect(story.planComment(opened.number)).toContain("slipway init --fleet");

  await runFleet(story, opened);
  await story.say(opened.number, "bob", "/approve");
  expect((await story.run(github.merge(opened.number))).code).toBe(1);
  expect(story.lastComment(opened.number)).toContain("slipway init --fleet");
  expect(story.inputs()).toEqual({});
});
