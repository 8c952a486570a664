import { expect, test } from "vitest";
import { authorizeApply } from "../../src/gate/authorize-apply.ts";
import { conversation, planned, recordOf } from "./conversation.ts";

function merged(rules = [], ...commands) {
  const pr = planned({ rules, state: "merged" });
  for (const body of commands) pr.postComment("bob", body);
  return pr;
}

function authorize(...prs) {
  const approvalSources = prs.map((pr) => ({ edits: { token: "edits" }, required: true, mergedAt: 0, ...pr }));
  const { approvedPlans, blockers } = authorizeApply({ name: "prod" }, approvalSources, { protect: [] });
  return [approvedPlans.length, ...blockers.map(({ kind }) => kind)];
}

function replanned(pr, ...record) {
  pr.show([recordOf(...record)]);
  return pr;
}

const another = (pr) => ({ ...pr, thread: { ...pr.thread, number: 8 } });
const manual = [{ apply: "manual" }];
const approved = () => merged([], "/approve");

test.each([
  ["an approved pull request grants its plan", [approved()], [1]],
  ["one that is not approved stops another", [approved(), merged()], [1, "needs-approval"]],
  ["other edits were merged", [{ ...approved(), edits: { token: "other" } }], [0, "not-planned"]],
  ["a cancel after the merge", [merged([], "/approve", "/approve cancel")], [0, "needs-approval"]],
  ["a hold after the merge", [merged([], "/approve", "/hold")], [1, "held"]],
  ["requireLgtm", [merged([{ requireLgtm: true }], "/approve")], [1, "needs-lgtm"]],
  ["apply: manual", [merged(manual, "/approve")], [1, "needs-apply"]],
  ["/apply approves nothing", [merged(manual, "/apply")], [0, "needs-approval"]],
  ["one /apply starts all", [another(merged(manual, "/approve")), merged(manual, "/approve", "/apply")], [2]],
  [
    "but not one that was merged after it",
    [merged(manual, "/approve", "/apply"), { ...another(merged(manual, "/approve")), mergedAt: Infinity }],
    [2, "needs-apply"],
  ],
  [
    "nor one whose time of merge is not known",
    [merged(manual, "/approve", "/apply"), { ...another(merged(manual, "/approve")), mergedAt: undefined }],
    [2, "needs-apply"],
  ],
  [
    "an /apply from before the merge",
    [{ ...merged(manual, "/approve", "/apply"), mergedAt: Infinity }],
    [1, "needs-apply"],
  ],
  ["a later, larger plan is not granted", [replanned(approved(), ["create a", "create b"])], [1]],
  [
    "a check that fails on the newest plan outweighs an older pass",
    [replanned(approved(), ["create a"], { objections: [{ what: "No." }] })],
    [0, "objection"],
  ],
  ["a plan that a check never saw", [merged([{ checks: ["x"] }], "/approve")], [0, "not-planned"]],
  ["approvals: 0", [merged([{ approvals: 0 }])], [1]],
  ["approvals: 0 with no plan grants no change", [conversation({ rules: [{ approvals: 0 }] })], [0]],
  ["nor does it skip checks", [conversation({ rules: [{ approvals: 0, checks: ["x"] }] })], [0, "not-planned"]],
  ["an issue that is behind no commit stops nothing", [approved(), { ...merged(), required: false }], [1]],
  ["unless it is on hold", [approved(), { ...merged([], "/hold"), required: false }], [1, "held"]],
])("%s", (_, prs, verdict) => {
  expect(authorize(...prs)).toEqual(verdict);
});

test("a broken policy grants nothing", () => {
  const pr = approved();
  pr.approverContext.findings.push({ what: "Broken." });
  expect(authorize(pr)).toEqual([0, "bad-files"]);
});
