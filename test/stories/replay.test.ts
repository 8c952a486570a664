import { expect, test } from "vitest";
import { clusterFiles, root, startStory } from "./harness/story.ts";

test("a replayed push does nothing", async () => {
  const story = startStory();
  const { github } = story;
  const first = github.merge(await story.approved(clusterFiles({ a: "1", b: "1" })));
  await story.run(first);
  await story.ship({ "prod/main.tf": root({ a: "2" }) });
  const snapshot = () => [story.state(), story.cloud.calls.length, github.tip(), story.ledgerWrites()];
  const before = snapshot();

  const { code, result } = await story.run(first);
  expect({ code, result }).toEqual({ code: 0, result: "no-changes" });
  expect(snapshot()).toEqual(before);
  expect(story.inputs()).toEqual({ a: "2" });
});

test("re-running the pull request that added a group does not bring it back", async () => {
  const story = startStory();
  const { github } = story;
  const groups = (...names) => clusterFiles(Object.fromEntries(["cp", ...names].map((name) => [name, "1.30"])));
  await story.ship(groups("ng_a"));
  const number = await story.approved(groups("ng_a", "ng_x"));
  const added = github.merge(number);
  const { run } = await story.run(added);
  expect(story.inputs()).toHaveProperty("ng_x");
  await story.ship(groups("ng_a"));

  expect((await story.run(added, { run: { ...run, attempt: 2 } })).result).toBe("no-changes");
  await story.say(number, "bob", "/approve\n/apply");
  expect(story.inputs()).toEqual({ cp: "1.30", ng_a: "1.30" });
});
