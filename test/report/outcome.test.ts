import { expect, test } from "vitest";
import { clusterResult } from "../../src/model/result.ts";
import { clusterIssueText } from "../../src/report/cluster-issue.ts";
import { exitCode, jsonText, resultJson } from "../../src/report/json.ts";
import { outcomeComment, progressComment } from "../../src/report/outcome.ts";
import { findingsText, progressLine, resultText } from "../../src/report/terminal.ts";
import { everyBlocker, revision, RUN, stageResult } from "./plans.ts";

const MINUTES = 60_000;
const changes = (done) => [
  { address: "aws_eks_cluster.main", action: "update", protected: false, done: true },
  { address: "aws_eks_node_group.workers", action: "replace", protected: false, done },
];
const attempts = [
  { step: "apply", timeoutMs: 20 * MINUTES, outcome: "transient", cause: "connection reset by peer" },
  { step: "plan", timeoutMs: 20 * MINUTES, outcome: "ok" },
  { step: "apply", timeoutMs: 40 * MINUTES, outcome: "extended" },
  { step: "apply", timeoutMs: 80 * MINUTES, outcome: "ok" },
];
const assets = {
  folder: "clusters/assets/prod_2026-12-25_04-20-00",
  files: ["outputs.json", "versions.json"],
  leftOut: ["kubeconfig"],
  refused: [],
  branch: "main",
  commit: "9d3c5e7".padEnd(40, "0"),
};
const applied = clusterResult("prod", "applied", {
  stages: [stageResult({ changes: changes(true), attempts })],
  assets,
  commit: revision.head,
});
const diagnostics = [{ summary: "creating EKS Node Group: quota exceeded", address: "aws_eks_node_group.workers" }];
const failed = clusterResult("staging", "failed", { stages: [stageResult({ changes: changes(false), diagnostics })] });
const differences = [{ address: "aws_eks_cluster.main", action: "update", why: "other-value", paths: ["version"] }];
const blocked = clusterResult("prod", "blocked", {
  blockers: [{ kind: "not-covered", cluster: "prod", stage: "infra", differences }],
});
const unconverged = [{ address: "aws_instance.a", action: "update", volatile: ["aws_instance.a.tags.DeployedAt"] }];
const notConverged = clusterResult("edge", "failed", {
  stages: [stageResult({ changes: changes(true), unconverged })],
});
const waits = clusterResult("prod", "blocked", {
  blockers: [{ kind: "waits-for", cluster: "prod", after: ["staging"] }],
});
const postponed = clusterResult("dev", "postponed", { postponed: { why: "deadline" } });

test.each([
  ["applied", [applied]],
  ["failed", [clusterResult("lab", "no-changes"), postponed, failed, waits]],
  ["blocked", [blocked], "b81f02"],
  ["not-converged", [notConverged]],
])("the outcome comment: %s", async (name, results, plan = undefined) => {
  await expect(outcomeComment({ results, prefix: "/", url: RUN, plan })).toMatchFileSnapshot(
    `expected/outcome-${name}.md`,
  );
});

