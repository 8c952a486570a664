import { expect, test } from "vitest";
import { readRecord } from "../../src/ledger/references.ts";
import { encode } from "../../src/ledger/encoding.ts";
import { CLUSTERS, THREADS } from "../../src/ledger/schema.ts";
import { newClusterRecord } from "../../src/state/cluster.ts";
import { newThreadRecord } from "../../src/state/thread.ts";

const read = (format, record) => () => readRecord(format, format.keyOf(record), encode(format, record), "here");

test("a record whose since is a short commit is damaged", () => {
  const record = (since) => ({ ...newClusterRecord("prod"), since });
  expect(read(CLUSTERS, record("abc1234"))).toThrow('is damaged: "abc1234" is not the full ID of a commit');
  expect(read(CLUSTERS, record("a".repeat(40)))().name).toBe("prod");
});

test("so is a thread that names a plan which every object has", () => {
  const revisions = [{ id: "1", head: "a".repeat(40), startedAt: 0, plans: ["__proto__"] }];
  expect(read(THREADS, { ...newThreadRecord(7, "pull", []), revisions })).toThrow("is not the ID of a plan");
});
