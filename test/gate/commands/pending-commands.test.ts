import { expect, test } from "vitest";
import { conversation, planned, recordOf } from "../conversation.ts";

const HEAD = "a".repeat(40);

test.each([
  ["rita", "/hold", {}, ["no-write-access"]],
  ["rita", "/aprove", {}, []],
  ["bob", "/aprove", {}, ["mistyped"]],
  ["bob", "/approve thanks", {}, ["unknown-cluster"]],
  ["bob", "/plan nope", {}, ["unknown-cluster"]],
  ["bob", "/approve", { tampered: true }, ["comment-tampered"]],
  ["bob", "/lgtm", { tampered: true }, ["comment-tampered"]],
  ["bob", "/approve", { state: "closed" }, ["closed"]],
  ["bob", "/apply", {}, ["not-merged"]],
  ["bob", "/unlock prod", {}, ["not-merged"]],
  ["bob", "/unlock prod", { state: "merged", running: ["prod"] }, ["still-running"]],
  ["bob", "/apply --untaint a", { state: "merged", clusters: ["staging"] }, ["bad-usage"]],
  ["alice", "/approve", { rules: [{ approvers: ["bob"] }] }, ["own-change", "not-an-approver"]],
])("%s: %s, with %j, changes nothing", (by, body, options, refusals) => {
  const talk = planned(options);
  const before = talk.thread;
  expect(talk.say(by, body)).toEqual(refusals);
  expect({ ...talk.thread, seenComments: [] }).toEqual(before);
});

test("only a plan that is on show, and did not fail, can be approved", () => {
  const talk = conversation();
  talk.plan();
  expect(talk.say("bob", "/approve")).toEqual(["no-plan-shown"]);
  talk.show([recordOf([], { failed: true })]);
  expect(talk.say("bob", "/approve")).toEqual(["plan-failed"]);
});

test("an approval that was given under a forged text is refused after the text is put right", () => {
  const talk = planned();
  talk.wait(60);
  talk.display("No changes");
  const comment = talk.comment("bob", "/approve");
  talk.wait(60);
  talk.show();
  expect(talk.hear({ comments: [comment] })).toEqual(["comment-tampered"]);
});

test("a comment is taken in once, and a bot's never", () => {
  const talk = planned();
  const comments = [talk.comment("bob", "/approve"), { ...talk.comment("carol", "/approve"), bot: true }];
  talk.hear({ comments });
  talk.say("bob", "/approve cancel");
  talk.hear({ comments, heard: { comment: comments[0], edited: false } });
  expect(talk.blocked()).toEqual(["needs-approval"]);
});

test.each([
  ["by its times", (one) => ({ comments: [{ ...one, updatedAt: one.createdAt + 1000 }] })],
  ["by its event", (one) => ({ comments: [one], heard: { comment: one, edited: true } })],
  ["by its first text", (one) => ({ comments: [one], heard: { comment: { ...one, body: "/help" }, edited: false } })],
])("an edit is known %s", (_, said) => {
  const talk = planned();
  expect(talk.hear(said(talk.comment("bob", "/approve")))).toEqual(["edited"]);
  expect(talk.blocked()).toEqual(["needs-approval"]);
});

test("of a comment that is gone, only what shuts the gate counts", () => {
  const talk = planned();
  talk.hear({ heard: { comment: talk.comment("bob", "/approve\n/hold"), edited: false } });
  expect(talk.blocked()).toEqual(["held", "needs-approval"]);
});

test("comments and reviews count in the order in which they were given", () => {
  const talk = planned();
  const reviews = [{ id: 90, author: "bob", bot: false, state: "approved", submittedAt: talk.wait(60) }];
  talk.hear({ reviews, comments: [talk.comment("bob", "/approve cancel")] });
  expect(talk.blocked()).toEqual(["needs-approval"]);
});

test.each([
  ["their own request for changes", (talk) => talk.review("bob", "changes-requested"), false],
  ["its dismissal", (talk) => talk.review("bob", "dismissed", 90), false],
  [
    "a cancel while it is closed",
    (talk) => Object.assign(talk, { state: "closed" }).say("bob", "/approve cancel"),
    false,
  ],
  ["a review that only comments", (talk) => talk.review("bob", "commented"), true],
  ["another's cancel", (talk) => talk.say("carol", "/approve cancel"), true],
])("an approving review, after %s", (_, happen, open) => {
  const talk = planned();
  talk.review("bob", "approved", 90);
  happen(talk);
  expect(talk.blocked()).toEqual(open ? [] : ["needs-approval"]);
});

test("a review of a pull request that affects no cluster gets no reply", () => {
  const talk = conversation();
  talk.plan([]);
  expect(talk.review("bob", "approved")).toEqual([]);
});

test.each([
  ["carol", ["dave"]],
  ["bob", []],
  ["alice", ["carol", "dave"]],
])("/unhold by %s leaves the holds of %j", (by, left) => {
  const talk = planned({ rules: [{ approvers: ["alice", "bob"] }] });
  for (const holder of ["carol", "dave"]) talk.say(holder, "/hold");
  talk.say(by, "/unhold");
  expect(talk.thread.holds.map((hold) => hold.by)).toEqual(left);
});

test.each([
  ["the head's ID", [], `/ok-to-test ${HEAD}`, true],
  ["its first digits", [], "/ok-to-test aaaaaaa", true],
  ["no ID, with the head on show", [HEAD], "/ok-to-test", true],
  ["no ID, with nothing on show", [], "/ok-to-test", false],
  ["no ID, with another commit on show", ["b".repeat(40)], "/ok-to-test", false],
  ["no ID, just after a push", ["b".repeat(40), HEAD], "/ok-to-test", false],
  ["an older commit's ID", [HEAD], "/ok-to-test bbbbbbb", false],
  ["digits that an older commit shares", ["aaaaaaab", HEAD], "/ok-to-test aaaaaaa", false],
])("/ok-to-test with %s", (_, heads, body, trustedCommits) => {
  const talk = conversation();
  for (const head of heads) {
    talk.wait(60);
    talk.show([], { head, untrusted: true });
  }
  expect(talk.say("bob", body, 5)).toEqual(trustedCommits ? [] : ["name-the-commit"]);
  expect(talk.thread.trustedCommits).toEqual(trustedCommits ? [HEAD] : []);
});

test("a plain /plan takes an earlier --replace back", () => {
  const talk = planned();
  talk.say("alice", "/plan PROD --replace a");
  expect(talk.thread.requests).toMatchObject({ plan: { clusters: ["prod"] }, replace: { prod: ["a"] } });
  talk.say("alice", "/plan");
  expect(talk.thread.requests).toMatchObject({ plan: { clusters: [] }, replace: { prod: [] } });
});
