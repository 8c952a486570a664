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
