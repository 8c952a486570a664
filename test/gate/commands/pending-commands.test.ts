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
  const pr = planned(options);
  const before = pr.thread;
  expect(pr.postComment(by, body)).toEqual(refusals);
  expect({ ...pr.thread, seenComments: [] }).toEqual(before);
});

test("only a plan that is on show, and did not fail, can be approved", () => {
  const pr = conversation();
  pr.plan();
  expect(pr.postComment("bob", "/approve")).toEqual(["no-plan-shown"]);
  pr.show([recordOf([], { failed: true })]);
  expect(pr.postComment("bob", "/approve")).toEqual(["plan-failed"]);
});

test("an approval that was given under a forged text is refused after the text is put right", () => {
  const pr = planned();
  pr.wait(60);
  pr.editBotComment("No changes");
  const comment = pr.comment("bob", "/approve");
  pr.wait(60);
  pr.show();
  expect(pr.processCommands({ comments: [comment] })).toEqual(["comment-tampered"]);
});

test("a comment is processed once, and a bot's never", () => {
  const pr = planned();
  const comments = [pr.comment("bob", "/approve"), { ...pr.comment("carol", "/approve"), bot: true }];
  pr.processCommands({ comments });
  pr.postComment("bob", "/approve cancel");
  pr.processCommands({ comments, eventComment: { comment: comments[0], edited: false } });
  expect(pr.blockerKinds()).toEqual(["needs-approval"]);
});

test.each([
  ["by its times", (one) => ({ comments: [{ ...one, updatedAt: one.createdAt + 1000 }] })],
  ["by its event", (one) => ({ comments: [one], eventComment: { comment: one, edited: true } })],
  [
    "by its first text",
    (one) => ({ comments: [one], eventComment: { comment: { ...one, body: "/help" }, edited: false } }),
  ],
])("an edit is known %s", (_, activity) => {
  const pr = planned();
  expect(pr.processCommands(activity(pr.comment("bob", "/approve")))).toEqual(["edited"]);
  expect(pr.blockerKinds()).toEqual(["needs-approval"]);
});

test("of a comment that is gone, only what shuts the gate counts", () => {
  const pr = planned();
  pr.processCommands({ eventComment: { comment: pr.comment("bob", "/approve\n/hold"), edited: false } });
  expect(pr.blockerKinds()).toEqual(["held", "needs-approval"]);
});

test("comments and reviews count in the order in which they were given", () => {
  const pr = planned();
  const reviews = [{ id: 90, author: "bob", bot: false, state: "approved", submittedAt: pr.wait(60) }];
  pr.processCommands({ reviews, comments: [pr.comment("bob", "/approve cancel")] });
  expect(pr.blockerKinds()).toEqual(["needs-approval"]);
});

test.each([
  ["their own request for changes", (pr) => pr.review("bob", "changes-requested"), false],
  ["its dismissal", (pr) => pr.review("bob", "dismissed", 90), false],
  [
    "a cancel while it is closed",
    (pr) => Object.assign(pr, { state: "closed" }).postComment("bob", "/approve cancel"),
    false,
  ],
  ["a review that only comments", (pr) => pr.review("bob", "commented"), true],
  ["another's cancel", (pr) => pr.postComment("carol", "/approve cancel"), true],
])("an approving review, after %s", (_, event, open) => {
  const pr = planned();
  pr.review("bob", "approved", 90);
  event(pr);
  expect(pr.blockerKinds()).toEqual(open ? [] : ["needs-approval"]);
});

test("a review of a pull request that affects no cluster gets no reply", () => {
  const pr = conversation();
  pr.plan([]);
  expect(pr.review("bob", "approved")).toEqual([]);
});

test.each([
  ["carol", ["dave"]],
  ["bob", []],
  ["alice", ["carol", "dave"]],
])("/unhold by %s leaves the holds of %j", (by, left) => {
  const pr = planned({ rules: [{ approvers: ["alice", "bob"] }] });
  for (const holder of ["carol", "dave"]) pr.postComment(holder, "/hold");
  pr.postComment(by, "/unhold");
  expect(pr.thread.holds.map((hold) => hold.by)).toEqual(left);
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
])("/ok-to-test with %s", (_, heads, body, trusted) => {
  const pr = conversation();
  for (const head of heads) {
    pr.wait(60);
    pr.show([], { head, untrusted: true });
  }
  expect(pr.postComment("bob", body, 5)).toEqual(trusted ? [] : ["name-the-commit"]);
  expect(pr.thread.trustedCommits).toEqual(trusted ? [HEAD] : []);
});

test("a plain /plan takes an earlier --replace back", () => {
  const pr = planned();
  pr.postComment("alice", "/plan PROD --replace a");
  expect(pr.thread.requests).toMatchObject({ plan: { clusters: ["prod"] }, replace: { prod: ["a"] } });
  pr.postComment("alice", "/plan");
  expect(pr.thread.requests).toMatchObject({ plan: { clusters: [] }, replace: { prod: [] } });
});
