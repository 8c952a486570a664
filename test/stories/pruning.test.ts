import { expect, test } from "vitest";
import { clusterFiles, root, startStory } from "./harness/story.ts";

/** Merges enough pull requests that touch no cluster for a pruning to follow. */
async function passTime(story, count = 9) {
  for (let index = 0; index < count; index++)
    await story.run(story.github.merge(await story.open({ [`docs/${story.github.tip()}.md`]: "Text\n" })));
}

test("finished threads leave the tip, and those that are open or that a cluster waits on stay", async () => {
  const story = startStory();
  const shipped = await story.ship(clusterFiles({ a: "1" }));
  const unapproved = await story.open({ "prod/main.tf": root({ a: "2" }) });
  await story.run(story.github.merge(unapproved));
  const open = await story.open(clusterFiles({ a: "1" }, { name: "next" }));
  await passTime(story, 40);
  expect(story.unpruned()).toEqual(expect.arrayContaining([unapproved, open]));
  expect(story.unpruned()).not.toContain(shipped.number);
  expect(story.unpruned().length).toBeLessThan(2 + 8);
});

test("a late command on a pruned pull request is answered, and its old commands do not run again", async () => {
  const story = startStory();
  const { github } = story;
  const { number } = await story.ship(clusterFiles({ a: "1" }));
  await story.say(number, "bob", "/help");
  await story.ship({ "prod/main.tf": root({ a: "2" }) });
  await story.ship({ "prod/main.tf": root({ a: "3" }) });
  await passTime(story);
  expect(story.unpruned()).not.toContain(number);
  const before = github.botComments(number);

  await story.say(number, "carol", "/approve");
  const added = github.botComments(number).slice(before.length);
  expect(added).toEqual([expect.stringContaining("carol")]);
  expect(added[0]).not.toContain("/unhold");
  expect(story.inputs()).toEqual({ a: "3" });
});

test("a hold and an approval outlast the pruning of a closed pull request, even if the hold's comment is gone", async () => {
  const story = startStory();
  const { github } = story;
  const number = await story.approved(clusterFiles({ a: "1" }));
  github.deleteComment((await story.say(number, "carol", "/hold")).id);
  github.close(number);
  await passTime(story);
  expect(story.unpruned()).not.toContain(number);

  github.reopen(number);
  expect((await story.run(github.merge(number))).results[0].blockers).toMatchObject([{ kind: "held", by: "carol" }]);
  await story.say(number, "carol", "/unhold");
  expect(story.inputs()).toEqual({ a: "1" });
});

test("a fleet's route job prunes too", async () => {
  const story = startStory();
  for (let index = 0; index < 8; index++) story.github.merge(await story.open({ [`${index}.md`]: "Text\n" }));
  await story.fleet(story.github.schedule());
  expect(story.unpruned()).toEqual([]);
});
