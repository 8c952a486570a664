import { expect, test } from "vitest";
import { reconcile } from "../../src/flows/reconcile.ts";
import { toUserError } from "../../src/github/errors.ts";
import { clusterFiles, root, startStory } from "./harness/story.ts";

const edit = (name) => ({ [`${name}/main.tf`]: root({ a: "2" }) });

/** A run in which no comment can be added to one thread. */
const withLocked = (locked) => (context, trigger) => {
  const createComment = async (number, body) => {
    if (number !== locked) return context.forge.createComment(number, body);
    const message = "Unable to create comment because issue is locked";
    throw toUserError(`comment on #${number}`, { status: 403, message, headers: {} });
  };
  return reconcile({ ...context, forge: { ...context.forge, createComment } }, trigger);
};

async function withTwoClusters() {
  const story = startStory();
  await story.ship({ ...clusterFiles({ a: "1" }, { name: "dev" }), ...clusterFiles({ a: "1" }) });
  return story;
}

test("a failed apply on a locked pull request stays parked, and is not tried again", async () => {
  const story = await withTwoClusters();
  const { github } = story;
  const locked = await story.approved(edit("dev"));
  story.cloud.failNext("apply");

  const { findings, results } = await story.runFlow(github.merge(locked), withLocked(locked));
  expect(results).toMatchObject([{ name: "dev", result: "failed" }]);
  expect(findings).toMatchObject([{ fix: expect.stringContaining("Unlock the conversation") }]);
  expect(story.record("dev").parked.unreportedBy).toBeUndefined();

  await story.runFlow(github.schedule(), withLocked(locked));
  expect(story.inputs("dev")).toEqual({ a: "1" });
});

test.each([
  ["has a plan comment", (story) => story.approved(edit("dev"))],
  ["was never planned", (story) => story.github.openPull(edit("dev")).number],
])("a locked pull request that %s keeps no outcome from the others", async (_, open) => {
  const story = await withTwoClusters();
  const { github } = story;
  const locked = await open(story);
  const other = await story.approved(edit("prod"));
  const before = github.botComments(other).length;

  const { findings } = await story.runFlow(github.enqueue([locked, other]).land(), withLocked(locked));
  expect(findings).toMatchObject([{ what: expect.stringContaining(`comment on #${locked}`) }]);
  expect(story.inputs()).toEqual({ a: "2" });
  expect(github.botComments(other)).toHaveLength(before + 1);
  expect(story.record().unreported ?? []).toEqual([]);
  expect(story.record("dev").parked?.unreportedBy).toBeUndefined();
});
