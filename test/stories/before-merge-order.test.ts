import { expect, test } from "vitest";
import { addon, BEFORE_MERGE, nodes, startBeforeMerge } from "./harness/before-merge.ts";
import { appliedSince, byRemoteState, network, runFleetChain } from "./harness/platform.ts";
import { DAY, HOUR } from "./harness/promotion.ts";
import { clusterFiles, policyOf, startStory } from "./harness/story.ts";

const both = (count: string) => ({ ...nodes(count, "dev"), ...nodes(count) });
const AFTER_DEV = clusterFiles({ nodes: "1" }, { spec: { after: ["dev"] } });
const counts = (story) => [story.inputs("dev").nodes, story.inputs().nodes];

test("a freeze and a window postpone it, and the reservation stands", async () => {
  const story = await startBeforeMerge([{ ...BEFORE_MERGE, windows: [{ days: ["wed"] }] }]);
  const number = await story.approved(nodes("2"));
  expect(story.planComment(number)).toContain("After `/apply`, prod will wait");
  await story.say(1, "bob", "/freeze prod holidays");
  expect((await story.say(number, "alice", "/apply")).result).toBe("postponed");
  expect(story.planComment(number)).toContain("**prod waits** for the freeze");

  story.github.advance(DAY);
  await story.run(story.github.schedule());
  expect([story.holder(), story.inputs(), story.gate(number)]).toEqual([number, { nodes: "1" }, "pending"]);
  await story.say(1, "bob", "/unfreeze prod");
  expect([story.inputs(), story.gate(number)]).toEqual([{ nodes: "2" }, "success"]);
});

test("a hold that comes while it waits stops it, and lifting that resumes it", async () => {
  const story = await startBeforeMerge();
  await story.say(1, "bob", "/freeze prod holidays");
  const number = await story.reserved(nodes("2"));
  await story.say(number, "carol", "/hold");
  await story.say(1, "bob", "/unfreeze prod");
  expect(story.inputs()).toEqual({ nodes: "1" });
  await story.say(number, "carol", "/unhold");
  expect([story.inputs(), story.gate(number)]).toEqual([{ nodes: "2" }, "success"]);
});

test("`after` orders the waves, and a failure holds up the next cluster until a retry", async () => {
  const story = await startBeforeMerge([BEFORE_MERGE], AFTER_DEV);
  const number = await story.approved(both("2"));
  story.cloud.failNext("apply");
  const [waves] = await runFleetChain(story, story.github.comment(number, "alice", "/apply"));
  expect([waves, counts(story)]).toEqual([
    ["apply 1 dev", "apply 2 prod"],
    ["1", "1"],
  ]);
  await story.say(number, "alice", "/retry dev");
  expect([counts(story), story.gate(number)]).toEqual([["2", "2"], "success"]);
});

test("a soak counts from the apply before the merge, and another /apply does not restart it", async () => {
  const story = await startBeforeMerge([BEFORE_MERGE, { clusters: "prod", soak: "2h" }], AFTER_DEV);
  const number = await story.reserved(both("2"));
  story.github.advance(HOUR);
  await story.say(number, "alice", "/apply");
  expect(counts(story)).toEqual(["2", "1"]);
  story.github.advance(HOUR);
  await story.run(story.github.schedule());
  expect([counts(story), story.gate(number)]).toEqual([["2", "2"], "success"]);
});

test("a cluster does not go ahead of one that was taken from its pull request", async () => {
  const story = await startBeforeMerge([BEFORE_MERGE], AFTER_DEV);
  await story.say(1, "bob", "/freeze dev holidays");
  const number = await story.reserved(both("2"));
  await story.say(number, "bob", "/unlock dev");
  await story.say(1, "bob", "/unfreeze dev");
  expect(counts(story)).toEqual(["1", "1"]);
});

test("a cluster that waits for a freeze still goes after one whose edits were taken back", async () => {
  const story = await startBeforeMerge([BEFORE_MERGE], AFTER_DEV);
  await story.say(1, "bob", "/freeze prod holidays");
  const number = await story.reserved(both("2"));
  await story.run(story.github.pushToPull(number, nodes("1", "dev")));
  await story.say(number, "bob", "/approve\n/apply");
  expect([story.holder("dev"), story.holder()]).toEqual([undefined, number]);
  await story.say(1, "bob", "/unfreeze prod");
  expect([counts(story), story.gate(number)]).toEqual([["1", "2"], "success"]);
});

test("dev before the merge, and prod after it", async () => {
  const story = await startBeforeMerge([{ ...BEFORE_MERGE, clusters: "dev" }], AFTER_DEV);
  const number = await story.reserved(both("2"));
  expect([counts(story), story.holder(), story.gate(number)]).toEqual([["2", "1"], undefined, "success"]);
  await story.run(story.github.merge(number));
  expect([counts(story), story.cloud.applies.length]).toEqual([["2", "2"], 2]);
});

