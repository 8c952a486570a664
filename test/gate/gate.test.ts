import { describe, expect, test } from "vitest";
import { conversation, planned, recordOf } from "./conversation.ts";

const replan = (changes, options) => (talk) => talk.show([recordOf(changes, options)]);

describe("an approval", () => {
  const approved = () => {
    const talk = planned({ rules: [{ approvalMaxAgeMs: 3_600_000 }] }, recordOf(["create a", "create b"]));
    talk.say("bob", "/approve");
    return talk;
  };

  test.each([
    ["the plan shrinks", replan(["create a"])],
    ["the base brings other inputs", replan(["create a", "create b"], { inputs: "other" })],
    ["it is just young enough", (talk) => talk.wait(3600)],
    ["a plan fails and is made again", (talk) => [replan([], { failed: true })(talk), replan(["create a"])(talk)]],
    ["many plans follow", (talk) => [..."12345678"].map((inputs) => replan(["create a"], { inputs })(talk))],
  ])("lasts when %s", (_, happen) => {
    const talk = approved();
    happen(talk);
    expect(talk.blocked()).toEqual([]);
  });

  test.each([
    ["plan-grew", replan(["create a", "create c"])],
    ["edits-changed", replan([], { token: "other" })],
    ["expired", (talk) => talk.wait(3601)],
    ["no-rights", (talk) => talk.approverContext.writers.delete("bob")],
    ["voided", (talk) => (talk.snapshot = { cluster: () => ({ voidBefore: 1, journal: [] }) })],
  ])("lapses: %s", (why, happen) => {
    const talk = approved();
    happen(talk);
    expect(talk.blockers()).toMatchObject([{ kind: "needs-approval", lapsed: [{ by: "bob", why }] }]);
  });

  test.each([
    ["not-planned", (talk) => (talk.head = "b".repeat(40))],
    ["not-planned", (talk) => talk.approverContext.governance.policy.rules.push({ checks: ["conftest"] })],
    ["bad-files", (talk) => talk.approverContext.findings.push({ what: "Broken." })],
    ["conflict", (talk) => talk.show([], { conflicts: ["main.tf"] })],
    ["needs-ok-to-test", (talk) => talk.show([], { untrusted: true })],
    ["plan-failed", replan([], { failed: true })],
    ["objection", replan(["create a"], { objections: [{ what: "No." }] })],
  ])("does not lift %s (%#)", (kind, happen) => {
    const talk = approved();
    happen(talk);
    expect(talk.blocked()).toEqual([kind]);
  });
});

describe("the 30 seconds after a plan grew", () => {
  const grown = () => {
    const talk = planned();
    talk.wait(60);
    return { talk, id: talk.show([recordOf(["create a", "create b"])]) };
  };

  test.each([
    [0, ["plan-just-grew"]],
    [29, ["plan-just-grew"]],
    [30, []],
  ])("after %i seconds", (after, refusals) => expect(grown().talk.say("bob", "/approve", after)).toEqual(refusals));

  test("the plan on show may be named, and no other", () => {
    const { talk, id } = grown();
    expect(talk.say("bob", `/approve --plan ${talk.thread.revisions[0].id}`, 1)).toEqual(["other-plan"]);
    expect(talk.say("bob", `/approve --plan ${id}`, 1)).toEqual([]);
    expect(talk.blocked()).toEqual([]);
  });

  test.each([
    ["a first plan", () => {}, []],
    ["a plan that shrank", replan(["create a", "create b"]), []],
    ["the first plan that did not fail", replan([], { failed: true }), []],
    ["the plan of a commit that waited for /ok-to-test", (talk) => talk.show([], { untrusted: true }), []],
    ["a plan where the comment had none", (talk) => talk.show([], { head: "old" }), ["plan-just-grew"]],
    ["a plan where there was no comment", (talk) => talk.plan([], { head: "old" }), ["plan-just-grew"]],
  ])("%s", (_, before, refusals) => {
    const talk = conversation();
    before(talk);
    talk.wait(600);
    talk.show();
    expect(talk.say("bob", "/approve", 1)).toEqual(refusals);
    expect(talk.say("bob", "/approve", 30)).toEqual([]);
  });

  test("a comment that is taken in late binds to what was on show when it was written", () => {
    const talk = planned();
    const comment = talk.comment("bob", "/approve");
    talk.wait(600);
    talk.show([recordOf(["create a", "create b"])]);
    expect(talk.hear({ comments: [comment] })).toEqual([]);
    expect(talk.blockers()).toMatchObject([{ lapsed: [{ why: "plan-grew" }] }]);
  });
});

test("each of a quorum must allow a protected change, and a later review does not take that back", () => {
  const talk = planned({ rules: [{ approvals: 2 }] }, recordOf(["delete a data"]));
  expect(talk.say("bob", "/approve prod")).toEqual(["needs-allow-destroy"]);
  expect(talk.say("bob", "/approve --allow-destroy")).toEqual(["name-the-cluster"]);
  expect(talk.say("bob", "/approve prod --allow-destroy")).toEqual([]);
  expect(talk.review("bob", "approved")).toEqual([]);
  expect(talk.review("carol", "approved")).toEqual(["needs-allow-destroy"]);
  expect(talk.blocked()).toEqual(["needs-approval", "needs-allow-destroy"]);
  talk.say("carol", "/approve prod --allow-destroy");
  expect(talk.blocked()).toEqual([]);
});

test("an approval does not cover what the policy has protected since", () => {
  const talk = planned({}, recordOf(["delete a"]));
  talk.say("bob", "/approve");
  talk.approverContext.governance.policy.rules.push({ protect: ["a"] });
  expect(talk.blocked()).toContain("needs-allow-destroy");
});

test("/lgtm is not the author's to give, lasts while the edits do, and may be cancelled by the author", () => {
  const talk = planned({ rules: [{ requireLgtm: true, approvals: 0 }] });
  expect(talk.say("alice", "/lgtm")).toEqual(["own-change"]);
  talk.say("bob", "/lgtm");
  talk.say("carol", "/lgtm cancel");
  expect(talk.blocked()).toEqual([]);
  talk.say("alice", "/lgtm cancel");
  expect(talk.blocked()).toEqual(["needs-lgtm"]);
  talk.say("bob", "/lgtm");
  talk.show([recordOf([], { token: "other" })]);
  expect(talk.blocked()).toEqual(["needs-lgtm"]);
});
