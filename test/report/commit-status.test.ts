import { expect, test } from "vitest";
import { describeBlocker } from "../../src/report/blocker.ts";
import { gateStatus, gateLabels } from "../../src/report/commit-status.ts";
import { helpReply, refusalReply } from "../../src/report/reply.ts";
import { change, everyBlocker, everyRefusal, gate, record, stage, clusterGate, waiting } from "./plans.ts";

const plan = (count, action = "create") =>
  record("prod", [stage(Array.from({ length: count }, (_, index) => change(action, `a.b[${index}]`)))]);
const approved = (planned) => clusterGate(planned, { approvedBy: ["bob"] });
const failed = record("prod", [{ name: "infra", kind: "failed", diagnostics: [] }]);

test.each([
  [gate([]), "success", "No cluster is affected"],
  [gate([approved(plan(1))]), "success", "Approved by bob"],
  [gate([clusterGate(plan(1))]), "success", "No approval needed"],
  [gate([waiting(plan(1))]), "pending", "Waiting for 1 approval: prod, from alice or bob"],
  [gate([approved(failed)]), "failure", "Plan failed for prod"],
  [gate([waiting(plan(1))], [{ kind: "held", by: "carol", reason: "freeze" }]), "pending", "On hold by carol: freeze"],
])("status %#", (given, state, description) => {
  expect(gateStatus(given, "/")).toEqual({ state, description });
});

test.each(everyBlocker((sample) => `${sample}🚀`.repeat(40)))(
  "$kind never opens the gate, and fits a status",
  (blocker) => {
    const { state, description } = gateStatus(gate([approved(plan(1))], [blocker]), "/");
    const failure = ["bad-files", "conflict", "plan-failed", "objection"].includes(blocker.kind);
    expect(state).toBe(failure ? "failure" : "pending");
    expect(description).toMatch(/^[^\n\u{10000}-\u{10ffff}]{1,140}$/u);
  },
);

test.each([
  [gate([]), []],
  [gate([waiting(plan(3))]), ["size/S"]],
  [gate([approved(plan(500, "delete"))]), ["approved", "destructive", "size/XXL"]],
  [
    { ...gate([approved(plan(1))], [{ kind: "held", by: "carol", reason: "" }]), lgtm: true },
    ["approved", "lgtm", "do-not-merge/hold", "size/XS"],
  ],
  [gate([approved(plan(1)), waiting(plan(1))]), ["size/XS"]],
  [gate([approved(failed)]), []],
  [gate([], [{ kind: "needs-ok-to-test", head: "abc" }]), ["needs-ok-to-test"]],
])("labels %#", (given, labels) => {
  expect(gateLabels(given)).toEqual(labels);
});

test("the words for every blocker", async () => {
  const all = everyBlocker().map((blocker) => `### ${blocker.kind}\n\n${describeBlocker(blocker, "/")}\n`);
  await expect(all.join("\n")).toMatchFileSnapshot("expected/blockers.md");
});

test("a refusal names every reason", async () => {
  const refused = [
    { command: "approve", by: "dave", refusals: [{ kind: "own-change" }] },
    { command: "/approve prd", by: "erin", refusals: everyRefusal() },
  ];
  await expect(refusalReply(refused, "/")).toMatchFileSnapshot("expected/refusals.md");
});

test("help lists the commands with the policy's prefix", () => {
  expect(helpReply("/slipway ")).toContain("| `/slipway hold [REASON]` | Block the gate and the apply |");
  expect(helpReply("/")).toContain("| `/help` |");
});
