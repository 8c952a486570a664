import { expect, test } from "vitest";
import { clusterFiles, startStory } from "./harness/story.ts";

const SPEC = "prod/cluster.slipway.yaml";

test("a deleted spec blocks the gate until the cluster is abandoned, which destroys nothing", async () => {
  const story = startStory();
  const { github } = story;
  await story.ship(clusterFiles({ a: "1" }));
  const state = story.state();

  const early = github.openPull({ [SPEC]: null });
  await story.run(early);
  expect(story.planComment(early.number)).toMatch(/absent[^]*abandoned/);
  await story.say(early.number, "bob", "/approve prod --allow-destroy");
  expect(github.gate(early.number).state).toBe("failure");

  const letGo = await story.open(clusterFiles({ a: "1" }, { spec: { state: "abandoned" } }));
  expect(github.gate(letGo).state).toBe("pending");
  await story.say(letGo, "bob", "/approve");
  expect((await story.run(github.merge(letGo))).code).toBe(0);

  const late = await story.open({ [SPEC]: null });
  expect(github.gate(late).state).toBe("success");
  expect((await story.run(github.merge(late))).code).toBe(0);
  expect(story.state()).toEqual(state);
});