test("a fleet's outcome fits, and keeps the one failure", () => {
  const stages = [stageResult({ changes: Array(200).fill(changes(true)).flat(), attempts })];
  const fleet = Array.from({ length: 200 }, (_, index) => ({ ...applied, name: `edge-${index}`, stages }));
  const text = outcomeComment({ results: [...fleet, failed], prefix: "/" });
  expect(Buffer.byteLength(text)).toBeLessThanOrEqual(65_000);
  expect(text).toMatch(/^## Apply failed for staging[^]*quota exceeded[^]*`\/retry`/);
});

test.each([
  [undefined, "Cluster prod has drifted"],
  [
    { kind: "direct-push", cluster: "prod", commits: [revision.head] },
    "Cluster prod was changed without a pull request",
  ],
  [{ kind: "history-rewritten", cluster: "prod" }, "Cluster prod needs approval after a force-push"],
  [{ kind: "no-record", cluster: "prod" }, "Cluster prod needs approval for its first apply"],
  [{ kind: "inputs-changed", cluster: "prod" }, "Cluster prod needs attention"],
])("a cluster issue %#", (blocker, title) => {
  expect(clusterIssueText({ cluster: "prod", blocker, prefix: "/" })).toEqual({
    title,
    body: expect.stringContaining("`/approve prod`"),
  });
});

test("progress shows each cluster's latest state, and no tool output", async () => {
  const progress = [
    {
      cluster: "staging",
      stage: "infra",
      kind: "step",
      step: "plan",
      attempt: 1,
      attempts: 3,
      timeoutMs: 20 * MINUTES,
    },
    {
      cluster: "prod",
      stage: "infra",
      kind: "retry",
      step: "apply",
      cause: "rate limited",
      waitMs: 10_000,
      timeoutMs: 40 * MINUTES,
    },
    {
      cluster: "staging",
      stage: "infra",
      kind: "change",
      address: "aws_vpc.main",
      state: "completed",
      done: 3,
      total: 8,
    },
    { cluster: "staging", stage: "infra", kind: "output", line: "Still creating" },
  ];
  await expect(progressComment({ progress, url: RUN })).toMatchFileSnapshot("expected/progress.md");
  expect(progressLine(progress[0])).toBe("[staging/infra] planning (timeout 20m)");
});

test("results in a terminal", async () => {
  const text = resultText([applied, failed, blocked, notConverged, postponed], { colour: false });
  await expect(`${text}\n`).toMatchFileSnapshot("expected/results.txt");
  expect(resultText([applied], { colour: true })).toContain("\x1b[32mprod: applied");
});

test("a manual apply reads as a wait, not as a failure", () => {
  const results = [clusterResult("prod", "blocked", { blockers: [{ kind: "needs-apply", cluster: "prod" }] })];
  expect(outcomeComment({ results, prefix: "/" })).toContain(
    "## Waiting to apply prod\n\nWaiting for `/apply`: prod is applied manually. Comment `/apply prod`.",
  );
  expect(resultText(results, { colour: false, inJob: true })).toContain(
    "prod: waiting\n  Waiting for /apply: prod is applied manually.",
  );
});

test.each([
  { done: [true, true, true, false, false], says: "Cancelled. 3 of 5 changes were applied; run it again to finish." },
  { done: [true, false], says: "Cancelled. 1 of 2 changes was applied; run it again to finish." },
  { done: [], says: "Cancelled. Run it again to finish." },
])("a cancelled apply says how far it got: $says", ({ done, says }) => {
  const stages = [stageResult({ changes: done.map((one) => changes(one)[1]) })];
  const cancelled = clusterResult("prod", "postponed", { stages, postponed: { why: "cancelled" } });
  expect(resultText([cancelled], { colour: false })).toContain(says);
  expect(outcomeComment({ results: [cancelled], prefix: "/" })).toMatch(/^## Apply cancelled for prod/);
});

test("a terminal is told of flags, never of slash commands", () => {
  const text = resultText([clusterResult("prod", "blocked", { blockers: everyBlocker() })], { colour: false });
  expect(text).toContain("apply with --allow-destroy");
  // A fork's commit can be cleared for planning in a comment alone, and no terminal run meets one.
  expect(text.replace(/.*ok-to-test.*/, "")).not.toMatch(/\s\/\w|\bcomment\b/i);
});

test("a finding has its file, line, key and fix", () => {
  expect(findingsText(everyBlocker()[0].findings)).toBe(
    'prod.slipway.yaml:4: stage: Unknown key "stage".\n  Did you mean "stages"?',
  );
});

test("the JSON is one object, also on failure", () => {
  const findings = [{ what: "Broken.", fix: "Fix it." }];
  expect(JSON.parse(jsonText(resultJson([], findings)))).toEqual({ clusters: [], findings });
  expect(resultJson([applied]).clusters).toMatchObject([
    { name: "prod", result: "applied", stages: [{ name: "infra", deferred: false, attempts }] },
  ]);
});

test.each([
  [[], true, 0],
  [["applied", "no-changes"], true, 0],
  [["changes"], false, 0],
  [["changes"], true, 2],
  [["changes", "blocked"], true, 3],
  [["changes", "blocked", "failed"], true, 1],
  [["postponed"], false, 1],
])("exit code of %j, detailed %s", (kinds, detailed, code) => {
  expect(
    exitCode(
      kinds.map((kind) => clusterResult("a", kind)),
      { detailed },
    ),
  ).toBe(code);
});

test.each([
  { blocker: { kind: "plan-failed" }, next: "/plan" },
  { blocker: { kind: "objection", finding: { what: "No.", fix: "Fix it." } }, next: "/plan" },
  { blocker: { kind: "needs-unlock", why: "killed" }, next: "/unlock prod", alone: true },
])("after $blocker.kind the only command offered is $next", ({ blocker, next, alone }) => {
  const blockers = [blocker, ...(alone ? [] : [{ kind: "no-record" }])].map((one) => ({ ...one, cluster: "prod" }));
  const text = outcomeComment({
    results: [clusterResult("prod", "failed", { blockers })],
    prefix: "/",
    plan: "abc123",
  });
  expect(text.split("**Next:**")[1].match(/`\/(?!help).*?`/g)).toEqual([`\`${next}\``]);
});
