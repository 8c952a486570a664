import { describe, expect, test } from "vitest";
import { conversation, planned, recordOf } from "./conversation.ts";

const replan = (changes, options) => (pr) => pr.show([recordOf(changes, options)]);

function addRule({ approverContext: { governance } }, rule) {
  governance.policy = { ...governance.policy, rules: [...governance.policy.rules, rule] };
}

describe("an approval", () => {
  const approved = () => {
    const pr = planned({ rules: [{ approvalMaxAgeMs: 3_600_000 }] }, recordOf(["create a", "create b"]));
    pr.postComment("bob", "/approve");
    return pr;
  };

  test.each([
    ["the plan shrinks", replan(["create a"])],
    ["the base brings other inputs", replan(["create a", "create b"], { inputs: "other" })],
    ["it is just young enough", (pr) => pr.wait(3600)],
    ["a plan fails and is made again", (pr) => [replan([], { failed: true })(pr), replan(["create a"])(pr)]],
    ["many plans follow", (pr) => [..."12345678"].map((inputs) => replan(["create a"], { inputs })(pr))],
  ])("lasts when %s", (_, event) => {
    const pr = approved();
    event(pr);
    expect(pr.blockerKinds()).toEqual([]);
  });

  test.each([
    ["plan-grew", replan(["create a", "create c"])],
    ["edits-changed", replan([], { token: "other" })],
    ["expired", (pr) => pr.wait(3601)],
    ["no-rights", (pr) => pr.approverContext.writers.delete("bob")],
    ["voided", (pr) => (pr.snapshot = { cluster: () => ({ voidBefore: 1, journal: [] }) })],
  ])("lapses: %s", (why, event) => {
    const pr = approved();
    event(pr);
    expect(pr.blockers()).toMatchObject([{ kind: "needs-approval", lapsed: [{ by: "bob", why }] }]);
  });

  test.each([
    ["not-planned", (pr) => (pr.head = "b".repeat(40))],
    ["not-planned", (pr) => addRule(pr, { checks: ["conftest"] })],
    ["bad-files", (pr) => pr.approverContext.findings.push({ what: "Broken." })],
    ["conflict", (pr) => pr.show([], { conflicts: ["main.tf"] })],
    ["needs-ok-to-test", (pr) => pr.show([], { untrusted: true })],
    ["plan-failed", replan([], { failed: true })],
    ["objection", replan(["create a"], { objections: [{ what: "No." }] })],
  ])("does not lift %s (%#)", (kind, event) => {
    const pr = approved();
    event(pr);
    expect(pr.blockerKinds()).toEqual([kind]);
  });
});

describe("the 30 seconds after a plan grew", () => {
  const grown = () => {
    const pr = planned();
    pr.wait(60);
    return { talk: pr, id: pr.show([recordOf(["create a", "create b"])]) };
  };

  test.each([
    [0, ["plan-just-grew"]],
    [29, ["plan-just-grew"]],
    [30, []],
  ])("after %i seconds", (after, refusals) =>
    expect(grown().talk.postComment("bob", "/approve", after)).toEqual(refusals),
  );

  test("the plan on show may be named, and no other", () => {
    const { talk: pr, id } = grown();
    expect(pr.postComment("bob", `/approve --plan ${pr.thread.revisions[0].id}`, 1)).toEqual(["other-plan"]);
    expect(pr.postComment("bob", `/approve --plan ${id}`, 1)).toEqual([]);
    expect(pr.blockerKinds()).toEqual([]);
  });

  test.each([
    ["a first plan", () => {}, []],
    ["a plan that shrank", replan(["create a", "create b"]), []],
    ["the first plan that did not fail", replan([], { failed: true }), []],
    ["the plan of a commit that waited for /ok-to-test", (pr) => pr.show([], { untrusted: true }), []],
    ["a plan where the comment had none", (pr) => pr.show([], { head: "old" }), ["plan-just-grew"]],
    ["a plan where there was no comment", (pr) => pr.plan([], { head: "old" }), ["plan-just-grew"]],
  ])("%s", (_, before, refusals) => {
    const pr = conversation();
    before(pr);
    pr.wait(600);
    pr.show();
    expect(pr.postComment("bob", "/approve", 1)).toEqual(refusals);
    expect(pr.postComment("bob", "/approve", 30)).toEqual([]);
  });

  test("a comment that is processed late binds to what was on show when it was written", () => {
    const pr = planned();
    const comment = pr.comment("bob", "/approve");
    pr.wait(600);
    pr.show([recordOf(["create a", "create b"])]);
    expect(pr.processCommands({ comments: [comment] })).toEqual([]);
    expect(pr.blockers()).toMatchObject([{ lapsed: [{ why: "plan-grew" }] }]);
  });
});

test("each of a quorum must allow a protected change, and a later review does not take that back", () => {
  const pr = planned({ rules: [{ approvals: 2 }] }, recordOf(["delete a data"]));
  expect(pr.postComment("bob", "/approve prod")).toEqual(["needs-allow-destroy"]);
  expect(pr.postComment("bob", "/approve --allow-destroy")).toEqual(["name-the-cluster"]);
  expect(pr.postComment("bob", "/approve prod --allow-destroy")).toEqual([]);
  expect(pr.review("bob", "approved")).toEqual([]);
  expect(pr.review("carol", "approved")).toEqual(["needs-allow-destroy"]);
  expect(pr.blockerKinds()).toEqual(["needs-approval", "needs-allow-destroy"]);
  pr.postComment("carol", "/approve prod --allow-destroy");
  expect(pr.blockerKinds()).toEqual([]);
});

test("an approval does not cover what the policy has protected since", () => {
  const pr = planned({}, recordOf(["delete a"]));
  pr.postComment("bob", "/approve");
  addRule(pr, { protect: ["a"] });
  expect(pr.blockerKinds()).toContain("needs-allow-destroy");
});

test("/lgtm is not the author's to give, lasts while the edits do, and may be cancelled by the author", () => {
  const pr = planned({ rules: [{ requireLgtm: true, approvals: 0 }] });
  expect(pr.postComment("alice", "/lgtm")).toEqual(["own-change"]);
  pr.postComment("bob", "/lgtm");
  pr.postComment("carol", "/lgtm cancel");
  expect(pr.blockerKinds()).toEqual([]);
  pr.postComment("alice", "/lgtm cancel");
  expect(pr.blockerKinds()).toEqual(["needs-lgtm"]);
  pr.postComment("bob", "/lgtm");
  pr.show([recordOf([], { token: "other" })]);
  expect(pr.blockerKinds()).toEqual(["needs-lgtm"]);
});
