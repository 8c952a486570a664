import { expect, test } from "vitest";
import { reconcile } from "../../src/flows/reconcile.ts";
import { createSecrets } from "../../src/system/secrets.ts";
import { clusterFiles, startStory } from "./harness/story.ts";

/** Plans with one key, and has bob approve. The route job has no key. */
async function planned(hashKey?: string) {
  const story = startStory();
  const opened = story.github.openPull(clusterFiles({ a: "1" }));
  const plan = await story.fleet(opened);
  await plan.job("prod", { hashKey });
  await plan.report();
  await story.say(opened.number, "bob", "/approve");
  const apply = async (event, hashKey?: string) => {
    const fleet = await story.fleet(event);
    await fleet.job("prod", { hashKey });
    return fleet.report();
  };
  return { story, number: opened.number, apply };
}

test.each([
  [undefined, "key", "was made without `hash-key`, and this apply has one"],
  ["key", undefined, "was made with `hash-key`, and this apply has none"],
  ["key", "other", "was made with another `hash-key`"],
])("a plan with the key %s is not applied with %s", async (planKey, applyKey, words) => {
  const { story, number, apply } = await planned(planKey);
  expect((await apply(story.github.merge(number), applyKey)).result).toBe("blocked");
  expect(story.lastComment(number)).toContain(words);
  expect(story.lastComment(number)).not.toMatch(/nobody approved|did not approve/);
  expect(story.inputs()).toEqual({});

  await apply(story.github.comment(number, "bob", "/retry"), planKey);
  expect(story.inputs()).toEqual({ a: "1" });
});

test("nor is it in mode auto", async () => {
  const story = startStory();
  const number = await story.approved(clusterFiles({ a: "1" }));
  const newSecrets = () => createSecrets({ hashKey: "key" });
  await story.runFlow(story.github.merge(number), (context, event) =>
    reconcile({ ...context, host: { ...context.host, newSecrets } }, event),
  );
  expect(story.lastComment(number)).toContain("was made without `hash-key`");
  expect(story.inputs()).toEqual({});
});

test("a key that was changed on purpose takes one approval of the new plan", async () => {
  const { story, number, apply } = await planned("old");
  await apply(story.github.merge(number), "new");
  story.github.advance(60);
  await apply(story.github.comment(number, "bob", "/approve"), "new");
  expect(story.inputs()).toEqual({ a: "1" });
});

test("an open pull request that is planned with another key says so", async () => {
  const story = startStory();
  const number = await story.approved(clusterFiles({ a: "1" }));
  await (await story.fleet(story.github.comment(number, "bob", "/plan"), { hashKey: "key" })).finish();
  expect(story.gate(number)).toBe("pending");
  expect(story.planComment(number)).toContain("`hash-key` has changed");
});

test("a job that lacks the route job's key runs nothing, and names the input", async () => {
  const story = startStory();
  const opened = story.github.openPull(clusterFiles({ a: "1" }));
  const fleet = await story.fleet(opened, { hashKey: "key" });
  expect((await fleet.job("prod", { hashKey: undefined })).code).toBe(1);
  await fleet.report();
  expect([story.gate(opened.number), story.cloud.calls]).toEqual(["failure", []]);
  expect(story.planComment(opened.number)).toContain("has no input hash-key");
});
