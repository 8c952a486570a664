import { expect, test } from "vitest";
import { clusterFiles, startStory } from "./harness/story.ts";

test("a /plan that succeeds after a failed one asks for the approval, and reports no failed apply", async () => {
  const story = startStory();
  const { number } = story.github.openPull(clusterFiles({ a: "1" }));
  story.cloud.failNext("plan", { class: "permanent" });
  expect((await story.run(story.github.merge(number))).result).toBe("failed");

  await story.say(number, "bob", "/plan");
  expect(story.record().parked.why).toBe("blocked");
  expect(story.planComment(number)).not.toContain("Apply failed");
  expect(story.lastComment(number)).toContain("/approve prod");
  expect((await story.say(number, "bob", "/approve")).result).toBe("applied");
});

test("where a plan failed again after a revert, the reply to /plan names the command that frees the cluster", async () => {
  const story = startStory();
  await story.ship(clusterFiles({ a: "1" }));
  const { number } = story.github.openPull(clusterFiles({ a: "2" }));
  story.cloud.failNext("plan", { class: "permanent" });
  await story.run(story.github.merge(number));
  const revert = await story.approved(clusterFiles({ a: "1" }));
  story.cloud.failNext("plan", { class: "permanent" });
  await story.run(story.github.merge(revert));
  expect([story.record().parked.why, story.planComment(number)]).toEqual(["failed", expect.stringContaining("/plan")]);

  await story.say(number, "bob", "/plan");
  expect(story.lastComment(number)).toContain("To try prod again, comment `/retry`");
  await story.say(number, "bob", "/retry");
  expect([story.record().parked, story.inputs()]).toEqual([undefined, { a: "1" }]);
});
