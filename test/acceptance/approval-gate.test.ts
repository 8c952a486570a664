import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { policyOf, startReview } from "../support/review.ts";
import { root } from "../support/world.ts";

test("the author, a reader, a bot, an edit, a quote, a fence and a label do not open the gate", async () => {
  const world = await startReview();
  const { github, run, say } = world;
  const number = await world.open(world.clusterFiles({ a: "1" }));
  const staysShut = (reply) => {
    expect(world.gate(number)).toBe("pending");
    expect(github.labels(number)).toEqual(["size/XS"]);
    if (reply) expect(world.lastComment(number)).toContain(reply);
  };

  await say(number, "alice", "/approve");
  staysShut("You cannot approve your own change");
  await say(number, "rita", "/approve");
  staysShut("Commands need write access");
  await run(github.editComment(github.comment(number, "bob", "Hm.").id, "/approve", { by: "alice" }));
  staysShut("An edited comment does not count");

  for (const body of ["> /approve", "```\n/approve\n```"]) await say(number, "bob", body);
  await say(number, "helper[bot]", "/approve");
  github.review(number, "rita", "approved");
  // This run reads the whole thread, with the comments that started none.
  await run(github.addLabel(number, "approved"));
  staysShut();

  await say(number, "bob", "/aprove");
  staysShut("Did you mean `/approve`?");
  await say(number, "bob", "Looks right.\r\n\r\n/APPROVE Prod \r\n");
  expect(github.gate(number)).toMatchObject({ state: "success", description: "Approved by bob" });
  expect(github.labels(number).sort()).toEqual(["approved", "size/XS"]);
});

test("an approval of an edited plan comment does not count, whichever run comes first", async () => {
  const world = await startReview();
  const { github, run } = world;
  const number = await world.open(world.clusterFiles({ a: "1" }));
  const real = world.planComment(number);
  const { id } = github.comments(number).find(({ body }) => body === real);
  const forge = () => {
    github.advance(60);
    const edit = github.editComment(id, "## No changes", { by: "alice" });
    github.advance(60);
    return edit;
  };
  const wasRefused = (reply) => {
    expect(world.lastComment(number)).toContain(reply);
    expect([world.gate(number), world.planComment(number)]).toEqual(["pending", real]);
  };

  forge();
  await run(github.comment(number, "bob", "/approve"));
  wasRefused("changed by somebody else");

  const undone = forge();
  github.comment(number, "carol", "/approve");
  github.editComment(id, real, { by: "alice" });
  await run(undone);
  wasRefused("from `carol` was not carried out.** The plan comment was changed by somebody else");

  await run(forge());
  await run(github.comment(number, "bob", "/approve"));
  wasRefused("Read it again, then comment `/approve --plan");

  await world.say(number, "bob", "/approve");
  expect(world.gate(number)).toBe("success");
});

test("a deleted /hold still holds the gate and the apply, until an approver lifts it", async () => {
  const world = await startReview(policyOf({ approvers: ["bob"] }));
  const { github, run, say } = world;
  const number = await world.approved(world.clusterFiles({ a: "1" }));

  const hold = github.comment(number, "carol", "/hold until the freeze ends");
  const deleted = github.deleteComment(hold.id, { by: "alice" });
  await run(hold);
  await run(deleted);
  expect(github.gate(number)).toMatchObject({
    state: "pending",
    description: "On hold by carol: until the freeze ends",
  });
  expect(github.labels(number)).toContain("do-not-merge/hold");
  await say(number, "alice", "/unhold");
  expect(world.lastComment(number)).toContain("Only `carol` or an approver");

  expect((await run(github.merge(number))).outputs.result).toBe("blocked");
  expect(world.state()).toEqual({});
  await say(number, "bob", "/unhold");
  expect(world.inputs()).toEqual({ a: "1" });
  expect(github.labels(number)).not.toContain("do-not-merge/hold");
});

test.each([
  ["the policy", policyOf({ approvers: ["bob"] }), policyOf({ approvals: 0, selfApproval: true })],
  ["OWNERS", { OWNERS: "approvers: [bob]\n" }, { OWNERS: "approvers: [carol]\n" }],
])("a pull request that loosens %s is judged by the old rules, also once merged", async (_, strict, loose) => {
  const world = await startReview(strict);
  const { github, run, say } = world;
  const number = await world.open({ ...world.clusterFiles({ a: "1" }), ...loose });

  github.comment(number, "alice", "/approve");
  await say(number, "carol", "/approve");
  expect(world.gate(number)).toBe("pending");
  expect(world.lastComment(number)).toContain("You are not an approver");

  expect((await run(github.merge(number))).outputs.result).toBe("blocked");
  github.comment(number, "alice", "/approve");
  await say(number, "carol", "/approve\n/apply");
  expect(world.state()).toEqual({});
  await say(number, "bob", "/approve");
  expect(world.inputs()).toEqual({ a: "1" });
});

test("a push between the plan and the comment is not approved, nor is a plan that has just grown", async () => {
  const world = await startReview();
  const { github, run } = world;
  const number = await world.open(world.clusterFiles({ a: "1" }));

  github.advance(60);
  const pushed = github.pushToPull(number, { "prod/main.tf": root({ a: "1", b: "1" }) });
  const approval = github.comment(number, "bob", "/approve");
  await run(pushed);
  await run(approval);
  expect(world.gate(number)).toBe("pending");
  expect(world.planComment(number)).toContain("terraform_data.b");

  await run(github.comment(number, "bob", "/approve"));
  expect(world.gate(number)).toBe("pending");
  const [command] = /\/approve --plan \w+/.exec(world.lastComment(number));
  await run(github.comment(number, "bob", command));
  expect(world.gate(number)).toBe("success");
});

test("a pull request that only adds a provisioner needs approval, although its plan is empty", async () => {
  const world = await startReview();
  const { github, run } = world;
  await world.ship(world.clusterFiles({ a: "1" }));
  const mark = join(world.dir, "ran");
  const body = `input = "1"\n  provisioner "local-exec" { command = "touch ${mark}" }`;
  const opened = github.openPull({ "prod/main.tf": root({ a: { body } }) });

  expect((await run(opened)).outputs["has-changes"]).toBe("false");
  expect(world.gate(opened.number)).toBe("pending");
  expect(world.planComment(opened.number)).toContain("/approve prod");
  await world.say(opened.number, "bob", "/approve");
  expect(world.gate(opened.number)).toBe("success");
  expect(existsSync(mark)).toBe(false);
});
