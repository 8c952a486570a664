import { expect, test } from "vitest";
import { finishRound } from "../../src/flows/finish-round.ts";
import { runWork } from "../../src/flows/run-work.ts";
import { clusterFiles, policyOf, startStory } from "./harness/story.ts";

const dev = (a = "1") => clusterFiles({ a }, { name: "dev" });
const devThenProd = { ...dev(), ...clusterFiles({ a: "1" }, { spec: { after: ["dev"] } }) };

test("an old report that is run again goes by today's policy", async () => {
  const story = startStory();
  const opened = story.github.openPull(clusterFiles({ a: "1" }));
  const fleet = await story.fleet(opened);
  await fleet.finish();
  story.github.push(policyOf({ approvals: 2 }));
  await story.say(opened.number, "bob", "/approve");
  await fleet.rerun().report();
  expect(story.gate(opened.number)).toBe("pending");
  expect(story.github.labels(opened.number)).not.toContain("approved");
});

test("a late report does not say that a pull request which has moved on may be merged", async () => {
  const story = startStory(policyOf({ approvals: 0 }));
  const opened = story.github.openPull(clusterFiles({ a: "1" }));
  const fleet = await story.fleet(opened);
  story.github.pushToPull(opened.number, clusterFiles({ a: "2" }));
  await fleet.finish();
  expect(story.planComment(opened.number)).toContain("Waiting for a plan");
});

test("a report after the merge and the apply is silent", async () => {
  const story = startStory();
  const { github } = story;
  const number = await story.approved(clusterFiles({ a: "1" }));
  const fleet = await story.fleet(github.comment(number, "bob", "/plan"));
  await fleet.job();
  await story.run(github.merge(number));
  const [comments, writes] = [github.botComments(number), story.ledgerWrites()];
  expect(await fleet.report()).toMatchObject({ code: 0, results: [] });
  expect([github.botComments(number), story.ledgerWrites()]).toEqual([comments, writes]);
});

test("so is a slow plan of mode auto", async () => {
  const story = startStory();
  const { github } = story;
  const number = await story.approved(clusterFiles({ a: "1" }));
  const event = github.comment(number, "bob", "/plan");
  const routing = await story.route(event);
  const planned = await story.runFlow(event, (context) => runWork(context, routing.work[0]));
  await story.run(github.merge(number));
  const comments = github.botComments(number);
  await story.runFlow(event, (context) => finishRound(context, routing, [planned]));
  expect(github.botComments(number)).toEqual(comments);
});

test("a run that parked prod is silent once another has applied it", async () => {
  const story = startStory();
  const number = await story.approved(devThenProd);
  const event = story.github.merge(number);
  const [a, b] = [await story.fleet(event), await story.fleet(event)];
  const [, locked] = await Promise.all([a.job("dev"), b.job("dev"), b.job("prod")]);
  expect([locked.result, story.record().parked?.waitsFor]).toEqual(["postponed", ["dev"]]);
  await a.finish();
  expect((await b.report()).code).toBe(0);
  expect(story.lastComment(number)).toContain("## Applied");
});

test("and so it is in mode auto", async () => {
  const story = startStory();
  const number = await story.approved(devThenProd);
  const event = story.github.merge(number);
  const routing = await story.route(event);
  const parked = await story.runFlow(event, (context) => runWork(context, routing.work[1]));
  await story.run(event);
  expect((await story.runFlow(event, (context) => finishRound(context, routing, [parked]))).results).toEqual([]);
  expect(story.lastComment(number)).toContain("## Applied");
});

test("a report does not name a hold that was lifted while its jobs waited", async () => {
  const story = startStory(policyOf({ clusters: "prod", apply: "manual" }));
  const { github } = story;
  const [other, number] = [await story.approved(dev()), await story.approved(clusterFiles({ a: "1" }))];
  await story.say(number, "carol", "/hold");
  await story.run(github.merge(other), { only: ["none"] });
  const fleet = await story.fleet(github.merge(number));
  github.comment(number, "carol", "/unhold");
  await fleet.finish();
  expect(github.botComments(number).join()).not.toContain("On hold");
  expect(story.lastComment(number)).toContain("Waiting to apply prod");
});

test("an old report does not put its plan over a newer one", async () => {
  const story = startStory();
  const { github } = story;
  await story.ship(clusterFiles({ a: "1" }));
  const fleet = await story.fleet(github.push(clusterFiles({ a: "older" })));
  await fleet.job();
  await story.run(github.push(clusterFiles({ a: "newer" })));
  await fleet.report();
  expect(github.issues()).toHaveLength(1);
  expect(story.planComment(github.issues()[0].number)).toContain("newer");
});

test("a drift job that dies is a failed check, and no failed apply", async () => {
  const story = startStory();
  await story.ship(clusterFiles({ a: "1" }));
  const { code, summary } = await (await story.fleet(story.github.schedule())).report();
  expect(code).toBe(1);
  expect(summary.join()).toContain("## Drift check failed for prod");
  expect(summary.join()).not.toContain("/retry");
});

test("a drift check that overlaps a merge opens no issue, and says why", async () => {
  const story = startStory();
  await story.ship(clusterFiles({ a: "1" }));
  const fleet = await story.fleet(story.github.schedule());
  await story.ship(clusterFiles({ a: "2" }));
  const { code, summary } = await fleet.finish();
  expect([code, story.github.issues()]).toEqual([0, []]);
  expect(summary.join()).toContain("## Drift check overtaken for prod");
});

test("an old clean drift check that is reported again closes no issue", async () => {
  const story = startStory();
  await story.ship(clusterFiles({ a: "1" }));
  const fleet = await story.fleet(story.github.schedule());
  await fleet.finish();
  story.changeByHand("a", "9");
  await story.run(story.github.schedule());
  await fleet.rerun().report();
  expect(story.github.issues()).toMatchObject([{ open: true }]);
});
