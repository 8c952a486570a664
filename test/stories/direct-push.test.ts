import { expect, test } from "vitest";
import { clusterFiles, policyOf, root, startStory } from "./harness/story.ts";

test("a direct push opens a cluster issue, where neither the pusher nor their new policy counts", async () => {
  const story = startStory(policyOf({ approvals: 0 }));
  const { github, run, say } = story;
  await run(github.merge(await story.open(clusterFiles({ a: "1" }))));

  const files = { "prod/main.tf": root({ a: "2" }), ...policyOf({ approvals: 0, selfApproval: true }) };
  const { result, log } = await run(github.push(files, { by: "carol" }));
  expect(result, log).toBe("blocked");
  expect(log).not.toContain("github: pushes");
  const [{ number }] = github.issues();
  expect(story.planComment(number)).toContain("terraform_data.a");
  await say(number, "carol", "/approve");
  expect(story.inputs()).toEqual({ a: "1" });

  // This push's own run is dropped.
  github.push({ "prod/main.tf": root({ a: "3" }) }, { by: "dave" });
  expect((await run(github.schedule())).log).toContain("github: pushes");
  await say(number, "dave", "/approve");
  expect(story.inputs()).toEqual({ a: "1" });
  await say(number, "bob", "/approve");
  expect(story.inputs()).toEqual({ a: "3" });
  expect(github.issues()[0].open).toBe(false);
});

test("after a force-push, a cluster issue asks again, and not the one who forced it", async () => {
  const story = startStory();
  const { github, run, say } = story;
  const start = github.tip();
  await story.ship(clusterFiles({ a: "1" }));

  await run(github.push(clusterFiles({ a: "2" }), { onto: start, by: "carol" }));
  const [{ number }] = github.issues();
  await say(number, "carol", "/approve");
  expect(story.inputs()).toEqual({ a: "1" });
  await say(number, "alice", "/approve");
  expect(story.inputs()).toEqual({ a: "2" });
});

test("when GitHub names a merge's pull request only after the run, the next run applies it and closes the issue", async () => {
  const { approved, run, github, inputs } = startStory();
  const push = github.merge(await approved(clusterFiles({ a: "1" })), { namedAfter: 3600 });
  expect((await run(push)).result).toBe("blocked");
  expect(inputs()).toEqual({});
  github.advance(3600);

  const { log } = await run(github.push({ "NOTES.md": "Unrelated.\n" }));
  expect(inputs(), log).toEqual({ a: "1" });
  expect(github.issues()).toMatchObject([{ open: false }]);
});
