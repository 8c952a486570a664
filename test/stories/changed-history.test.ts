import { expect, test } from "vitest";
import { clusterFiles, root, startStory } from "./harness/story.ts";

const edit = (a) => ({ "prod/main.tf": root({ a }) });

/** GitHub leaves the old name in the base of a merged pull request. The story's default branch is the new name. */
const mergedInto = ({ github }, number, branch) => void (github.pull(number).baseBranch = branch);

test("/approve resumes a merged pull request after the default branch was renamed", async () => {
  const story = startStory();
  const number = await story.open(clusterFiles({ a: "1" }));
  expect((await story.run(story.github.merge(number))).result).toBe("blocked");
  mergedInto(story, number, "master");

  const { result, log } = await story.say(number, "bob", "/approve");
  expect(result, log).toBe("applied");
  expect(story.github.issues()).toEqual([]);
});

test("a merge whose run was dropped keeps its approval when the default branch is renamed", async () => {
  const story = startStory();
  await story.ship(clusterFiles({ a: "1" }));
  const number = await story.approved(edit("2"));
  story.github.merge(number);
  mergedInto(story, number, "master");
  expect((await story.run(story.github.schedule())).result).toBe("applied");
});

test("a pull request that was merged into another branch which still exists approves nothing", async () => {
  const story = startStory();
  await story.ship(clusterFiles({ a: "1" }));
  const number = await story.approved(edit("2"));
  const push = story.github.merge(number);
  mergedInto(story, number, "release");
  await story.runFlow(push, ({ repo }) => repo.commit({ branch: "release", files: new Map(), message: "" }));

  expect((await story.run(push)).results).toMatchObject([{ blockers: [{ kind: "direct-push" }, {}] }]);
  await story.say(number, "bob", "/apply");
  expect(story.lastComment(number)).toMatch(/not carried out.*only on.*`main`/);
  expect(story.inputs()).toEqual({ a: "1" });
});

/** prod is applied, and the history is then squashed by a push whose run is dropped. */
async function squashed() {
  const story = startStory();
  const start = story.github.tip();
  await story.ship(clusterFiles({ a: "1" }));
  story.github.push(clusterFiles({ a: "1" }), { onto: start });
  return story;
}

test("a harmless force-push whose run was dropped does not block the next pull request, nor its retry", async () => {
  const story = await squashed();
  const number = await story.approved(edit("2"));
  story.cloud.failNext("apply");
  expect((await story.run(story.github.merge(number))).result).toBe("failed");
  expect((await story.say(number, "alice", "/retry")).result).toBe("applied");
  expect(story.github.issues()).toEqual([]);
});

test("a harmless force-push whose run was dropped does not end the checks for drift", async () => {
  const story = await squashed();
  story.changeByHand("a", "9");
  expect((await story.run(story.github.schedule())).result).toBe("changes");
});

test("a force-push back to a pull request that was applied before still asks", async () => {
  const story = startStory();
  const { github } = story;
  await story.ship(clusterFiles({ a: "1" }));
  await story.ship(edit("2"));
  const second = github.tip();
  await story.ship(edit("1"));

  const { results } = await story.run(github.push({ "NOTES.md": "Back.\n" }, { onto: second }));
  expect(results[0].blockers[0].kind).toBe("history-rewritten");
});

test("clusters that were applied together share one look at the history", async () => {
  const story = startStory();
  await story.ship(Object.assign({}, ...["a", "b", "c"].map((name) => clusterFiles({ a: "1" }, { name }))));
  let looks = 0;
  await story.runFlow(story.github.schedule(), async ({ repo, origins, ledger }) => {
    const { isAncestor } = repo;
    repo.isAncestor = (...commits) => (looks++, isAncestor(...commits));
    for (const name of ["a", "b", "c"]) await origins.find(name, story.github.tip(), await ledger.read());
  });
  expect(looks).toBe(1);
});

test("a force-push that takes away the pull request on which a cluster is parked asks on an issue", async () => {
  const story = startStory();
  await story.ship(clusterFiles({ a: "1" }));
  const onto = story.github.git.tip;
  expect((await story.run(story.github.merge(await story.open(edit("2"))))).result).toBe("blocked");

  await story.run(story.github.push(edit("2"), { onto }));
  expect(story.record().issue).toBeDefined();
  await story.say(story.record().issue, "bob", "/approve");
  expect(story.inputs()).toEqual({ a: "2" });
});
