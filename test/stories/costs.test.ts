import { expect, test } from "vitest";
import { runPostStep } from "../../src/flows/default-branch/post-step.ts";
import { reconcile } from "../../src/flows/reconcile.ts";
import { stateOf } from "../../src/state/status.ts";
import { clusterFiles, root, startStory } from "./harness/story.ts";

const callsIn = (log, pattern) => log.split("\n").filter((line) => / {3}\w+: /.test(line) && pattern.test(line));
const pushesIn = (log) =>
  callsIn(log, /git: push|ledger: (?!read|fetch)(?!.*→)/).map((line) => /: (\w+)/.exec(line)[1]);
const namesOf = (count) => Array.from({ length: count }, (_, index) => `c${index}`);
const manyClusters = (count, input) =>
  Object.assign({}, ...namesOf(count).map((name) => clusterFiles({ a: input }, { name })));

test("a merge pushes its lock, its mark, its assets and its unlock, and the next one tidies up after it", async () => {
  const story = startStory();
  const first = await story.ship(clusterFiles({ a: "1" }));
  expect(pushesIn(first.log)).toEqual(["Lock", "Apply", "push", "Unlock"]);
  expect(story.record().journal).toMatchObject([{ done: true }]);

  const second = await story.ship({ "prod/main.tf": root({ a: "2" }) });
  expect(pushesIn(second.log).length).toBeLessThanOrEqual(4);
  expect(story.record().unreported.map(({ threads }) => threads)).toEqual([[second.number]]);
  expect(story.github.botComments(first.number).filter((body) => body.includes("slipway:outcome"))).toHaveLength(1);
});

test("clusters that are applied side by side share their pushes, however their steps differ in length", async () => {
  const story = startStory();
  const merge = story.github.merge(await story.approved(manyClusters(12, "1")));
  const { log } = await story.run(merge, (context) => slowedBy(context, (index) => 700 * (index % 4)));
  expect(namesOf(12).map((name) => story.inputs(name).a)).toEqual(Array(12).fill("1"));
  expect(pushesIn(log)).toEqual(Array(3).fill(["Lock", "Apply", "push", "Unlock"]).flat());
});

test("a slow cluster holds the others up once at most", async () => {
  const story = startStory();
  const merge = story.github.merge(await story.approved(manyClusters(30, "1")));
  await story.run(merge, (context) => slowedBy(context, (index) => (index === 0 ? 600_000 : 0)));
  expect(story.record("c9").converged.at - story.record("c0").firstApplyAt).toBeLessThan(30_000);
});

test("one progress comment serves all the clusters of a long run", async () => {
  const story = startStory();
  const merge = story.github.merge(await story.approved(manyClusters(12, "1")));
  const { log } = await story.run(merge, (context) => slowedBy(context, () => 60_000));
  expect(log.match(/(?<=writes comment .*: )Appl\w+|deletes comment/g)).toEqual([
    "Applying",
    "deletes comment",
    "Applied",
  ]);
});

test("an unrelated push reads none of the pull requests that wait, unless one has a command whose run was dropped", async () => {
  const story = startStory();
  const { github } = story;
  await story.ship(clusterFiles({ a: "0" }));
  const held = await story.approved({ "prod/main.tf": root({ a: "1" }) });
  await story.say(held, "carol", "/hold");
  await story.run(github.merge(held));
  for (const name of namesOf(3)) await story.run(github.merge(await story.approved({ [`prod/${name}.tf`]: "\n" })));

  const { log } = await story.run(github.push({ "README.md": "Edited\n" }));
  expect(callsIn(log, /github: /)).toEqual([expect.stringContaining("newest comments")]);
  github.comment(held, "carol", "/unhold");
  await story.run(github.push({ "README.md": "Edited again\n" }));
  expect(story.inputs()).toEqual({ a: "1" });
});

/** `msOf` gives the time that the apply of the cluster `cINDEX` takes. */
function slowedBy(context, msOf) {
  const { host } = context;
  const openEngine = (stage) => {
    const engine = host.openEngine(stage);
    const wait = () => host.clock.sleep(msOf(Number(stage.cluster.name.slice(1))));
    return { ...engine, apply: (...all) => wait().then(() => engine.apply(...all)) };
  };
  return { host: { ...host, openEngine } };
}

test("a step that is killed while its journal waits leaves the cluster due, with no need of /unlock", async () => {
  const story = startStory();
  const merge = story.github.merge(await story.approved(clusterFiles({ a: "1" })));
  await story.runFlow(merge, async (context, trigger) => {
    const { clock } = context.host;
    // The main step gets as far as the push of its assets, and no timer of its ever fires.
    await new Promise((killed) => {
      const repo = { ...context.repo, commit: () => new Promise(() => killed(undefined)) };
      const host = { ...context.host, clock: { ...clock, after: () => () => undefined } };
      void reconcile({ ...context, repo, host }, trigger);
    });
    expect(story.record()).toMatchObject({ inFlight: { stage: "infra" }, journal: [] });
    await runPostStep(context);
  });
  expect(story.record()).toMatchObject({ unfinished: true, journal: [{ done: true }] });
  expect(stateOf(story.record())).toBe("unfinished");
});

test("the journal does not wait for a slow step", async () => {
  const story = startStory();
  const merge = story.github.merge(await story.approved(clusterFiles({ a: "1" })));
  const { log } = await story.run(merge, ({ repo, host }) => ({
    repo: { ...repo, commit: (request) => host.clock.sleep(16_000).then(() => repo.commit(request)) },
  }));
  expect(pushesIn(log)).toEqual(["Lock", "Apply", "Record", "push", "Unlock"]);
});
