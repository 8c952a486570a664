import { expect, test } from "vitest";
import { output, remoteState } from "./harness/outputs.ts";
import { appliedSince, byRemoteState, byVarsFrom, network } from "./harness/platform.ts";
import { clusterFiles, policyOf, startStory } from "./harness/story.ts";

/** `dev` reads the network's range by `varsFrom`, and `prod` by remote state. */
async function startPlatform(files = {}, more = {}) {
  const story = startStory(files);
  await story.ship({ ...network(), ...byVarsFrom("dev"), ...byRemoteState("prod"), ...more });
  story.cloud.calls.length = 0;
  return story;
}

const ranges = (story, names = ["dev", "prod"]) => names.map((name) => story.inputs(name).net);
const planned = (story) => story.cloud.calls.flatMap(({ call, cluster }) => (call === "plan" ? cluster : []));

async function expectNoDrift(story) {
  expect((await story.run(story.github.schedule())).result).toBe("no-changes");
  expect(story.github.issues().filter(({ open }) => open)).toEqual([]);
}

test("a changed output plans its readers with the new value, and one approval applies them in order", async () => {
  const story = await startPlatform();
  expect(ranges(story)).toEqual(["10.0", "10.0"]);
  const number = await story.open(network("10.9"));
  const comment = story.planComment(number);
  expect(comment).toContain(
    "dev and prod read `network/infra.cidr`, which changes. They are planned with the new value.",
  );
  expect(comment).toContain('c1["network"] --> c2["dev"]\n  c1["network"] --> c3["prod"]');
  expect(comment.match(/^\+ +input = "10\.9"/gm)).toHaveLength(3);
  expect(story.gate(number)).toBe("pending");

  await story.say(number, "bob", "/approve");
  expect(await story.run(story.github.merge(number))).toMatchObject({ result: "applied", code: 0 });
  expect(appliedSince(story)).toEqual(["network", "dev", "prod"]);
  expect(ranges(story)).toEqual(["10.9", "10.9"]);
  expect(story.github.botComments(number)).toHaveLength(2);
  await expectNoDrift(story);
});

test("a change to no output that is read plans no dependant", async () => {
  const story = await startPlatform();
  const number = await story.approved(network("10.0", { tag: "b", more: output("unread", '"x"') }));
  await story.run(story.github.merge(number));
  expect(new Set(planned(story))).toEqual(new Set(["network"]));
});

test("a new output and its use take one pull request", async () => {
  const story = await startPlatform();
  const added = network("10.0", { more: output("zone", '"z1"') });
  await story.ship({ ...added, ...byVarsFrom("dev", "network/infra.zone"), ...byRemoteState("prod", "zone") });
  expect(ranges(story)).toEqual(["z1", "z1"]);
});

test("a change reaches any depth in one run, also through clusters that were not edited", async () => {
  const names = Array.from({ length: 12 }, (_, index) => `c${index}`);
  const link = (name, index, own = "1") =>
    index % 2
      ? byVarsFrom(name, `${names[index - 1]}/infra.net`, { own })
      : byRemoteState(name, "net", { from: names[index - 1] ?? "prod", own });
  const story = await startPlatform({}, Object.assign({}, ...names.map((name, index) => link(name, index))));
  await story.ship({ ...network("10.9"), ...link("c10", 10, "2") });
  expect(appliedSince(story)).toEqual(["network", "dev", "prod", ...names]);
  expect(story.inputs("c10")).toEqual({ net: "10.9", own: "2" });
  expect(story.inputs("c11").net).toBe("10.9");
  await expectNoDrift(story);
});

test("a value that is not known yet defers the reader, which asks again for more than creations", async () => {
  const story = await startPlatform({}, byVarsFrom("edge", "network/infra.vpc"));
  expect(story.inputs("edge").net).toBe(story.state("network").vpc.id);
  const number = await story.approved(network("10.0", { generation: 2 }));
  expect(story.planComment(number)).toContain(
    "it depends on `network/infra.vpc`, so it is planned during the apply. The new value is known only after the apply. Your approval covers what it creates. For any other change, Slipway asks again here after the merge.",
  );
  expect((await story.run(story.github.merge(number))).result).toBe("blocked");
  expect(story.inputs("edge").net).not.toBe(story.state("network").vpc.id);
  expect(story.github.issues()).toEqual([]);
  expect((await story.say(number, "bob", "/approve")).result).toBe("applied");
  expect(story.inputs("edge").net).toBe(story.state("network").vpc.id);
});

