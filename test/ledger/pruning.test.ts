import { expect, test } from "vitest";
import { batchedLedger } from "../../src/ledger/batched.ts";
import { INDEX_PATH } from "../../src/ledger/pruned-index.ts";
import { PrunedThreads } from "../../src/ledger/pruned-threads.ts";
import { decideOn, openSnapshot } from "../../src/ledger/snapshot.ts";
import { unlessThrown } from "../../src/lib/unless-thrown.ts";
import { newClusterRecord, reportTo } from "../../src/state/cluster.ts";
import { addHold, newThreadRecord } from "../../src/state/thread.ts";
import { randomOf } from "../simulation/random.ts";

/** A log in memory. Each `open` is a new process, which has fetched nothing from it. */
function startLog() {
  const log = new Map();
  let texts = new Map();
  let tip;
  const commit = (edits) => {
    const own = (texts = new Map([...new Map([...texts, ...edits])].filter(([, text]) => text !== null)));
    const id = String(log.size).padStart(40, "a");
    tip = { exists: true, commit: id, location: "here", paths: [...own.keys()], text: (path) => own.get(path) };
    log.set(id, tip);
  };
  commit([]);
  const fetches = [];
  const open = () => openSnapshot(tip, new PrunedThreads(async (id) => (fetches.push(id), log.get(id))));
  const write = async (records) => commit((await decideOn(open(), () => ({ write: records }))).files);
  const find = async (number) => {
    fetches.length = 0;
    const snapshot = open();
    await snapshot.recall(number);
    return snapshot.thread(number);
  };
  return { log, fetches, open, commit, write, find, paths: () => tip.paths, index: () => texts.get(INDEX_PATH) };
}

const thread = (number, reason = "") => addHold(newThreadRecord(number, "pull", []), { by: "bob", reason, at: 1 });
const range = (from, length) => Array.from({ length }, (_, index) => from + index);

test("whatever is written and pruned, in any order, each thread reads as it was last written", async () => {
  const { write, find } = startLog();
  const random = randomOf(1);
  const expected = new Map();
  for (let step = 0; step < 60; step++) {
    const numbers = range(0, 6).map(() => random.between(1, 10 * step + 1));
    for (const number of numbers) expected.set(number, thread(number, `step ${step}`));
    await write({ threads: numbers.map((number) => expected.get(number)) });
    if (random.chance(0.4)) await write({ prune: [...expected.keys()].filter(() => random.chance(0.8)) });
  }
  for (const number of range(1, 610)) expect(await find(number)).toEqual(expected.get(number));
});

test("after 5,000 threads the index is small, an old one takes two fetches, and a new one none", async () => {
  const { write, find, fetches, index, paths } = startLog();
  for (let first = 1; first < 5000; first += 8) {
    await write({ threads: range(first, 8).map((number) => thread(number)) });
    await write({ prune: range(first, 8) });
  }
  expect(paths()).toEqual([INDEX_PATH]);
  expect(index().length).toBeLessThan(4500);
  expect([await find(7), fetches.length]).toEqual([thread(7), 2]);
  expect([await find(5001), fetches.length]).toEqual([undefined, 0]);
});

test("a pruned thread that was not fetched never reads as missing, also to a decision that catches errors", async () => {
  const { write, open, log } = startLog();
  await write({ threads: [thread(1)] });
  await write({ prune: [1] });
  expect(() => open().thread(1)).toThrow("left the ledger's tip");
  const { result } = await decideOn(open(), (snapshot) => ({ result: unlessThrown(() => snapshot.thread(1)) }));
  expect(result).toEqual(thread(1));

  log.clear();
  const snapshot = open();
  await snapshot.recall(1);
  expect(() => snapshot.thread(1)).toThrow(/is in the commit a+1, which the ledger here no longer has/);
});

test.each([
  ["{", "pruned.json here is damaged"],
  ['{"version":1,"recent":{"abc":[1]},"older":{}}', "pruned.json here is damaged"],
  ['{"version":2}', "has version 2"],
])("the index %s is refused, and not overwritten", async (text, message) => {
  const { write, commit, find, index } = startLog();
  await write({ threads: [thread(1)] });
  commit([[INDEX_PATH, text]]);
  await expect(find(2)).rejects.toThrow(message);
  await expect(write({ prune: [1] })).rejects.toThrow(message);
  expect([await find(1), index()]).toEqual([thread(1), text]);
});

test("a thread that a cluster names stays at the tip, or returns to it", async () => {
  const { write, paths, commit } = startLog();
  await write({ threads: [1, 2, 3].map((number) => thread(number)), clusters: [reportTo(newClusterRecord("a"), [1])] });
  await write({ prune: [1, 2] });
  expect(paths()).not.toContain("threads/0/2.json");
  await write({ clusters: [reportTo(newClusterRecord("b"), [2, 3])], prune: [3] });
  commit([["clusters/b.json", "{"]]);
  await write({ prune: [1, 2, 3] });
  expect(paths().filter((path) => path.startsWith("threads/"))).toHaveLength(3);
});

test("updates that wait together are one commit, in which each sees those before it and fails alone", async () => {
  const { open, commit } = startLog();
  const messages = [];
  const ledger = batchedLedger({
    async update(_message, decide) {
      const { files, message, result } = await decideOn(open(), decide);
      if (files.size > 0) messages.push(message);
      commit(files);
      return result;
    },
  });
  const count = (snapshot) => {
    const record = snapshot.cluster("a") ?? newClusterRecord("a");
    return { write: { clusters: [{ ...record, seq: record.seq + 1 }] }, result: record.seq + 1 };
  };
  const fail = () => JSON.parse("{");
  ledger.updateLater("Tidy", count);
  await ledger.update("Look", () => ({ result: 0 }));
  const settled = await Promise.allSettled([count, fail, count].map((one, at) => ledger.update(`No. ${at}`, one)));
  expect(settled.map(({ value, reason }) => value ?? reason.name)).toEqual([1, "SyntaxError", 2]);
  expect(await ledger.update("Last", count)).toBe(4);
  expect(messages).toEqual(["No. 0\n\nNo. 2\nTidy", "Last"]);
});
