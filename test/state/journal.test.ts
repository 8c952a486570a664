import { expect, test } from "vitest";
import { changeKey } from "../../src/model/change.ts";
import { catchUp, converge, newClusterRecord } from "../../src/state/cluster.ts";
import { abandonApply, beginApply, endApply, oldestKnownSeq } from "../../src/state/journal.ts";
import { journalOf, fingerprintAll } from "../support/changes.ts";

const changes = fingerprintAll([
  { address: "updated", before: { size: 1 }, after: { size: 2 } },
  { address: "created", action: "create", after: { size: 1 } },
  { address: "created", action: "delete", remnant: "deposed" },
  { address: "triggered", action: "replace", cause: "trigger", before: {}, after: {} },
]);
const flying = beginApply({ ...newClusterRecord("prod"), seq: 10 }, { stage: "infra", sources: ["7"], changes }, 1000);
const failure = { started: [], completed: [], killed: false };
const lines = ({ journal }) =>
  journal.map(({ seq, address, deposed, done, owed }) =>
    [seq, address, deposed && "deposed", done && "done", owed && "owed"].filter(Boolean).join(" "),
  );

test("an apply is noted before it starts, with the values of its updates alone", () => {
  expect(flying).toMatchObject({ unfinished: true, firstApplyAt: 1000 });
  expect(flying.inFlight.changes.map(({ attributes }) => attributes.length)).toEqual([1, 0, 0, 0]);
  expect(beginApply(flying, flying.inFlight, 2000).firstApplyAt).toBe(1000);
});

test("an apply completes each change that the tool reported", () => {
  const record = endApply(flying, { ...failure, completed: changes.map(changeKey) });
  expect(lines(record)).toEqual(["11 updated done", "12 created done", "13 created deposed done", "14 triggered done"]);
  expect(record).toMatchObject({ seq: 14, inFlight: undefined, unfinished: true, needsUnlock: undefined });
  expect(record.journal[0]).toMatchObject({ sources: ["7"], object: "old", attributes: changes[0].attributes });
});

test("a failed one journals what it began, and a replacement that the next plan may forget", () => {
  const record = endApply(flying, { ...failure, started: ["updated", "created"], completed: ["updated"] });
  expect(lines(record)).toEqual(["11 updated done", "12 created", "13 triggered owed"]);
});

test("a deposed object is told from the one that succeeds it", () => {
  const record = endApply(flying, { ...failure, completed: [changeKey(changes[2])] });
  expect(lines(record)).toEqual(["11 created deposed done", "12 triggered owed"]);
});

test("of an abandoned apply all counts as begun and none as done, and a person must look", () => {
  const record = abandonApply(flying);
  expect(lines(record)).toEqual(["11 updated", "12 created", "13 created deposed", "14 triggered"]);
  expect(record.needsUnlock).toEqual({ why: "killed" });
});

test("an apply is journalled once, however often it is ended", () => {
  const record = endApply(flying, failure);
  expect(abandonApply(record)).toEqual(record);
});

test("converging frees the cluster, and keeps the newest entries", () => {
  const journal = journalOf(Array.from({ length: 600 }, () => ({})));
  const parked = { why: "failed", inputs: "i", resumeCounts: {} };
  const before = { ...newClusterRecord("prod"), seq: 600, journal, parked, unfinished: true, threads: [7] };
  const after = catchUp(converge(before, { state: "present", stages: [] }, { commit: "c", inputs: "i", at: 0 }), "c");
  expect(after).toMatchObject({ seq: 600, parked: undefined, unfinished: undefined, threads: [] });
  expect([before, after, { ...after, journal: [] }].map(oldestKnownSeq)).toEqual([0, 100, 600]);
});
