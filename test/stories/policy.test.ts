import { expect, test } from "vitest";
import { clusterFiles, POLICY, policyOf, root, startStory } from "./harness/story.ts";

const DAY = 86_400;

test("a quorum, selfApproval, /lgtm and apply: manual, under another prefix and with no labels", async () => {
  const rules = [{ clusters: "prod*", approvals: 2, selfApproval: true, requireLgtm: true, apply: "manual" }];
  const story = startStory({ [POLICY]: JSON.stringify({ commandPrefix: "/slipway ", labels: false, rules }) });
  const { github, run, say } = story;
  const number = await story.open(clusterFiles({ a: "1" }));
  const status = () => github.gate(number).description;
  expect(story.planComment(number)).toContain("`/slipway approve prod`");

  github.comment(number, "carol", "/approve");
  await say(number, "bob", "/slipway approve\n/slipway approve");
  expect(status()).toContain("Waiting for 1 approval");
  await say(number, "alice", "/slipway approve\n/slipway lgtm");
  expect(status()).toBe("Waiting for /slipway lgtm");
  await say(number, "carol", "/slipway lgtm");
  expect([story.gate(number), github.labels(number)]).toEqual(["success", []]);

  expect((await run(github.merge(number))).code).toBe(0);
  expect(story.state()).toEqual({});
  expect(story.lastComment(number)).toContain("/slipway apply");
  await say(number, "alice", "/slipway retry");
  expect(story.inputs()).toEqual({ a: "1" });
});

test("an approval that is too old, or whose giver lost write access, does not apply", async () => {
  const story = startStory(policyOf({ approvalMaxAge: "1d" }));
  const { github } = story;
  const number = await story.approved(clusterFiles({ a: "1" }));
  github.advance(2 * DAY);
  await story.run(github.review(number, "dave", "commented"));
  expect(story.gate(number)).toBe("pending");
  await story.say(number, "carol", "/approve");
  expect(story.gate(number)).toBe("success");
  github.setUser("carol", "read");

  expect((await story.run(github.merge(number))).result).toBe("blocked");
  expect(story.planComment(number)).toMatch(/`bob`.*(?:old|expired)[^]*`carol`/);
  await story.say(number, "bob", "/approve");
  expect(story.inputs()).toEqual({ a: "1" });
});

test.each([
  ["the policy", policyOf({ approvers: ["bob"] }), policyOf({ approvals: 0, selfApproval: true })],
  ["OWNERS", { OWNERS: "approvers: [bob]\n" }, { OWNERS: "approvers: [carol]\n" }],
])("a pull request that loosens %s is judged by the old rules, also once merged", async (_, strict, loose) => {
  const story = startStory(strict);
  const { github, run, say } = story;
  const number = await story.open({ ...clusterFiles({ a: "1" }), ...loose });

  github.comment(number, "alice", "/approve");
  await say(number, "carol", "/approve");
  expect(story.gate(number)).toBe("pending");
  expect(story.lastComment(number)).toContain("You are not an approver");

  expect((await run(github.merge(number))).result).toBe("blocked");
  github.comment(number, "alice", "/approve");
  await say(number, "carol", "/approve\n/apply");
  expect(story.state()).toEqual({});
  await say(number, "bob", "/approve");
  expect(story.inputs()).toEqual({ a: "1" });
});

test.each([
  [POLICY, "rules:\n  - aprovals: 0\n"],
  ["OWNERS", "reviewers: [bob]\naprovers: [bob]\n"],
  ["CODEOWNERS", "# Owners\n* bob\n"],
])("a broken %s shuts the gate and names its line", async (file, text) => {
  const story = startStory({ [file]: text });
  const opened = story.github.openPull(clusterFiles({ a: "1" }));
  expect((await story.run(opened)).code).toBe(1);
  await story.say(opened.number, "bob", "/approve");
  expect(story.github.gate(opened.number)).toMatchObject({
    state: "failure",
    description: expect.stringContaining(`${file}:2`),
  });
  expect((await story.run(story.github.merge(opened.number))).code).toBe(1);
  expect(story.state()).toEqual({});
});

test("a protected change needs --allow-destroy and its cluster's name, even where no approval is needed", async () => {
  const story = startStory(policyOf({ approvals: 0, protect: ["terraform_data.zone"] }));
  const { github, run, say } = story;
  const terraform = { roles: { data: ["terraform_data.disk"] } };
  const disk = (size) => ({ body: `triggers_replace = ${size}` });
  await run(github.merge(await story.open(clusterFiles({ zone: "1", disk: disk(1), a: "1" }, { terraform }))));
  const staging = clusterFiles({ a: "1" }, { name: "staging" });
  const number = await story.open({ "prod/main.tf": root({ disk: disk(2) }), ...staging });
  expect(github.labels(number).sort()).toEqual(["destructive", "size/S"]);

  await say(number, "bob", "/approve\n/approve --allow-destroy");
  expect(story.lastComment(number)).toMatch(/only partly carried out.*`terraform_data.disk` and `terraform_data.zone`/);
  expect(story.lastComment(number)).toMatch(/Name the cluster.*`\/approve prod --allow-destroy`/);
  expect((await run(github.merge(number))).result).toBe("blocked");
  expect(Object.keys(story.state())).toHaveLength(3);
  await say(number, "bob", "/approve prod --allow-destroy");
  expect(Object.keys(story.state())).toEqual(["disk"]);
});
