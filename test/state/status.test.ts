import { expect, test } from "vitest";
import { newClusterRecord } from "../../src/state/cluster.ts";
import { isDue, readResumeCounts } from "../../src/state/status.ts";
import { newThreadRecord } from "../../src/state/thread.ts";

const snapshot = {
  thread: (number) => (number === 7 ? { ...newThreadRecord(7, "pull", []), resumeCount: 2 } : undefined),
};
const converged = { commit: "c", inputs: "tip", at: 0 };
const parked = { why: "failed", inputs: "tip", resumeCounts: { 7: 2, 8: 0 } };

test.each([
  ["a cluster with no record", true, undefined],
  ["one that never converged", true, {}],
  ["one that matches", false, { converged }],
  ["one with other inputs", true, { converged: { ...converged, inputs: "old" } }],
  ["one with an unfinished attempt, back at its old inputs", true, { converged, unfinished: true }],
  ["one with an apply in flight", true, { converged, inFlight: { stage: "infra", sources: [], changes: [] } }],
  ["a parked one", false, { parked, unfinished: true }],
  ["a parked one with new inputs", true, { parked: { ...parked, inputs: "old" } }],
  ["a parked one that was asked to resume", true, { parked: { ...parked, resumeCounts: { 7: 1 } } }],
  ["a drifted one that was asked to resume", true, { converged, parked: { ...parked, resumeCounts: { 7: 1 } } }],
  ["one that waits for a cluster that has moved", true, { parked: { ...parked, waitsFor: ["moved"] } }],
  ["one that waits for another too", false, { parked: { ...parked, waitsFor: ["moved", "stuck"] } }],
])("%s is due: %s", (_, due, record) => {
  const known = record && { ...newClusterRecord("prod"), ...record };
  expect(isDue(known, "tip", snapshot, (other) => other === "moved")).toBe(due);
});

test("a thread that the ledger does not know has never asked to resume", () => {
  expect(readResumeCounts("prod", [7, 8], snapshot)).toEqual({ 7: 2, 8: 0 });
});