test("`needs` defers a cluster whenever any output changes", async () => {
  const story = await startPlatform({}, clusterFiles({ a: "1" }, { name: "dns", spec: { needs: ["network"] } }));
  const number = await story.approved(network("10.0", { more: output("zone", '"z1"') }));
  expect(story.planComment(number)).toContain("It is read in a way that cannot be given a new value.");
  const { results } = await story.run(story.github.merge(number));
  expect(results.map(({ name, result }) => `${name} ${result}`)).toEqual(["network applied", "dns no-changes"]);
});

test("each dependant answers to its own owners, also where it is edited in a file of somebody else's", async () => {
  const story = await startPlatform();
  await story.run(story.github.push({ CODEOWNERS: "/network/ @bob\n/prod/ @carol\n/prod/main.tf @bob\n" }));
  const number = await story.approved({ ...network("10.9"), ...byRemoteState("prod", "cidr", { own: "2" }) });
  expect(story.gate(number)).toBe("pending");
  expect((await story.run(story.github.merge(number))).result).toBe("blocked");
  expect(ranges(story)).toEqual(["10.9", "10.0"]);
  await story.say(number, "carol", "/approve");
  expect(story.inputs("prod")).toEqual({ net: "10.9", own: "2" });
});

test("a dependant's approval lapses with the upstream edits, and lasts through other pushes", async () => {
  const story = await startPlatform();
  const number = await story.approved(network("10.9"));
  await story.run(story.github.pushToPull(number, { "README.md": "More\n" }));
  expect(story.gate(number)).toBe("success");
  expect(planned(story)).toEqual(["network", "dev", "prod"]);
  await story.run(story.github.pushToPull(number, network("10.9", { tag: "b" })));
  await story.say(number, "bob", "/approve network");
  expect(story.gate(number)).toBe("pending");
});

test("upstream edits that were merged unplanned need the dependant's approval again", async () => {
  const story = await startPlatform();
  const number = await story.approved(network("10.9"));
  story.github.pushToPull(number, network("10.9", { tag: "b" }));
  await story.run(story.github.merge(number));
  await story.say(number, "bob", "/approve network");
  expect(appliedSince(story)).toEqual(["network"]);
  await story.say(number, "bob", "/approve");
  expect(ranges(story)).toEqual(["10.9", "10.9"]);
});

test("a dependant that the new value leaves as it is needs no approval and no /apply", async () => {
  const idle = clusterFiles({ a: "1" }, { name: "idle", terraform: { varsFrom: { net: "network/infra.cidr" } } });
  const story = await startPlatform({}, idle);
  await story.run(story.github.push(policyOf({ clusters: ["idle"], approvers: ["carol"], apply: "manual" })));
  const { number } = await story.ship(network("10.9"));
  expect(story.planComment(number)).toContain("No changes in idle.");
  expect(story.record("idle").upstream).toBeUndefined();
});

test("a reader that the pull request did not show asks there, and is never drift", async () => {
  const story = await startPlatform();
  const number = await story.approved(network("10.9"));
  const idle = clusterFiles({ a: "1" }, { name: "idle", terraform: { varsFrom: { net: "network/infra.cidr" } } });
  await story.ship({ ...byRemoteState("late"), ...idle });
  expect((await story.run(story.github.merge(number))).result).toBe("blocked");
  expect(story.planComment(number)).toContain("late");
  expect(story.record("idle").upstream).toBeUndefined();
  await story.run(story.github.schedule());
  expect(story.record("late")).toMatchObject({ threads: [number] });
  expect(story.record("late").drifted).toBeUndefined();
  await story.say(number, "bob", "/approve");
  expect(story.inputs("late").net).toBe("10.9");
});

