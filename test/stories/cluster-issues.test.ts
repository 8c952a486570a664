import { expect, test } from "vitest";
import { clusterFiles, startStory } from "./harness/story.ts";

test("a changed value from outside git is a changed input, and only a changed object is drift", async () => {
  const story = startStory();
  const { github, cloud } = story;
  cloud.outside.set("/size", "1");
  await story.ship(clusterFiles({ a: { body: 'input = file("/size")' }, b: "1" }));

  cloud.outside.set("/size", "2");
  await story.run(github.schedule());
  const [{ title, body, number }] = github.issues();
  expect(title).toBe("Cluster prod has a changed input");
  expect(body).toContain("TF_VAR_");
  expect(body + story.planComment(number)).not.toMatch(/drift|revert/);

  story.changeByHand("b", "9");
  await story.run(github.schedule());
  expect(github.issues()).toMatchObject([{ number, title: "Cluster prod has drifted" }]);
});

test("a drift issue that is closed by hand is opened again, with its hold", async () => {
  const story = startStory();
  const { github } = story;
  await story.ship(clusterFiles({ a: "1" }));
  story.changeByHand("a", "9");
  await story.run(github.schedule());
  const [{ number }] = github.issues();
  await story.say(number, "carol", "/hold");
  github.close(number);

  await story.run(github.schedule());
  expect(github.issues()).toMatchObject([{ number, open: true }]);
  expect((await story.say(number, "bob", "/approve")).result).toBe("blocked");
});
