import { expect, test } from "vitest";
import { POLICY, policyOf, startReview } from "../support/review.ts";
import { root } from "../support/world.ts";

const DAY = 86_400;

test("a quorum, selfApproval, /lgtm and apply: manual, under another prefix and with no labels", async () => {
  const rules = [{ clusters: "prod*", approvals: 2, selfApproval: true, requireLgtm: true, apply: "manual" }];
  const world = await startReview({ [POLICY]: JSON.stringify({ commandPrefix: "/slipway ", labels: false, rules }) });
  const { github, run, say } = world;
  const number = await world.open(world.clusterFiles({ a: "1" }));
  const status = () => github.gate(number).description;
  expect(world.planComment(number)).toContain("`/slipway approve prod`");

  github.comment(number, "carol", "/approve");
  await say(number, "bob", "/slipway approve\n/slipway approve");
  expect(status()).toContain("Waiting for 1 approval");
  await say(number, "alice", "/slipway approve\n/slipway lgtm");
  expect(status()).toBe("Waiting for /slipway lgtm");
  await say(number, "carol", "/slipway lgtm");
  expect([world.gate(number), github.labels(number)]).toEqual(["success", []]);

  expect((await run(github.merge(number))).code).toBe(0);
  expect(world.state()).toEqual({});
  expect(world.lastComment(number)).toContain("/slipway apply");
  await say(number, "alice", "/slipway retry");
  expect(world.inputs()).toEqual({ a: "1" });
});

test("an approval that is too old, or whose giver lost write access, does not apply", async () => {
  const world = await startReview(policyOf({ approvalMaxAge: "1d" }));
  const { github } = world;
  github.advance(-2 * DAY);
  const number = await world.approved(world.clusterFiles({ a: "1" }));
  expect(world.gate(number)).toBe("pending");
  github.advance(2 * DAY);
  await world.say(number, "carol", "/approve");
  expect(world.gate(number)).toBe("success");
  github.setUser("carol", "read");

  expect((await world.run(github.merge(number))).outputs.result).toBe("blocked");
  expect(world.planComment(number)).toMatch(/`bob`.*(?:old|expired)[^]*`carol`/);
  await world.say(number, "bob", "/approve");
  expect(world.inputs()).toEqual({ a: "1" });
});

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

test.each([
  [POLICY, "rules:\n  - aprovals: 0\n"],
  ["OWNERS", "reviewers: [bob]\naprovers: [bob]\n"],
  ["CODEOWNERS", "# Owners\n* bob\n"],
])("a broken %s shuts the gate and names its line", async (file, text) => {
  const world = await startReview({ [file]: text });
  const opened = world.github.openPull(world.clusterFiles({ a: "1" }));
  expect((await world.run(opened)).code).toBe(1);
  await world.say(opened.number, "bob", "/approve");
  expect(world.github.gate(opened.number)).toMatchObject({
    state: "failure",
    description: expect.stringContaining(`${file}:2`),
  });
  expect((await world.run(world.github.merge(opened.number))).code).toBe(1);
  expect(world.state()).toEqual({});
});

test("a protected change needs --allow-destroy and its cluster's name, even where no approval is needed", async () => {
  const world = await startReview(policyOf({ approvals: 0, protect: ["terraform_data.zone"] }));
  const { github, run, say } = world;
  const terraform = { roles: { data: ["terraform_data.disk"] } };
  const disk = (size) => ({ body: `triggers_replace = ${size}` });
  await run(github.merge(await world.open(world.clusterFiles({ zone: "1", disk: disk(1), a: "1" }, { terraform }))));
  const staging = world.clusterFiles({ a: "1" }, { name: "staging" });
  const number = await world.open({ "prod/main.tf": root({ disk: disk(2) }), ...staging });
  expect(github.labels(number).sort()).toEqual(["destructive", "size/S"]);

  await say(number, "bob", "/approve\n/approve --allow-destroy");
  expect(world.lastComment(number)).toMatch(/only partly carried out.*`terraform_data.disk` and `terraform_data.zone`/);
  expect(world.lastComment(number)).toMatch(/Name the cluster.*`\/approve prod --allow-destroy`/);
  expect((await run(github.merge(number))).outputs.result).toBe("blocked");
  expect(Object.keys(world.state())).toHaveLength(3);
  await say(number, "bob", "/approve prod --allow-destroy");
  expect(Object.keys(world.state())).toEqual(["disk"]);
});

test("a direct push opens a cluster issue, where neither the pusher nor their new policy counts", async () => {
  const world = await startReview(policyOf({ approvals: 0 }));
  const { github, run, say } = world;
  await run(github.merge(await world.open(world.clusterFiles({ a: "1" }))));

  const files = { "prod/main.tf": root({ a: "2" }), ...policyOf({ approvals: 0, selfApproval: true }) };
  const { outputs, log } = await run(github.push(files, { by: "carol" }));
  expect(outputs.result, log).toBe("blocked");
  expect(github.requests.filter(({ path }) => path.includes("/activity"))).toEqual([]);
  const [{ number }] = github.issues();
  expect(world.planComment(number)).toContain("terraform_data.a");
  await say(number, "carol", "/approve");
  expect(world.inputs()).toEqual({ a: "1" });

  // This push's own run is dropped.
  github.push({ "prod/main.tf": root({ a: "3" }) }, { by: "dave" });
  await run(github.schedule());
  await say(number, "dave", "/approve");
  expect(world.inputs()).toEqual({ a: "1" });
  await say(number, "bob", "/approve");
  expect(world.inputs()).toEqual({ a: "3" });
  expect(github.issues()[0].closedAt).toBeDefined();
});

test("after a force-push, a cluster issue asks again, and not the one who forced it", async () => {
  const world = await startReview();
  const { github, run, say } = world;
  const start = github.tip();
  await world.ship(world.clusterFiles({ a: "1" }));

  await run(github.push(world.clusterFiles({ a: "2" }), { onto: start, by: "carol" }));
  const [{ number }] = github.issues();
  await say(number, "carol", "/approve");
  expect(world.inputs()).toEqual({ a: "1" });
  await say(number, "alice", "/approve");
  expect(world.inputs()).toEqual({ a: "2" });
});
