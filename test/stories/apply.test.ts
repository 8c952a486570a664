import { expect, test } from "vitest";
import { clusterFiles, policyOf, startStory } from "./harness/story.ts";

test("a change is planned, approved and merged, and a failed apply is finished by /retry", async () => {
  const story = startStory();
  const { github, cloud, run, say } = story;
  const number = await story.open(clusterFiles({ a: "1", b: "1" }));
  expect(story.gate(number)).toBe("pending");
  await say(number, "bob", "/approve");
  expect(story.gate(number)).toBe("success");

  cloud.failNext("apply", { address: "terraform_data.b" });
  expect((await run(github.merge(number))).result).toBe("failed");
  expect(story.inputs()).toEqual({ a: "1" });
  expect((await say(number, "alice", "/retry")).result).toBe("applied");
  expect(story.inputs()).toEqual({ a: "1", b: "1" });
});

test("an apply is routed to the environment that the policy gives its cluster", async () => {
  const story = startStory();
  const number = await story.approved(clusterFiles({ a: "1" }));
  story.github.push(policyOf({ environment: "production" }));

  const { work } = await story.route(story.github.merge(number));
  expect(work).toMatchObject([{ cluster: "prod", phase: "apply", environment: "production" }]);
});
