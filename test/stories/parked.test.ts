import { expect, test } from "vitest";
import { clusterFiles, policyOf, root, startStory } from "./harness/story.ts";

const edit = (name, a) => ({ [`${name}/main.tf`]: root({ a }) });
const openIssues = ({ github }) => github.issues().filter(({ open }) => open);

/** dev's apply has failed, and prod waits for it. */
async function withFailedDev() {
  const story = startStory();
  await story.ship({
    ...clusterFiles({ a: "1" }, { name: "dev" }),
    ...clusterFiles({ a: "1", b: "1" }, { spec: { after: ["dev"] } }),
  });
  const number = await story.approved({ ...edit("dev", "2"), "prod/main.tf": root({ a: "2", b: "1" }) });
  story.cloud.failNext("apply");
  await story.run(story.github.merge(number));
  return { story, number, github: story.github };
}

test("every schedule names each parked cluster with its reason, and repeats no comment", async () => {
  const { story, number, github } = await withFailedDev();
  const comments = github.comments(number);
  await story.run(github.schedule());
  const writes = story.ledgerWrites();

  const { result, code, results, summary, log } = await story.run(github.schedule());
  expect({ result, code }, log).toEqual({ result: "failed", code: 1 });
  expect(results).toMatchObject([
    { name: "dev", result: "failed" },
    { name: "prod", result: "blocked", blockers: [{ kind: "waits-for", after: ["dev"] }] },
  ]);
  expect(summary.join("\n")).toMatch(new RegExp(`dev:.*failed.*#${number}.*\n.*prod:.*Waiting for dev.*#${number}`));
  expect(github.comments(number)).toEqual(comments);
  expect(log).not.toMatch(/github: (open "|edit|comment on|close)/);
  expect(story.record("dev").parked).toBeDefined();
  expect(story.ledgerWrites()).toBe(writes);
});

test("one issue names the parked clusters, is opened again, and closes when the last one matches", async () => {
  const { story, number, github } = await withFailedDev();
  await story.run(github.schedule());
  expect(openIssues(story)).toMatchObject([{ title: "Parked: dev and prod" }]);
  const [{ number: issue, body }] = openIssues(story);
  expect(body).toContain(`**prod:** It waits for dev to be applied. See #${number}.`);

  github.close(issue);
  await story.run(github.schedule());
  expect(github.issues()).toMatchObject([{ number: issue, open: true }]);
  await story.say(issue, "alice", "/approve");
  expect(story.lastComment(issue)).toContain("not carried out");

  await story.say(number, "alice", "/apply prod --skip-after\n/hold");
  await story.say(number, "alice", "/unhold");
  expect([story.inputs("dev"), story.inputs()]).toEqual([{ a: "2" }, { a: "2", b: "1" }]);
  expect(openIssues(story)).toEqual([]);
  expect((await story.run(github.schedule())).result).toBe("no-changes");
});

test("a cluster that only waits is still checked for drift, and its waiting change is none", async () => {
  const { story, github } = await withFailedDev();
  expect((await story.run(github.schedule())).summary.join("\n")).not.toContain("drifted");

  story.changeByHand("b", "9");
  const { summary } = await story.run(github.schedule());
  for (const text of [summary.join("\n"), openIssues(story)[0].body]) {
    expect(text).toMatch(/prod:.*drifted.*: `terraform_data.b`\./);
  }
  expect(story.inputs()).toEqual({ a: "1", b: "9" });

  story.cloud.failNext("plan");
  expect((await story.run(github.schedule())).summary.join("\n")).toMatch(/check for drift failed[^]*Quota/);
});

test("clusters that wait for /apply, or for one that does, are named by a fleet's schedule, which succeeds", async () => {
  const story = startStory();
  const files = (a) => ({
    ...clusterFiles({ a }, { name: "dev" }),
    ...clusterFiles({ a }, { spec: { after: ["dev"] } }),
  });
  await story.ship(files("1"));
  story.github.push(policyOf({ clusters: "dev", apply: "manual" }));
  await story.run(story.github.merge(await story.approved(files("2"))));

  const { result, code, summary } = await (await story.fleet(story.github.schedule())).finish();
  expect({ result, code }).toEqual({ result: "blocked", code: 0 });
  expect(summary.join("\n")).toMatch(/dev:.*Waiting for `\/apply`.*\n.*prod:.*Waiting for dev/);
  expect(openIssues(story)).toHaveLength(1);
});

test("a plan that grew is named with the approval that it lacks", async () => {
  const story = startStory();
  await story.ship(clusterFiles({ a: "1", b: "1" }));
  const number = await story.approved(clusterFiles({ a: "2", b: "1" }));
  story.changeByHand("b", "9");
  await story.run(story.github.merge(number));
  expect((await story.run(story.github.schedule())).summary.join("\n")).toContain("Needs 1 approval for prod");
});

test("the issue of a direct push that is closed by hand is opened again by the schedule", async () => {
  const story = startStory();
  const { github } = story;
  await story.ship(clusterFiles({ a: "1" }));
  await story.run(github.push(edit("prod", "2")));
  const [{ number }] = github.issues();
  github.close(number);

  expect(await story.run(github.schedule())).toMatchObject({ result: "blocked", code: 1 });
  expect(github.issues()).toMatchObject([{ number, open: true }]);
  expect((await story.say(number, "bob", "/approve")).result).toBe("applied");
});

test("the summary of a schedule that fails on a record whose spec is gone begins with the cause", async () => {
  const story = startStory();
  await story.ship({ ...clusterFiles({ a: "1" }, { name: "dev" }), ...clusterFiles({ a: "1" }) });
  story.github.push({ "dev/cluster.slipway.yaml": null });
  const { code, summary } = await story.run(story.github.schedule());
  expect(code).toBe(1);
  expect(summary[0]).toMatch(/^## The run failed[^]*cluster dev, but its spec is gone/);
});