test("a cluster that follows one which only the merge applies is left to the merge, and the comment says so", async () => {
  const story = await startBeforeMerge([{ ...BEFORE_MERGE, clusters: "prod" }], AFTER_DEV);
  const number = await story.reserved(both("2"));
  for (const text of [story.planComment(number), story.lastComment(number)])
    expect(text).toContain("Only the merge applies prod");
  expect([story.holder(), story.gate(number)]).toEqual([undefined, "success"]);
});

test("a change to prod alone does not wait for somebody's reservation of dev", async () => {
  const story = await startBeforeMerge([{ ...BEFORE_MERGE, clusters: "dev" }], AFTER_DEV);
  await story.reserved(nodes("2", "dev"));
  await story.ship(nodes("3"));
  expect(counts(story)).toEqual(["2", "3"]);
});

const PLATFORM = { ...network(), ...byRemoteState("app") };

test("a dependant is reserved with its upstream and applied after it, and a later push keeps the gate open", async () => {
  const story = await startBeforeMerge([BEFORE_MERGE], PLATFORM);
  const from = story.cloud.calls.length;
  const number = await story.reserved(network("10.1"));
  expect([appliedSince(story, from), story.inputs("app").net]).toEqual([["network", "app"], "10.1"]);
  await story.run(story.github.pushToPull(number, { "README.md": "More\n" }));
  expect(story.gate(number)).toBe("success");
  await story.run(story.github.merge(number));
  expect([appliedSince(story, from).length, story.openIssues()]).toEqual([2, []]);
});

test.each(["merge", "close"])("a dependant that is not applied before the merge waits for the %s", async (end) => {
  const story = await startBeforeMerge([{ ...BEFORE_MERGE, clusters: "network" }], PLATFORM);
  const number = await story.reserved(network("10.1"));
  await story.run(story.github.pushToPull(number, { "README.md": "More\n" }));
  expect((await story.run(story.github.schedule())).code).toBe(0);
  expect([story.inputs("app").net, story.gate(number), story.openIssues()]).toEqual(["10.0", "success", []]);

  if (end === "merge") await story.run(story.github.merge(number));
  else {
    await story.close(number);
    await story.say(story.openIssues()[0].number, "bob", "/approve");
  }
  const cidr = end === "merge" ? "10.1" : "10.0";
  expect([story.inputs("network").range, story.inputs("app").net, story.openIssues()]).toEqual([cidr, cidr, []]);
  expect(story.record("app").upstream).toBeUndefined();
});

test.each(["approval", "merge"])("a changed output reaches a reserved cluster only by the holder's %s", async (by) => {
  const story = await startBeforeMerge([{ ...BEFORE_MERGE, clusters: "app" }], PLATFORM);
  const upstream = await story.approved(network("10.1"));
  const holder = await story.reserved(addon("dns", "app"));
  await story.run(story.github.merge(upstream));
  await story.run(story.github.schedule());
  expect([story.inputs("network").range, story.inputs("app").net]).toEqual(["10.1", "10.0"]);
  expect(story.holder("app")).toBe(holder);

  if (by === "merge") await story.run(story.github.merge(holder));
  else {
    expect([story.planComment(holder), story.gate(holder)]).toEqual([expect.stringContaining("10.1"), "pending"]);
    await story.say(holder, "bob", "/approve app\n/apply");
    expect(story.gate(holder)).toBe("success");
  }
  expect([story.inputs("app").net, story.openIssues()]).toEqual(["10.1", []]);
});

test("a rename is left to the merge", async () => {
  const story = await startBeforeMerge();
  const number = await story.reserved(clusterFiles({ nodes: "2" }, { spec: { name: "live", renamedFrom: "prod" } }));
  expect([story.holder(), story.holder("live"), story.gate(number)]).toEqual([undefined, undefined, "success"]);
});

test("so is the rename of a cluster that has no record yet", async () => {
  const story = startStory({ ...policyOf(BEFORE_MERGE), ...clusterFiles({ nodes: "1" }) });
  const number = await story.approved(clusterFiles({ nodes: "2" }, { spec: { name: "live", renamedFrom: "prod" } }));
  await story.say(number, "alice", "/apply");
  expect([story.record("live"), story.lastComment(number)]).toEqual([
    undefined,
    expect.stringContaining("Only the merge applies live"),
  ]);
});

test.each(["merged", "closed"])("an ignore that is applied ahead, and %s, hides no push of that time", async (end) => {
  const story = await startBeforeMerge([BEFORE_MERGE], { "prod/hooks/post.sh": "echo one\n" });
  const { github } = story;
  const ignoring = clusterFiles({ nodes: "2" }, { spec: { ignore: ["hooks/**"] } });
  const number = await story.reserved(ignoring);
  await story.run(github.push({ "prod/hooks/post.sh": "echo two\n" }));
  if (end === "closed") await story.close(number);
  await story.run(github.merge(end === "merged" ? number : await story.approved(ignoring)));
  expect(story.openIssues()).toHaveLength(1);

  await story.run(github.merge(await story.approved(nodes("3"))));
  expect(story.inputs()).toEqual({ nodes: "2" });
  await story.say(story.openIssues()[0].number, "bob", "/approve");
  expect([story.inputs(), story.openIssues()]).toEqual([{ nodes: "3" }, []]);
});