test("outputs that a direct push changed are asked about on the reader's issue", async () => {
  const story = await startPlatform();
  await story.run(story.github.push(network("10.9")));
  await story.say(story.record("network").issue, "bob", "/approve");
  const open = story.github.issues().filter((issue) => issue.open);
  expect(open.map(({ title }) => title)).toEqual(
    ["dev", "prod"].map((name) => `Cluster ${name} reads an output that has changed`),
  );
  for (const { number } of open) await story.say(number, "bob", "/approve");
  expect(ranges(story)).toEqual(["10.9", "10.9"]);
  await expectNoDrift(story);
});

test("readers wait while the apply of what they read has failed, and follow its retry", async () => {
  const story = await startPlatform();
  const number = await story.approved(network("10.9", { tag: "b" }));
  story.cloud.failNext("apply", { address: "terraform_data.tag" });
  expect((await story.run(story.github.merge(number))).result).toBe("failed");
  expect(appliedSince(story)).toEqual(["network"]);
  expect((await story.say(number, "bob", "/retry")).result).toBe("applied");
  expect(ranges(story)).toEqual(["10.9", "10.9"]);
});

test("a manual dependant takes its /apply before what it reads is applied, and a hold stops it", async () => {
  const story = await startPlatform();
  await story.run(story.github.push(policyOf({ clusters: ["network", "dev", "prod"], apply: "manual" })));
  const number = await story.approved(network("10.9"));
  await story.run(story.github.merge(number));
  const comments = story.github.botComments(number).length;
  await story.say(number, "bob", "/apply dev");
  expect(story.github.botComments(number).slice(comments).join()).not.toMatch(/nothing/i);
  await story.say(number, "bob", "/apply network");
  expect(ranges(story)).toEqual(["10.9", "10.0"]);
  await story.say(number, "carol", "/hold");
  await story.say(number, "bob", "/apply prod");
  expect(ranges(story)).toEqual(["10.9", "10.0"]);
  await story.say(number, "carol", "/unhold");
  expect(ranges(story)).toEqual(["10.9", "10.9"]);
});

test("a detected reader waits only for outputs that are changing, and a written one always", async () => {
  const story = await startPlatform();
  await story.run(story.github.push(policyOf({ clusters: ["network"], apply: "manual" })));
  const own = { ...byVarsFrom("dev", undefined, { own: "2" }), ...byRemoteState("prod", "cidr", { own: "2" }) };
  await story.run(story.github.merge(await story.approved({ ...network("10.0", { tag: "b" }), ...own })));
  expect(appliedSince(story)).toEqual(["prod"]);
});

test("a merged dependant that asks before the outputs are applied is shown their new values", async () => {
  const story = await startPlatform();
  await story.run(story.github.push(policyOf({ clusters: ["network"], apply: "manual" })));
  const number = await story.open({ ...network("10.9"), ...byRemoteState("prod", "cidr", { own: "2" }) });
  await story.say(number, "bob", "/approve network dev");
  await story.run(story.github.merge(number));
  expect(story.planComment(number).match(/^\+ +input = "10\.9"/gm)).toHaveLength(3);
  await story.say(number, "bob", "/approve");
  await story.say(number, "bob", "/apply");
  expect(story.inputs("prod")).toEqual({ net: "10.9", own: "2" });
});

test("a reader is not planned on old values when the plan of what it reads fails", async () => {
  const story = await startPlatform({}, byVarsFrom("edge", "dev/infra.net"));
  story.cloud.failNext("plan");
  const opened = story.github.openPull({ ...network("10.9"), ...byVarsFrom("edge", "dev/infra.net", { own: "2" }) });
  await story.run(opened);
  expect(planned(story)).toEqual(["network"]);
  expect(story.planComment(opened.number)).toContain(
    "Not planned, because it depends on the outputs of network, whose plan failed.",
  );
});

test("a teardown goes readers first", async () => {
  const story = await startPlatform();
  const spec = { state: "absent" };
  const readers = {
    ...byVarsFrom("dev", undefined, { spec }),
    ...byRemoteState("prod", "cidr", { spec: { ...spec, after: ["network"] } }),
  };
  const number = await story.open({ ...network("10.0", { spec }), ...readers });
  await story.say(number, "bob", "/approve network dev prod --allow-destroy");
  expect((await story.run(story.github.merge(number))).result).toBe("applied");
  expect(appliedSince(story)).toEqual(["dev", "prod", "network"]);
});

