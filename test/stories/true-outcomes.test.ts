import { expect, test } from "vitest";
import { reconcile } from "../../src/flows/reconcile.ts";
import { clusterFiles, root, startStory } from "./harness/story.ts";

const outcomes = ({ github }, number) => github.botComments(number).filter((body) => body.includes("slipway:outcome"));

/** The run ends when it comes to post its outcome, or just after. */
async function loseRun(story, event, when: "before" | "after") {
  const lost = story.runFlow(event, (context, trigger) => {
    const createComment = async (number, body) => {
      if (when === "after") await context.forge.createComment(number, body);
      throw new Error("The runner is gone.");
    };
    return reconcile({ ...context, forge: { ...context.forge, createComment } }, trigger);
  });
  await expect(lost).rejects.toThrow("gone");
}

test.each(["before", "after"] as const)("a run that is lost %s its comment has its outcome told once", async (when) => {
  const story = startStory();
  const { github } = story;
  const number = await story.approved({ ...clusterFiles({ a: "1" }), ...clusterFiles({ a: "1" }, { name: "dev" }) });
  await loseRun(story, github.merge(number), when);
  expect(story.record().lock).toBeUndefined();

  await Promise.all([story.run(github.schedule()), story.run(github.schedule())]);
  await story.run(github.schedule());
  expect(outcomes(story, number)).toEqual([expect.stringMatching(/^## Applied dev and prod[^]*1 added/)]);
  expect(story.record().unreported).toBeUndefined();
});

test("a lost run's cluster issue is told and closed by the next push", async () => {
  const story = startStory();
  const { github } = story;
  await story.run(github.push(clusterFiles({ a: "1" })));
  const [{ number }] = github.issues();
  github.advance(60);
  await loseRun(story, github.comment(number, "bob", "/approve"), "before");

  await story.run(github.push({ "NOTES.md": "Unrelated.\n" }));
  expect(story.lastComment(number)).toMatch(/^## Applied prod/);
  expect(github.issues()).toMatchObject([{ open: false }]);
});

test("an outcome is left to its own run while that lasts", async () => {
  const story = startStory();
  const number = await story.approved(clusterFiles({ a: "1" }));
  const fleet = await story.fleet(story.github.merge(number));
  await fleet.job();
  await story.run(story.github.schedule());
  expect(outcomes(story, number)).toEqual([]);
  await fleet.report();
  await story.run(story.github.schedule());
  expect(outcomes(story, number)).toHaveLength(1);
});

async function withFailed(call: "plan" | "apply") {
  const story = startStory();
  await story.ship(clusterFiles({ a: "1", b: "1" }));
  const failed = await story.approved({ "prod/main.tf": root({ a: "2", b: "1" }) });
  story.cloud.failNext(call);
  await story.run(story.github.merge(failed));
  return { story, failed };
}

test.each([
  { call: "apply", b: "1" },
  { call: "plan", b: "1" },
  { call: "apply", b: "2" },
] as const)(
  "a pull request whose $call failed, and that is reverted with b = $b, was superseded",
  async ({ call, b }) => {
    const { story, failed } = await withFailed(call);
    const revert = await story.ship({ "prod/main.tf": root({ a: "1", b }) });
    expect(story.lastComment(failed)).toMatch(/^## Superseded: .*prod/);
    expect(story.lastComment(failed)).not.toContain("Applied");
    expect(story.lastComment(revert.number)).not.toContain("Superseded");
  },
);

test("a failed pull request that a later one completes is told that it was applied", async () => {
  const { story, failed } = await withFailed("apply");
  await story.ship({ "prod/main.tf": root({ a: "2", b: "2" }) });
  expect(story.lastComment(failed)).toMatch(/^## Applied prod/);
});

test("a fleet's apply is told once, when its result is lost and when its report is run again", async () => {
  const story = startStory();
  const number = await story.approved({ ...clusterFiles({ a: "1" }), ...clusterFiles({ a: "1" }, { name: "dev" }) });
  const fleet = await story.fleet(story.github.merge(number));
  await fleet.job("dev", { loseResult: true });
  await fleet.finish();
  await fleet.rerun().report();
  await story.run(story.github.schedule());
  expect(outcomes(story, number).map((body) => body.split("\n")[0])).toEqual(["## Applied prod and dev"]);
});
