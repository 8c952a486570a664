import { expect, test } from "vitest";
import { readLog } from "../../src/flows/local/log.ts";
import { addon, nodes, startBeforeMerge } from "./harness/before-merge.ts";
import { clusterFiles, startStory } from "./harness/story.ts";

const RESTORED = "Restore the older journal";

/** Merges one change to the cluster after another, and gives their numbers. */
async function shipMany(story, count: number, name = "prod") {
  const numbers = [];
  while (numbers.length < count) numbers.push((await story.ship(nodes(story.github.tip(), name))).number);
  return numbers;
}

async function logOf(story, ...names: string[]) {
  const from = { fetches: 0 };
  const { applies, findings } = await story.runFlow(story.github.schedule(), async ({ ledger }) => {
    const { log, ...snapshot } = await ledger.read();
    const fetchArchive = (archive) => (from.fetches++, log.fetchArchive(archive));
    return readLog(names, { ...snapshot, log: { ...log, fetchArchive } });
  });
  expect(findings).toEqual([]);
  return { ...from, applies, numbers: applies.map(({ threads }) => threads[0].number) };
}

test("a cluster's record stays short, and the log still has its last 50 applies, also across a rename", async () => {
  const story = startStory();
  await story.ship(clusterFiles({ nodes: "1" }));
  const before = await shipMany(story, 30);
  const renamed = await story.ship(clusterFiles({ nodes: "2" }, { spec: { name: "live", renamedFrom: "prod" } }));
  const after = await shipMany(story, 30);
  const { seq, journal, history } = story.record("live");
  expect([seq, journal.length < 16, history.length < 16]).toEqual([62, true, true]);

  const { numbers, applies } = await logOf(story, "live");
  expect(numbers).toEqual([...before, renamed.number, ...after].reverse().slice(0, 50));
  for (const apply of applies)
    expect(apply).toMatchObject({ threads: [{ approvedBy: ["bob"] }], changes: [{ action: "update", done: true }] });
});

test("the log of several clusters fetches no archive that is older than what it lists", async () => {
  const story = startStory();
  await story.ship({ ...clusterFiles({ nodes: "1" }, { name: "dev" }), ...clusterFiles({ nodes: "1" }) });
  await shipMany(story, 30, "dev");
  const newest = await shipMany(story, 55);
  expect(story.record("dev").archive).toBeDefined();
  const [both, prod] = [await logOf(story, "dev", "prod"), await logOf(story, "prod")];
  expect([both.numbers, both.fetches]).toEqual([newest.reverse().slice(0, 50), prod.fetches]);
});

test("what was applied since an open pull request's plan stays at the tip, so its merge fetches nothing", async () => {
  const story = startStory();
  await story.ship(clusterFiles({ nodes: "1" }));
  await shipMany(story, 11);
  const open = await story.approved(addon("dns"));
  await shipMany(story, 30);
  expect(story.record()).toMatchObject({ archive: { upTo: expect.any(Number) }, seq: 42 });
  expect(story.record().journal[0].seq).toBeLessThanOrEqual(13);

  const { result, log } = await story.run(story.github.merge(open));
  expect([result, log]).toEqual(["applied", expect.not.stringContaining(RESTORED)]);
});

test("an approval that is older than the archive is judged by the whole journal", async () => {
  const story = startStory();
  await story.ship(clusterFiles({ nodes: "1" }));
  const number = await story.approved(addon("dns"));
  story.github.close(number);
  await shipMany(story, 30);
  expect(story.record().journal[0].seq).toBeGreaterThan(16);

  story.github.reopen(number);
  const { result, log } = await story.run(story.github.merge(number));
  expect([result, log]).toEqual(["applied", expect.stringContaining(RESTORED)]);
  expect(story.record().journal.map(({ seq }) => seq)).toEqual(Array.from({ length: 32 }, (_, index) => index + 1));
});

test("an approval that was used before the merge stays used when that apply is archived", async () => {
  const story = await startBeforeMerge([{ apply: "before-merge" }]);
  const number = await story.reserved(addon("dns"));
  await story.close(number);
  await story.run(story.github.schedule());
  await story.say(story.openIssues()[0].number, "bob", "/approve");
  expect(story.inputs()).toEqual({ nodes: "1" });
  await shipMany(story, 30);
  expect(story.record().journal.flatMap(({ sources }) => sources)).not.toContain(String(number));

  story.github.reopen(number);
  const { results } = await story.run(story.github.merge(number));
  expect(story.inputs().dns).toBeUndefined();
  expect(results[0].blockers[0]).toMatchObject({ kind: "not-covered", differences: [{ why: "already-used" }] });
});
