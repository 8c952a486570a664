import { load } from "js-yaml";
import { expect, test } from "vitest";
import { clusterFiles, startStory } from "./harness/story.ts";

const error = (id) => ({ summary: `The pool (${id}) sulks [again].`, class: undefined });

test("the comment on a failed plan gives the line that retries its error", async () => {
  const story = startStory();
  story.cloud.failNext("plan", error("p-4f2a"));
  const opened = story.github.openPull(clusterFiles({ a: "1" }));
  await story.run(opened);
  expect(story.planComment(opened.number)).toContain(String.raw`retry: { on: ["The pool.*sulks \\[again\\]\\."] }`);
});

test("with the line that a failed apply gives, the next such error is retried", async () => {
  const story = startStory();
  const number = await story.approved(clusterFiles({ a: "1" }));
  story.cloud.failNext("apply", error("p-4f2a"));
  expect((await story.run(story.github.merge(number))).result).toBe("failed");

  const spec = load(/retry: \{.*/.exec(story.lastComment(number))[0]);
  const next = await story.approved(clusterFiles({ a: "1" }, { spec }));
  story.cloud.failNext("apply", error("p-77c1"));
  expect((await story.run(story.github.merge(next))).result).toBe("applied");
  expect(story.cloud.failures).toEqual([]);
});
