import { expect, test } from "vitest";
import { withProgressComment } from "../../../src/flows/threads/progress-comment.ts";
import { manualClock } from "../../support/manual-clock.ts";

const SECOND = 1000;

function setUp() {
  const clock = manualClock();
  const comments = new Map();
  const writes = [];
  const forge = {
    comments: async (thread) => [...comments.values()].filter((comment) => comment.thread === thread),
    async createComment(thread, body) {
      const id = writes.push("create");
      return comments.set(id, { id, thread, body }).get(id);
    },
    editComment: async (id, body) => (writes.push("edit"), comments.has(id) && (comments.get(id).body = body)),
    deleteComment: async (id) => (writes.push("delete"), comments.delete(id)),
    hasEnded: async () => false,
  };
  const contextFor = (job) => ({
    forge: { ...forge },
    job,
    run: { run: 1, attempt: 1 },
    host: { clock, onProgress() {} },
  });
  const context = contextFor("job");

  function startApply(cluster, threads = [7], within = context, record = {}) {
    const clusterLock = {
      record: { name: cluster, threads: [], ...record },
      update: async (_, edit) => Object.assign(clusterLock, edit(clusterLock.record)),
    };
    let onProgress, end;
    const done = withProgressComment(within, clusterLock, threads, ({ host }) => {
      onProgress = (progress) => host.onProgress({ cluster, stage: "infra", ...progress });
      onProgress({ kind: "step", step: "apply", attempt: 1, attempts: 3, timeoutMs: 60 * SECOND });
      return new Promise((resolve) => (end = resolve));
    });
    return { clusterLock, onProgress, end: () => (end("result"), done) };
  }
  return {
    clock,
    context,
    contextFor,
    writes,
    startApply,
    bodies: () => [...comments.values()].map(({ body }) => body),
  };
}

test("a short apply gets no comment, and leaves no timer", async () => {
  const { clock, startApply, writes } = setUp();
  const prod = startApply("prod");
  await clock.pass(19 * SECOND);
  expect(await prod.end()).toBe("result");
  expect({ writes, timers: clock.pending() }).toEqual({ writes: [], timers: 0 });
});

test("a fleet's job for one cluster makes no comment", async () => {
  const { clock, startApply, context, writes } = setUp();
  startApply("prod", [7], { ...context, appliesOnly: true });
  await clock.pass(600 * SECOND);
  expect(writes).toEqual([]);
});

test("clusters share one comment, which goes with the last of them", async () => {
  const { clock, startApply, bodies } = setUp();
  const [prod, staging] = [startApply("prod"), startApply("staging")];
  await clock.pass(20 * SECOND);
  expect(bodies()).toEqual([expect.stringMatching(/prod[^]*staging/)]);
  expect(prod.clusterLock.record.threads).toEqual([7]);
  await staging.end();
  await clock.pass(30 * SECOND);
  expect(bodies()).toEqual([expect.not.stringContaining("staging")]);
  await prod.end();
  expect({ bodies: bodies(), timers: clock.pending() }).toEqual({ bodies: [], timers: 0 });
});

test.each([[[7]], [[1, 2, 3, 4, 5, 6]]])("a busy hour on the threads %j makes at most 120 edits", async (threads) => {
  const { clock, startApply, writes } = setUp();
  const prod = startApply("prod", threads);
  for (let done = 0; done < 720; done++) {
    prod.onProgress({ kind: "change", address: "a.b", state: "completed", done, total: 720 });
    await clock.pass(5 * SECOND);
  }
  const edits = writes.filter((kind) => kind === "edit").length;
  expect(edits).toBeGreaterThan(100);
  expect(edits).toBeLessThanOrEqual(120);
});

test("a text that has not changed is not written again", async () => {
  const { clock, startApply, writes } = setUp();
  startApply("prod").onProgress({ kind: "output", line: "Still creating" });
  await clock.pass(600 * SECOND);
  expect(writes).toEqual(["create"]);
});

test("another job's comment keeps the thread until it is gone", async () => {
  const { clock, startApply, contextFor, bodies } = setUp();
  const prod = startApply("prod");
  await clock.pass(20 * SECOND);
  startApply("staging", [7], contextFor("other"));
  await clock.pass(60 * SECOND);
  expect(bodies()).toEqual([expect.stringContaining("prod")]);
  await prod.end();
  await clock.pass(30 * SECOND);
  expect(bodies()).toEqual([expect.stringContaining("staging")]);
});

test("the apply after /unlock removes the dead run's comment, however short it is", async () => {
  const { clock, startApply, contextFor, bodies } = setUp();
  startApply("prod");
  await clock.pass(20 * SECOND);
  expect(bodies()).toHaveLength(1);
  const next = contextFor("next");
  next.forge.hasEnded = async () => true;
  await startApply("prod", [7], next, { clearEngineLocks: true, threads: [7] }).end();
  expect(bodies()).toEqual([]);
});

test.each(["comments", "createComment", "deleteComment"])(
  "%s that fails or hangs never reaches the apply",
  async (call) => {
    for (const fault of [() => Promise.reject(new Error("GitHub is down")), () => new Promise(() => {})]) {
      const { clock, startApply, context } = setUp();
      context.forge[call] = fault;
      const prod = startApply("prod");
      await clock.pass(60 * SECOND);
      const ended = prod.end();
      await clock.pass(10 * SECOND);
      expect(await ended).toBe("result");
    }
  },
);
