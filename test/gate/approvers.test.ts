import { expect, test } from "vitest";
import { GOVERNANCE } from "../../src/model/plan-record.ts";
import { planned, recordOf } from "./conversation.ts";

const two = { "a.tf": ["bob"], "b.tf": ["carol"] };
const files = ["a.tf", "b.tf"];
const sre = [{ approvers: ["@acme/sre"] }];
const prod = [{ clusters: ["prod"], approvers: ["carol"] }];

test.each([
  { rule: "any writer by default", by: ["bob"], open: true },
  { rule: "no reader", by: ["rita"], open: false },
  { rule: "no named approver without write access", rules: [{ approvers: ["rita"] }], by: ["rita"], open: false },
  { rule: "not the author", by: ["alice"], open: false },
  { rule: "the author with selfApproval", rules: [{ selfApproval: true }], by: ["alice"], open: true },
  { rule: "the author as the only writer", writers: ["alice"], by: ["alice"], open: true },
  {
    rule: "not the author beside one whose rights are not known",
    rules: [{ approvers: ["alice", "erin"] }],
    by: ["alice"],
    open: false,
  },
  { rule: "the author as the only approver", rules: [{ approvers: ["alice", "rita"] }], by: ["alice"], open: true },
  {
    rule: "not the author beside a team that cannot be read",
    ...{ rules: [{ approvers: ["alice", "@acme/sre"] }], teams: { "@acme/sre": "unreadable" } },
    ...{ by: ["alice"], open: false },
  },
  {
    rule: "selfApproval makes no approver",
    ...{ rules: [{ selfApproval: true, approvers: ["bob"] }], by: ["alice"], open: false },
  },
  { rule: "a team's member", rules: sre, teams: { "@acme/sre": ["bob"] }, by: ["bob"], open: true },
  { rule: "nobody for an unreadable team", rules: sre, teams: { "@acme/sre": "unreadable" }, by: ["bob"], open: false },
  { rule: "one person is no quorum", rules: [{ approvals: 2 }], by: ["bob", "bob"], open: false },
  { rule: "two are", rules: [{ approvals: 2 }], by: ["bob", "carol"], open: true },
  { rule: "nobody with approvals: 0", rules: [{ approvals: 0 }], by: [], open: true },
  { rule: "approvals: 0 frees no cluster issue", rules: [{ approvals: 0 }], kind: "issue", by: [], open: false },
  { rule: "a rule for another author", rules: [{ authors: ["bob"], approvals: 0 }], by: [], open: false },
  { rule: "one file's owner is not enough", owners: two, record: { files }, by: ["bob"], open: false },
  { rule: "each file's owner is", owners: two, record: { files }, by: ["bob", "carol"], open: true },
  { rule: "the policy comes before owners", rules: prod, owners: two, record: { files }, by: ["carol"], open: true },
  { rule: "the spec's owner answers for unowned files", owners: { "spec.yaml": ["carol"] }, by: ["bob"], open: false },
  {
    rule: "an edit to the policy answers to the clusters that it touches",
    ...{ rules: prod, record: { cluster: GOVERNANCE, governs: ["prod"] }, by: ["bob"], open: false },
  },
  { rule: "and to no others", rules: prod, record: { cluster: GOVERNANCE, governs: [] }, by: ["bob"], open: true },
  {
    rule: "a renamed cluster answers to its old name's rules",
    ...{ rules: prod, record: { cluster: "toy", governs: ["prod"] }, by: ["bob"], open: false },
  },
])("$rule", ({ rule: _, by, open, record, ...options }) => {
  const pr = planned(options, recordOf(["create a"], record));
  for (const login of by) pr.postComment(login, "/approve");
  expect(pr.blockerKinds().includes("needs-approval")).toBe(!open);
  expect(pr.blockerKinds().length === 0).toBe(open);
});

test("somebody who may be in an unreadable team is not told that they are no approver", () => {
  const pr = planned({ rules: sre, teams: { "@acme/sre": "unreadable" } });
  expect(pr.postComment("bob", "/approve")).toEqual(["team-unreadable"]);
});

test("who is still owed leaves out the author and those who have approved", () => {
  const pr = planned({ rules: [{ approvers: ["alice", "bob", "carol", "dave"], approvals: 2 }] });
  pr.postComment("bob", "/approve");
  expect(pr.blockers()).toMatchObject([{ missing: 1, from: [["carol", "dave"]] }]);
});

test("a plain /approve is for one's own clusters, and a named one is refused for others", () => {
  const pr = planned({ rules: prod }, recordOf(), recordOf([], { cluster: "staging" }));
  expect(pr.postComment("bob", "/approve")).toEqual([]);
  expect(pr.postComment("bob", "/approve prod")).toEqual(["not-an-approver"]);
  expect(pr.blockers()).toMatchObject([{ kind: "needs-approval", cluster: "prod" }]);
});
