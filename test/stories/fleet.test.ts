import { expect, test } from "vitest";
import { clusterFiles, policyOf, startStory } from "./harness/story.ts";

test("a fleet plans and applies two waves, each in its environment", async () => {
  const story = startStory(policyOf({ environment: "{cluster}" }));
  const { github } = story;
  const opened = github.openPull({
    ...clusterFiles({ a: "1" }, { name: "dev" }),
    ...clusterFiles({ a: "2" }, { spec: { after: ["dev"] } }),
  });
  expect((await (await story.fleet(opened)).finish()).result).toBe("changes");
  await story.say(opened.number, "bob", "/approve");

  const fleet = await story.fleet(github.merge(opened.number));
  expect(fleet.jobs).toMatchObject([
    { environment: "dev", wave: 0 },
    { environment: "prod", wave: 1 },
  ]);
  expect(await fleet.finish()).toMatchObject({ result: "applied", code: 0 });
  expect([story.inputs("dev"), story.inputs(), fleet.next()]).toEqual([{ a: "1" }, { a: "2" }, undefined]);
});
