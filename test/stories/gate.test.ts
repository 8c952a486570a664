import { expect, test } from "vitest";
import { clusterFiles, policyOf, root, startStory } from "./harness/story.ts";

test("the author, a reader, a bot, an edit, a quote, a fence and a label do not open the gate", async () => {
  const story = startStory();
  const { github, run, say } = story;
  const number = await story.open(clusterFiles({ a: "1" }));
  const staysShut = (reply) => {
    expect(story.gate(number)).toBe("pending");
    expect(github.labels(number)).toEqual(["size/XS"]);
    if (reply) expect(story.lastComment(number)).toContain(reply);
  };

  await say(number, "alice", "/approve");
  staysShut("You cannot approve your own change");
  await say(number, "rita", "/approve");
  staysShut("Commands need write access");
  await run(github.editComment(github.comment(number, "bob", "Hm.").id, "/approve"));
  staysShut("An edited comment does not count");

  for (const body of ["> /approve", "```\n/approve\n```"]) await say(number, "bob", body);
  await say(number, "helper[bot]", "/approve");
  github.review(number, "rita", "approved");
  // This run reads the whole thread, with the comments that started none.
  await run(github.addLabel(number, "approved"));
  expect(story.gate(number)).toBe("pending");
  github.removeLabel(number, "approved");

  await say(number, "bob", "/aprove");
  staysShut("Did you mean `/approve`?");
  await say(number, "bob", "Looks right.\r\n\r\n/APPROVE Prod \r\n");
  expect(github.gate(number)).toMatchObject({ state: "success", description: "Approved by bob" });
  expect(github.labels(number).sort()).toEqual(["approved", "size/XS"]);
});

test("a deleted /hold still holds the gate and the apply, until an approver lifts it", async () => {
  const story = startStory(policyOf({ approvers: ["bob"] }));
  const { github, run, say } = story;
  const number = await story.approved(clusterFiles({ a: "1" }));

  const hold = github.comment(number, "carol", "/hold until the freeze ends");
  const deleted = github.deleteComment(hold.id);
  await run(hold);
  await run(deleted);
  expect(github.gate(number)).toMatchObject({
    state: "pending",
    description: "On hold by carol: until the freeze ends",
  });
  expect(github.labels(number)).toContain("do-not-merge/hold");
  await say(number, "alice", "/unhold");
  expect(story.lastComment(number)).toContain("Only `carol` or an approver");

  expect((await run(github.merge(number))).result).toBe("blocked");
  expect(story.state()).toEqual({});
  await say(number, "bob", "/unhold");
  expect(story.inputs()).toEqual({ a: "1" });
  expect(github.labels(number)).not.toContain("do-not-merge/hold");
});

test("a push between the plan and the comment is not approved, nor is a plan that has just grown", async () => {
  const story = startStory();
  const { github, run } = story;
  const number = await story.open(clusterFiles({ a: "1" }));

  github.advance(60);
  const pushed = github.pushToPull(number, { "prod/main.tf": root({ a: "1", b: "1" }) });
  const approval = github.comment(number, "bob", "/approve");
  await run(pushed);
  await run(approval);
  expect(story.gate(number)).toBe("pending");
  expect(story.planComment(number)).toContain("terraform_data.b");

  await run(github.comment(number, "bob", "/approve"));
  expect(story.gate(number)).toBe("pending");
  const [command] = /\/approve --plan \w+/.exec(story.lastComment(number));
  await run(github.comment(number, "bob", command));
  expect(story.gate(number)).toBe("success");
});

test("a commit that a fork pushes between /ok-to-test and its run is not planned", async () => {
  const story = startStory();
  const { github, run } = story;
  const opened = github.openPull(clusterFiles({ a: "1" }), { by: "olga", fork: true });
  await run(opened);

  github.advance(60);
  const vouch = github.comment(opened.number, "bob", "/ok-to-test");
  github.pushToPull(opened.number, clusterFiles({ a: "1" }, { spec: { setup: "unvouched" } }));
  await run(vouch);
  expect(github.reactions(vouch.id)).toEqual(["confused"]);
  expect([story.gate(opened.number), story.commands, story.cloud.calls]).toEqual(["pending", [], []]);
});

test("/plan plans again, /help lists the commands, and /apply waits for the merge", async () => {
  const story = startStory();
  story.cloud.outside.set("/outside", "old");
  const number = await story.open(clusterFiles({ a: { body: 'input = file("/outside")' } }));
  story.cloud.outside.set("/outside", "new");

  await story.say(number, "alice", "/plan");
  expect(story.planComment(number)).toContain('"new"');
  await story.say(number, "alice", "/help");
  expect(story.lastComment(number)).toContain("/ok-to-test");
  await story.say(number, "bob", "/approve\n/apply");
  expect(story.lastComment(number)).toMatch(/\/apply.*not carried out/);
  expect(story.state()).toEqual({});
});
