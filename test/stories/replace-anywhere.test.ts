import { expect, test } from "vitest";
import { updateClusters } from "../../src/flows/update-clusters.ts";
import { unpark } from "../../src/state/cluster.ts";
import { stateOf } from "../../src/state/status.ts";
import { recipe } from "../support/recipe.ts";
import { clusterFiles, startStory } from "./harness/story.ts";

const REPLACE = "/plan prod --replace terraform_data.a";

async function start() {
  const story = startStory();
  const { number: shipped } = await story.ship(clusterFiles({ a: "1", b: "1" }));
  return { story, github: story.github, shipped, first: story.state().a.id };
}

const THREADS = {
  "an applied pull request": async ({ shipped }) => shipped,
  "a pull request for another cluster": ({ story }) => story.open(clusterFiles({ a: "1" }, { name: "dev" })),
  "a pull request into another branch": async ({ github }) =>
    github.openPull({ "README.md": "x" }, { base: "release" }).number,
};

test.each(Object.keys(THREADS))("on %s it opens the cluster issue, under both authors", async (where) => {
  const started = await start();
  const { story, github, first } = started;
  const number = await THREADS[where](started);
  const { id, code } = await story.say(number, "dave", REPLACE);
  const [issue] = github.issues();
  expect([code, github.reactions(id)]).toEqual([0, ["+1"]]);
  expect(story.lastComment(number)).toContain(`#${issue.number}`);
  expect(story.planComment(issue.number)).toContain("The replacement was requested.");

  for (const author of ["alice", "dave"]) await story.say(issue.number, author, "/approve");
  expect(story.state().a.id).toBe(first);
  await story.say(issue.number, "bob", "/approve");
  expect(story.state().a.id).not.toBe(first);
  expect(story.cloud.applies.at(-1)).toEqual(["terraform_data.a"]);
  expect([stateOf(story.record()), github.issues()[0].open]).toEqual(["converged", false]);
});

test("the recipe works on any issue, once, however often its run is repeated", async () => {
  const story = startStory();
  const { github } = story;
  const password = (more) => clusterFiles({}, { more: `resource "random_password" "${more}" {\n}\n` });
  await story.ship(password("database"));
  const { number } = github.openIssue();
  const event = github.comment(number, "dave", recipe("Rotating a secret"));
  await story.run(event);
  await story.say(story.record().issue, "alice", "/approve");
  expect(story.cloud.applies).toEqual([["random_password.database"], ["random_password.database"]]);
  await story.run(event);
  expect(story.record().issue).toBeUndefined();
  expect(github.botComments(number)).toHaveLength(1);
});

test("the request outlasts a sweep and another merge, which does not carry it out", async () => {
  const { story, github, shipped, first } = await start();
  await story.say(shipped, "dave", REPLACE);
  const [{ number }] = github.issues();
  await story.run(github.schedule());
  await story.say(number, "dave", "/apply");
  await story.ship(clusterFiles({ a: "1", b: "2" }));
  expect([story.state().a.id, story.record().issue]).toEqual([first, number]);
  expect(github.botComments(number).join()).not.toContain("## Applied");
  await story.say(number, "bob", "/approve");
  expect(story.state().a.id).not.toBe(first);
});

test("a second request joins the issue, and a plain /plan there takes both back", async () => {
  const { story, github, shipped } = await start();
  await story.say(shipped, "dave", REPLACE);
  await story.say(shipped, "carol", "/plan PROD --replace terraform_data.b");
  const [{ number }] = github.issues();
  expect(story.planComment(number)).toContain("2 to replace");
  await story.say(number, "dave", "/plan");
  expect(github.issues()).toMatchObject([{ open: false }]);
  expect(stateOf(story.record())).toBe("converged");
});

test.each([
  ["dave", "/plan prdo --replace terraform_data.a", "There is no cluster `prdo`"],
  ["dave", "/plan --replace terraform_data.a", "not a cluster issue"],
  ["dave", "/plan prod --target terraform_data.a", "not a cluster issue"],
  ["mallory", REPLACE, "write access"],
])("%s's %s on an issue is refused", async (by, command, words) => {
  const { story, github } = await start();
  const { number } = github.openIssue();
  await story.say(number, by, command);
  expect(story.lastComment(number)).toContain(words);
  expect(story.record().issue).toBeUndefined();
});

test("a command that was edited in asks for nothing", async () => {
  const { story, github } = await start();
  const { id } = github.comment(github.openIssue().number, "dave", "Hello");
  await story.run(github.editComment(id, REPLACE));
  expect(story.record().issue).toBeUndefined();
});

test("the replacement is planned also when the pull request that it was typed on is behind with its own plan", async () => {
  const { story, github } = await start();
  const number = await story.open(clusterFiles({ a: "1" }, { name: "dev" }));
  github.pushToPull(number, clusterFiles({ a: "2" }, { name: "dev" }));
  await story.say(number, "dave", REPLACE);
  expect(story.planComment(story.record().issue)).toContain("terraform_data.a");
});

test("after another merge, the issue shows the replacement as it would be now", async () => {
  const { story, shipped } = await start();
  await story.say(shipped, "dave", REPLACE);
  const { issue } = story.record();
  const number = await story.approved(clusterFiles({ a: "2", b: "1" }));
  await story.run(story.github.merge(number));
  expect(story.planComment(issue)).toContain(story.record().converged.commit.slice(0, 7));

  const { id } = story.state().a;
  await story.say(issue, "bob", "/approve");
  expect(story.state().a.id).not.toBe(id);
});

test("an approved replacement that a merge has outdated is shown again, with the rest", async () => {
  const { story, github, shipped, first } = await start();
  await story.say(shipped, "dave", REPLACE);
  const { issue } = story.record();
  const number = await story.approved(clusterFiles({ a: "1", b: "2" }));
  github.comment(issue, "bob", "/approve");
  story.changeByHand("b", "9");
  expect((await story.run(github.merge(number))).result).toBe("blocked");
  for (const thread of [number, issue]) expect(story.planComment(thread)).toMatch(/1 to replace/);

  await story.say(number, "bob", "/approve");
  expect([story.inputs(), story.state().a.id === first]).toEqual([{ a: "1", b: "2" }, false]);
});

test("an approval starts the replacement, also if --break-glass has ended the cluster's wait for it", async () => {
  const { story, shipped, first } = await start();
  await story.say(shipped, "dave", REPLACE);
  const { issue } = story.record();
  await story.runFlow(story.github.schedule(), ({ ledger }) => updateClusters(ledger, "Applied", ["prod"], unpark));
  await story.say(issue, "dave", REPLACE);
  await story.say(issue, "bob", "/approve");
  expect(story.state().a.id).not.toBe(first);
});

test("the request still waits after a merge that was reverted before its apply", async () => {
  const { story, github, shipped, first } = await start();
  await story.say(shipped, "dave", REPLACE);
  const { issue } = story.record();
  await story.route(github.merge(await story.approved(clusterFiles({ a: "1", b: "2" }))));
  await story.run(github.push(clusterFiles({ a: "1", b: "1" })));
  await story.say(issue, "bob", "/approve");
  expect(story.state().a.id).not.toBe(first);
});
