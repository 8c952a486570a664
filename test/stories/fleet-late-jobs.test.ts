import { expect, test } from "vitest";
import { clusterFiles, policyOf, startStory } from "./harness/story.ts";

/** Planned by the fleet workflow, and approved by bob. */
async function approved(story, changes) {
  const opened = story.github.openPull(changes);
  await (await story.fleet(opened)).finish();
  await story.say(opened.number, "bob", "/approve");
  return opened.number;
}

const devThenProd = {
  ...clusterFiles({ a: "1" }, { name: "dev" }),
  ...clusterFiles({ a: "1" }, { spec: { after: ["dev"] } }),
};

test.each(["starts late", "is run again"])("a job that %s applies only in today's environment", async (how) => {
  const story = startStory(policyOf({ environment: "staging" }));
  const { github } = story;
  const first = await story.fleet(github.merge(await approved(story, clusterFiles({ a: "1" }))));
  if (how === "is run again") {
    await first.finish();
    first.rerun();
  }
  const before = story.inputs();
  const moved = { ...clusterFiles({ a: "2" }), ...policyOf({ environment: "production" }) };
  const number = await approved(story, moved);
  await (await story.fleet(github.merge(number))).report();

  expect((await first.job()).note).toContain('now gives prod the environment "production"');
  await first.report();
  expect(story.inputs()).toEqual(before);
  const next = await first.next();
  expect(next.jobs).toMatchObject([{ environment: "production" }]);
  await next.finish();
  expect(story.inputs()).toEqual({ a: "2" });
});

test("mode auto applies nothing once the policy has given the cluster an environment", async () => {
  const story = startStory();
  const { github } = story;
  const number = await story.approved(clusterFiles({ a: "1" }));
  const onLock = () => github.push(policyOf({ environment: "production" }));
  expect((await story.run(github.merge(number), { onLock })).code).toBe(1);
  expect(story.inputs()).toEqual({});
  expect(story.lastComment(number)).toContain("slipway init --fleet");
});

test("a plan job runs no code in an environment that the policy no longer names", async () => {
  const story = startStory(policyOf({ planEnvironment: "old" }));
  const opened = story.github.openPull(clusterFiles({ a: "1" }));
  const fleet = await story.fleet(opened);
  story.github.push(policyOf({ planEnvironment: "new" }));
  await fleet.finish();
  expect(story.cloud.calls).toEqual([]);
  const next = await fleet.next();
  expect(next.jobs).toMatchObject([{ environment: "new" }]);
  expect((await next.finish()).result).toBe("changes");
});

test("a job that was rejected never started, and only a command that is carried out asks again", async () => {
  const story = startStory(policyOf({ environment: "production" }));
  const { github } = story;
  const number = await approved(story, clusterFiles({ a: "1" }));
  const fleet = await story.fleet(github.merge(number));
  expect([(await fleet.report()).code, fleet.next()]).toEqual([1, undefined]);
  expect(story.lastComment(number)).toContain("## Apply never started for prod");
  expect(story.lastComment(number)).toContain("the reviewers of the environment `production`");

  const say = (by, body) => story.fleet(github.comment(number, by, body));
  expect((await say("mallory", "/help")).jobs).toEqual([]);
  expect((await say("mallory", "/apply")).jobs).toEqual([]);
  expect((await say("bob", "/apply nowhere")).jobs).toEqual([]);
  expect((await say("bob", "/help")).jobs).toEqual([]);
  await (await say("bob", "/apply")).finish();
  expect(story.inputs()).toEqual({ a: "1" });
});

test("a command that another run took in first still starts its work", async () => {
  const story = startStory(policyOf({ apply: "manual" }));
  const { github } = story;
  const { number } = await story.ship(clusterFiles({ a: "1" }));
  const apply = github.comment(number, "bob", "/apply");
  await story.run(github.review(number, "carol", "commented"));
  expect((await story.run(apply)).result).toBe("applied");
});

test("an outsider's comment does not have an open pull request planned", async () => {
  const story = startStory();
  const { number } = story.github.openPull(clusterFiles({ a: "1" }));
  expect((await story.fleet(story.github.comment(number, "mallory", "/help"))).jobs).toEqual([]);
});

test("a skipped job never started, while the others are applied", async () => {
  const story = startStory();
  const number = await story.approved(devThenProd);
  const fleet = await story.fleet(story.github.merge(number));
  await fleet.job("dev");
  await fleet.report();
  expect(story.lastComment(number)).toMatch(/prod \| Never started .*\n\| dev \| Applied/);
});

test("a job that never started is not reported once another run has applied its cluster", async () => {
  const story = startStory();
  const number = await story.approved(clusterFiles({ a: "1" }));
  const fleet = await story.fleet(story.github.merge(number));
  await story.run(story.github.schedule());
  const comments = story.github.botComments(number);
  expect((await fleet.report()).code).toBe(0);
  expect(story.github.botComments(number)).toEqual(comments);
});

test("an apply whose artifact was lost is reported from the ledger", async () => {
  const story = startStory();
  const number = await story.approved(clusterFiles({ a: "1" }));
  const fleet = await story.fleet(story.github.merge(number));
  await fleet.job("prod", { loseResult: true });
  expect(await fleet.report()).toMatchObject({ code: 0, result: "applied" });
  expect(story.lastComment(number)).toContain("## Applied prod");
});

test("an apply whose report job died is reported when that is run again", async () => {
  const story = startStory();
  const number = await story.approved(clusterFiles({ a: "1" }));
  const fleet = await story.fleet(story.github.merge(number));
  await fleet.job();
  await fleet.rerun().report();
  expect(story.lastComment(number)).toContain("## Applied prod");
});

test("a job that failed and lost its result is not said to have never started", async () => {
  const story = startStory();
  const number = await story.approved(clusterFiles({ a: "1" }));
  const fleet = await story.fleet(story.github.merge(number));
  story.cloud.failNext("apply");
  await fleet.job("prod", { loseResult: true });
  expect((await fleet.report()).code).toBe(1);
  expect(story.lastComment(number)).toContain("apply prod ended with no result");
});

test("running failed jobs again after a failed apply stays red, and names /retry", async () => {
  const story = startStory();
  const number = await story.approved(devThenProd);
  const fleet = await story.fleet(story.github.merge(number));
  await fleet.job("dev");
  story.cloud.failNext("apply");
  await fleet.finish();
  const comments = story.github.botComments(number);

  fleet.rerun();
  const retry = { code: 1, findings: [{ fix: `Comment \`/retry\` on #${number}.` }] };
  expect(await fleet.job("prod")).toMatchObject(retry);
  expect(await fleet.report()).toMatchObject({ ...retry, result: "failed" });
  expect(story.github.botComments(number)).toEqual(comments);
});

test("so does the job of mode auto, for the clusters of its own push", async () => {
  const story = startStory();
  const event = story.github.merge(await story.approved(clusterFiles({ a: "1" })));
  story.cloud.failNext("apply");
  const { run } = await story.run(event);
  const again = { run: { ...run, attempt: 2 } };
  expect(await story.run(event, again)).toMatchObject({ code: 1, findings: [{ fix: "Comment `/retry` on #1." }] });
  expect((await story.run(story.github.push({ "README.md": "Other" }), again)).code).toBe(0);
});

test("a cluster that waits for /apply does not fail a job that is run again", async () => {
  const story = startStory(policyOf({ apply: "manual" }));
  const event = story.github.merge(await story.approved(clusterFiles({ a: "1" })));
  const { run } = await story.run(event);
  expect((await story.run(event, { run: { ...run, attempt: 2 } })).code).toBe(0);
});
