import { expect, test } from "vitest";
import { clusterFiles, policyOf, root, startStory } from "./harness/story.ts";

const MAIN = "prod/main.tf";
const SIZE = { body: 'input = file("/size")' };
const RENOVATE = { by: "renovate[bot]" };

const blockersIn = ({ results }) => results.flatMap(({ blockers }) => blockers.map(({ kind }) => kind));

async function running(resources, files = {}) {
  const story = startStory(files);
  await story.ship(clusterFiles(resources));
  return story;
}

test("a revert of a revert needs its own approval, though the first change had one", async () => {
  const story = await running({ a: "1" });
  const { github, run, say } = story;
  const first = await story.approved({ [MAIN]: root({ a: "2" }) });
  await say(first, "carol", "/hold");
  await run(github.merge(first));
  await story.ship({ [MAIN]: root({ a: "1" }) });
  await say(first, "carol", "/unhold");

  const again = await story.open({ [MAIN]: root({ a: "2" }) });
  expect(blockersIn(await run(github.merge(again)))).toEqual(["needs-approval"]);
  expect(story.inputs()).toEqual({ a: "1" });
  await say(again, "bob", "/approve");
  expect(story.inputs()).toEqual({ a: "2" });
});

test("a pull request that needs no review does not carry what a reviewed one is still asking about", async () => {
  const story = await running({ a: "1" }, policyOf({ authors: [RENOVATE.by], approvals: 0 }));
  const { github, run, cloud } = story;
  cloud.outside.set("/size", "2");
  const reviewed = await story.approved({ [MAIN]: root({ a: SIZE }) });
  cloud.outside.set("/size", "200");
  expect(blockersIn(await run(github.merge(reviewed)))).toContain("not-covered");

  await run(github.merge(await story.open({ "prod/image.tf": root({ image: "v2" }) }, RENOVATE)));
  expect(story.inputs()).toEqual({ a: "1" });
  await story.say(reviewed, "bob", "/approve");
  expect(story.inputs()).toEqual({ a: "200", image: "v2" });
});

test("a held merge stays held when the cluster is renamed", async () => {
  const story = await running({ a: "1" });
  const { github, run, say } = story;
  const held = await story.approved({ [MAIN]: root({ a: "2" }) });
  await say(held, "carol", "/hold not before the freeze ends");
  await run(github.merge(held));
  await run(
    github.merge(await story.approved(clusterFiles({ a: "2" }, { spec: { name: "live", renamedFrom: "prod" } }))),
  );
  expect(story.inputs()).toEqual({ a: "1" });

  expect(blockersIn(await say(github.issues()[0].number, "bob", "/approve"))).toEqual(["held"]);
  expect(story.inputs()).toEqual({ a: "1" });
  await say(held, "carol", "/unhold");
  expect(story.inputs()).toEqual({ a: "2" });
});

test("a dismissed review takes back only itself, and not its writer's /approve", async () => {
  const story = await running({ a: "1" });
  const { github, run } = story;
  const number = await story.open({ [MAIN]: root({ a: "2" }) });
  github.advance(60);
  const carols = github.review(number, "carol");
  await run(carols);
  await run(github.dismissReview(carols.id));
  expect(story.gate(number)).toBe("pending");

  await story.say(number, "bob", "/approve");
  const bobs = github.review(number, "bob");
  await run(bobs);
  await run(github.pushToPull(number, { "README.md": "# Clusters\n" }));
  await run(github.dismissReview(bobs.id));
  expect(story.gate(number)).toBe("success");
  await run(github.review(number, "bob", "changes_requested"));
  expect(story.gate(number)).toBe("pending");
});

test("a spec that is pointed at another folder does not bring along what was pushed there after the approval", async () => {
  const story = await running({ a: "1" }, { "next/main.tf": root({ a: "1" }) });
  const { github, run } = story;
  const number = await story.approved(clusterFiles({ a: "1" }, { terraform: { dir: "../next" } }));
  const provisioner = 'input = "1"\n  provisioner "local-exec" { command = "./wipe" }';
  await run(github.push({ "next/main.tf": root({ a: { body: provisioner } }) }, { by: "dave" }));
  const { commit } = story.record().converged;

  expect(blockersIn(await run(github.merge(number)))).toEqual(["needs-approval"]);
  expect(story.record().converged.commit).toBe(commit);
  await story.say(number, "bob", "/approve");
  expect(story.record().converged.commit).toBe(github.tip());
});

