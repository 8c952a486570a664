import { expect, test } from "vitest";
import { clusterFiles, startStory } from "./harness/story.ts";

test("after a failed apply, the outcome tells what was done, what failed and what never started", async () => {
  const story = startStory();
  const number = await story.approved(clusterFiles({ a: "1", b: "1", c: "1" }));
  story.cloud.failNext("apply", { address: "terraform_data.b" });
  const { results } = await story.run(story.github.merge(number));

  expect(results[0].stages[0].changes).toMatchObject([
    { done: true, outcome: "done" },
    { done: false, outcome: "failed" },
    { done: false, outcome: "not-started" },
  ]);
  expect(story.lastComment(number)).toContain("1 added; 1 failed, 1 never started.");
  expect(story.lastComment(number)).toContain("create terraform_data.b  # failed, and may be partly applied");
});
