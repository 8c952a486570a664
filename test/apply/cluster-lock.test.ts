import { expect, test } from "vitest";
import { acquireLock } from "../../src/apply/cluster-lock.ts";
import { beginApply, endApply } from "../../src/state/journal.ts";

const lock = (token) => ({ holder: { kind: "person", name: token }, token, since: 0 });
const inFlight = { stage: "infra", sources: ["7"], changes: [{ address: "a.b", action: "create", attributes: [] }] };
const begin = (record) => ({ record: beginApply(record, inFlight, 0) });
const end = (record) => ({
  record: endApply(record, {
    started: [],
    completed: record.inFlight?.changes.map(({ address }) => address) ?? [],
    killed: false,
  }),
});

/** Its next write fails, before or after it arrives, when `fault` says so. */
async function setUp() {
  const ledger = {
    record: undefined,
    fault: undefined,
    async update(_, decide) {
      const { write, result } = decide({ cluster: () => ledger.record });
      const { fault } = ledger;
      ledger.fault = undefined;
      if (fault !== "before") ledger.record = write?.clusters[0] ?? ledger.record;
      if (fault) throw new Error("GitHub is down");
      return result;
    },
  };
  return { ledger, clusterLock: await acquireLock(ledger, { name: "prod", lock: lock("mine") }) };
}

test.each(["before", "after"])("a result whose write failed %s it arrived is journalled once", async (fault) => {
  const { ledger, clusterLock } = await setUp();
  await clusterLock.update("Begin", begin);
  ledger.fault = fault;
  await expect(clusterLock.update("End", end)).rejects.toThrow();
  await clusterLock.release("Unlock");
  expect(ledger.record).toMatchObject({ inFlight: undefined, lock: undefined, journal: [{ done: true }] });
});

test("an apply whose note was never confirmed does not read as killed", async () => {
  const { ledger, clusterLock } = await setUp();
  ledger.fault = "after";
  await expect(clusterLock.update("Begin", begin)).rejects.toThrow();
  await clusterLock.release("Unlock");
  expect(ledger.record).toMatchObject({ inFlight: undefined, journal: [] });
});

test("a held lock is not given out, and one that was taken over writes nothing more", async () => {
  const { ledger, clusterLock } = await setUp();
  expect(await acquireLock(ledger, { name: "prod", lock: lock("other") })).toEqual(lock("mine"));
  await acquireLock(ledger, { name: "prod", lock: lock("other"), over: "mine" });
  await expect(clusterLock.release("Unlock")).rejects.toThrow("no longer holds the lock");
  expect(ledger.record.lock.token).toBe("other");
});
