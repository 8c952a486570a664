import { expect, test } from "vitest";
import { policyOf, startReview } from "../support/review.ts";
import { root } from "../support/world.ts";

const RULE = `package main
deny contains message if {
  some change in input.resource_changes
  change.change.after.input == "public"
  message := sprintf("%s must not be public", [change.address])
}
`;

test("conftest judges the plan by the default branch's rules, also one that is added after the approval", async () => {
  const world = await startReview({ "policy/public.rego": RULE }, { tools: ["opentofu", "conftest"] });
  const { github, run } = world;
  const files = { ...world.clusterFiles({ a: "public" }), "policy/public.rego": "package main\n" };
  const number = await world.approved(files);
  github.push(policyOf({ checks: ["conftest test $SLIPWAY_PLAN_JSON"] }));
  await run(github.review(number, "carol", "commented"));
  expect(world.gate(number)).toBe("pending");

  await world.say(number, "alice", "/plan");
  expect(world.gate(number)).toBe("failure");
  expect(world.planComment(number)).toMatch(/terraform_data\.a`? must not be public/);
  expect((await run(github.merge(number))).outputs.result).toBe("blocked");
  expect(world.state()).toEqual({});

  github.push({ "policy/public.rego": RULE });
  const fix = await world.approved({ "prod/main.tf": root({ a: "private" }) });
  expect(world.gate(fix)).toBe("success");
  await run(github.merge(fix));
  // The refused pull request's commits are still unapplied, and have had no approval of a plan that passes.
  expect(world.state()).toEqual({});
  expect(world.lastComment(fix)).toContain(`#${number}`);
  await world.say(number, "bob", "/approve");
  expect(world.inputs()).toEqual({ a: "private" });
});

test("OWNERS and CODEOWNERS each owe an approval for their clusters, by comment or by review", async () => {
  const world = await startReview({
    OWNERS_ALIASES: "aliases:\n  sre: [Bob]\n",
    "prod/OWNERS": "approvers: [sre]\nlabels: [area/prod]\n",
    ".github/CODEOWNERS": "/staging/ @acme/platform\n",
  });
  const { github, run, say } = world;
  github.setTeam("@acme/platform", ["carol"], { readable: false });
  const files = { ...world.clusterFiles({ a: "1" }), ...world.clusterFiles({ a: "1" }, { name: "staging" }) };
  const number = await world.open(files);
  expect(github.labels(number)).toContain("area/prod");
  expect(world.planComment(number)).toMatch(/cannot read.*@acme\/platform/i);

  github.comment(number, "dave", "/approve");
  github.comment(number, "carol", "/approve staging");
  await say(number, "bob", "/approve");
  expect(world.lastComment(number)).toMatch(/`dave`[^]*not an approver[^]*`carol`[^]*cannot read/i);
  expect(github.gate(number)).toMatchObject({ state: "pending", description: expect.stringContaining("staging") });

  github.setTeam("@acme/platform", ["carol"], { readable: true });
  const review = github.review(number, "carol", "approved");
  await run(review);
  expect(world.gate(number)).toBe("success");
  await run(github.dismissReview(review.id));
  expect(world.gate(number)).toBe("pending");
  await say(number, "carol", "/approve");
  expect(world.gate(number)).toBe("success");
  await run(github.review(number, "bob", "changes_requested"));
  expect(github.gate(number)).toMatchObject({ state: "pending", description: expect.stringContaining("prod") });
});