test.each([
  ["a teardown", network("10.0", { spec: { state: "absent" } }), "tears down stage infra"],
  ["a removed output", clusterFiles({ range: "10.0" }, { name: "network" }), "removes the output network/infra.cidr"],
])("%s of what is still read is refused, naming both files", async (_, files, what) => {
  const story = await startPlatform();
  const opened = story.github.openPull(files);
  expect((await story.run(opened)).code).toBe(1);
  const comment = story.planComment(opened.number).replaceAll("\\", "");
  expect(comment).toContain(`network/cluster.slipway.yaml ${what}, which dev/cluster.slipway.yaml still reads.`);
  expect(comment).toContain(`${what}, which prod/cluster.slipway.yaml (in prod/main.tf) still reads.`);
});

test("a teardown is stopped by a reader that came after its approval", async () => {
  const story = startStory();
  await story.ship(network());
  const number = await story.open(network("10.0", { spec: { state: "absent" } }));
  await story.say(number, "bob", "/approve network --allow-destroy");
  await story.ship(byVarsFrom("dev"));
  expect((await story.run(story.github.merge(number))).result).toBe("blocked");
  expect(story.inputs("network").range).toBe("10.0");
});

test("an unknown output is refused, naming both files", async () => {
  const story = await startPlatform();
  const opened = story.github.openPull(byVarsFrom("dev", "network/infra.cidrs"));
  await story.run(opened);
  expect(story.planComment(opened.number)).toContain(
    "dev/cluster.slipway.yaml reads network/infra.cidrs, but stage infra of network/cluster.slipway.yaml has no such output",
  );
});

test("a detected cycle warns, and orders nothing", async () => {
  const story = startStory();
  const reading = (name, other) => clusterFiles({ a: "1" }, { name, more: remoteState(other) + output("a", '"1"') });
  const { number } = await story.ship({ ...reading("a", "b"), ...reading("b", "a") });
  expect(story.planComment(number)).toContain("this read orders nothing");
  expect(appliedSince(story)).toEqual(["a", "b"]);
});

test("after a force-push takes its pull request away, a reader that is yet to follow asks on an issue", async () => {
  const story = await startPlatform();
  const { github } = story;
  await story.run(github.push(policyOf({ clusters: "prod", apply: "manual" })));
  const onto = github.git.tip;
  const { number } = await story.ship(network("10.9"));
  await story.run(github.push(network("10.9"), { onto }));
  await story.say(number, "bob", "/apply prod");
  expect(ranges(story)).toEqual(["10.9", "10.0"]);

  await story.say(story.record("prod").issue, "bob", "/approve\n/apply");
  expect(ranges(story)).toEqual(["10.9", "10.9"]);
});

test("a reader's approval does not age while what it reads waits for a freeze", async () => {
  const story = await startPlatform(policyOf({ approvalMaxAge: "1h" }), byVarsFrom("edge", "dev/infra.net"));
  const number = await story.approved(network("10.9"));
  await story.say(number, "bob", "/freeze network Moving racks");
  await story.run(story.github.merge(number));
  story.github.advance(5 * 3600);
  await story.say(number, "bob", "/hold\n/unhold");
  expect(story.planComment(number)).not.toContain("expired");
  await story.say(number, "bob", "/unfreeze");
  expect(ranges(story, ["dev", "prod", "edge"])).toEqual(["10.9", "10.9", "10.9"]);
});

test("an output that a direct push changed soaks before its reader follows", async () => {
  const story = await startPlatform({}, byVarsFrom("dev", undefined, { spec: { after: ["network"] } }));
  const { github } = story;
  await story.run(github.push(policyOf({ clusters: "dev", soak: "1h" })));
  await story.run(github.push(network("10.9")));
  await story.say(story.record("network").issue, "bob", "/approve");
  expect((await story.say(story.record("dev").issue, "bob", "/approve")).result).toBe("postponed");
  github.advance(3700);
  await story.run(github.schedule());
  expect(ranges(story, ["dev"])).toEqual(["10.9"]);
});