test("a teardown does not delete what came after its approval, nor does its early revert create anything", async () => {
  const story = await running({ a: "1" });
  const { github, run, say } = story;
  const teardown = await story.approved(clusterFiles({ a: "1" }, { spec: { state: "absent" } }));
  await story.ship({ "prod/more.tf": root({ b: "1" }) });
  expect(blockersIn(await run(github.merge(teardown)))).toContain("not-covered");
  expect(story.inputs()).toEqual({ a: "1", b: "1" });

  const revert = await story.approved(clusterFiles({ a: "1" }));
  await say(teardown, "bob", "/approve");
  expect(story.inputs()).toEqual({});
  expect(blockersIn(await run(github.merge(revert)))).toContain("not-covered");
  expect(story.inputs()).toEqual({});
});

test("an edit that was approved while its stage was abandoned is asked about when the stage comes back", async () => {
  const story = await running({ a: "1" });
  const { github, run } = story;
  await story.ship(clusterFiles({ a: "1" }, { stage: { state: "abandoned" } }));
  const edit = await story.approved({ [MAIN]: root({ b: "1" }) });
  const back = await story.approved(clusterFiles({ a: "1" }));
  expect(story.planComment(edit) + story.planComment(back)).not.toContain("terraform_data.b");

  github.merge(edit);
  expect((await run(github.merge(back))).result).toBe("blocked");
  expect(story.inputs()).toEqual({ a: "1" });
  await story.say(back, "bob", "/approve");
  expect(story.inputs()).toEqual({ b: "1" });
});

test("an OWNERS change that lands first in the same batch takes the old owner's say away", async () => {
  const story = await running({ a: "1" }, { "prod/OWNERS": "approvers: [bob]\n" });
  const { github, run, say } = story;
  const change = await story.approved({ [MAIN]: root({ a: "2" }) });
  const handover = await story.approved({ "prod/OWNERS": "approvers: [carol]\n" });
  const push = github.enqueue([handover, change]).land();
  expect(blockersIn(await run(push))).toEqual(["needs-approval"]);
  await say(change, "bob", "/approve");
  await run(push);
  expect(story.inputs()).toEqual({ a: "1" });
  await say(change, "carol", "/approve");
  expect(story.inputs()).toEqual({ a: "2" });
});

test("an approved drift issue does not cover a push that it takes on while it is held", async () => {
  const story = await running({ a: "1" });
  const { github, run, say } = story;
  story.changeByHand("a", "9");
  await run(github.schedule());
  const [{ number }] = github.issues();
  await say(number, "carol", "/hold");
  await say(number, "bob", "/approve");

  // The plan stays the same, and the push's own run is dropped.
  const provisioner = 'input = "1"\n  provisioner "local-exec" { command = "./wipe" }';
  github.push({ [MAIN]: root({ a: { body: provisioner } }) }, { by: "bob" });
  await say(number, "carol", "/unhold");
  await say(number, "bob", "/approve");
  expect(story.inputs()).toEqual({ a: "9" });
  await say(number, "dave", "/approve");
  expect(story.inputs()).toEqual({ a: "1" });
});

test("a reopened pull request keeps its approval, but not for an object that was made anew meanwhile", async () => {
  const story = await running({ a: "1", b: "1" });
  const { github, run, say } = story;
  const number = await story.approved({ [MAIN]: root({ a: "1" }) });
  github.close(number);
  await run(github.reopen(number));
  expect(story.gate(number)).toBe("success");

  github.close(number);
  const other = await story.open({ "prod/more.tf": root({ c: "1" }) });
  await say(other, "alice", "/plan prod --replace terraform_data.b");
  await say(other, "bob", "/approve");
  await run(github.merge(other));
  github.reopen(number);
  expect(blockersIn(await run(github.merge(number)))).toContain("not-covered");
  expect(story.inputs()).toEqual({ a: "1", b: "1", c: "1" });
});

test("an attribute that had left the comment by the merge is asked about again", async () => {
  const pool = (size, nodes) => ({ body: `input = ${JSON.stringify({ size, nodes })}` });
  const story = await running({ a: pool("small", 3) });
  story.changeByHand("a", { size: "small", nodes: 9 });
  const number = await story.approved({ [MAIN]: root({ a: pool("large", 3) }) });
  story.changeByHand("a", { size: "small", nodes: 3 });
  await story.say(number, "alice", "/plan");
  expect(story.planComment(number)).not.toContain("nodes");

  story.changeByHand("a", { size: "small", nodes: 9 });
  expect(blockersIn(await story.run(story.github.merge(number)))).toContain("not-covered");
  expect(story.inputs()).toEqual({ a: { size: "small", nodes: 9 } });
  await story.say(number, "bob", "/approve");
  expect(story.inputs()).toEqual({ a: { size: "large", nodes: 3 } });
});
