import { expect, test } from "vitest";
import { clusterFiles, policyOf, root, startStory } from "./harness/story.ts";

const edit = (name, a) => ({ [`${name}/main.tf`]: root({ a }) });

async function withDevAndProd() {
  const story = startStory();
  await story.ship({
    ...clusterFiles({ a: "1" }, { name: "dev" }),
    ...clusterFiles({ a: "1" }, { spec: { after: ["dev"] } }),
  });
  return story;
}

test("a plan says that its cluster will wait for one that is parked, and links the cause", async () => {
  const story = await withDevAndProd();
  const failing = await story.approved(edit("dev", "2"));
  story.cloud.failNext("apply");
  await story.run(story.github.merge(failing));

  const comment = story.planComment(await story.approved(edit("prod", "2")));
  expect(comment).toContain(`prod will wait** for dev, which is parked. See #${failing}.`);
  expect(comment).not.toContain("applies prod");

  const fix = story.planComment(await story.approved({ ...edit("dev", "3"), ...edit("prod", "2") }));
  expect(fix).toContain("That applies dev, then prod.");
});

test("a plan promises no wait for a cluster that has only drifted", async () => {
  const story = await withDevAndProd();
  story.changeByHand("a", "9", "dev");
  await story.run(story.github.schedule());
  expect(story.planComment(await story.approved(edit("prod", "2")))).toContain("That applies prod.");
});

test("a plan says that its own cluster is parked on an earlier pull request", async () => {
  const story = startStory(policyOf({ approvals: 1 }));
  const unapproved = await story.open(clusterFiles({ a: "1" }));
  await story.run(story.github.merge(unapproved));
  const comment = story.planComment(await story.approved(edit("prod", "2")));
  expect(comment).toMatch(new RegExp(`prod may have to wait.*See #${unapproved}`));
});

test("after a failed apply the plan comment's heading says so and links the outcome, until a retry succeeds", async () => {
  const story = startStory();
  const number = await story.approved(clusterFiles({ a: "1" }));
  story.cloud.failNext("apply");
  await story.run(story.github.merge(number));
  const outcome = story.github.comments(number).at(-1);
  expect(outcome.body).toContain("Quota exceeded");
  expect(story.planComment(number)).toMatch(/^## Apply failed for prod\n/);
  expect(story.planComment(number)).toContain(`(#issuecomment-${outcome.id})`);

  await story.say(number, "alice", "/retry");
  expect(story.planComment(number)).not.toMatch(/failed|issuecomment/);
});
