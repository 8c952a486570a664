import { expect, test } from "vitest";
import { clusterFiles, policyOf, startStory } from "./harness/story.ts";

test("a hold that is given while a plan runs counts when that plan is shown, even if its own run is dropped", async () => {
  const { github, run, open, gate } = startStory(policyOf({ approvals: 0 }));
  const number = await open(clusterFiles({ a: "1" }));
  const onPlanning = () => github.comment(number, "bob", "/hold");
  await run(github.pushToPull(number, clusterFiles({ a: "2" })), { onPlanning });
  expect(gate(number)).toBe("pending");
});
