import { expect, test } from "vitest";
import { finishNotices } from "../../src/flows/notify/send-notices.ts";
import { reconcile } from "../../src/flows/reconcile.ts";
import { clusterFiles, policyOf, startStory } from "./harness/story.ts";

/** A story whose every run has `notify-url`. While `webhook.isDown`, nothing arrives. */
async function start(files = {}) {
  const story = startStory(files);
  await story.ship(clusterFiles({ a: "1" }));
  const webhook = { isDown: false };
  const heard = [];
  const withNotifier = (context) => {
    const lost = [];
    const send = (notice) => void (webhook.isDown ? lost : heard).push(notice);
    return { ...context, notifier: { send, finish: async () => lost } };
  };
  const run = (event) =>
    story.runFlow(event, async (plain, trigger) => {
      const context = withNotifier(plain);
      return reconcile(context, trigger).finally(() => finishNotices(context));
    });
  const say = (number, by, body) => (story.github.advance(60), run(story.github.comment(number, by, body)));
  const sweep = () => run(story.github.schedule());
  /** What has arrived since it was last asked. */
  const news = () => heard.splice(0).map(({ event, cluster, thread }) => `${event} ${cluster} #${thread?.number}`);
  return { ...story, plain: story, run, say, sweep, news, heard, webhook, withNotifier };
}

test("a failure is told once, again when a person's retry fails, and again after the cluster was well", async () => {
  const { github, cloud, approved, run, say, sweep, news, inputs } = await start();
  const number = await approved(clusterFiles({ a: "2" }));
  cloud.failNext("apply");
  const { results } = await run(github.merge(number));
  expect(results).toMatchObject([{ result: "failed", thread: number }]);
  expect(news()).toEqual([`failed prod #${number}`]);
  expect((await sweep()).results).toMatchObject([{ result: "failed", thread: number }]);
  await run(github.push({ "README.md": "Edited.\n" }));
  await say(number, "bob", "/help");
  await sweep();
  expect(news()).toEqual([]);

  cloud.failNext("apply");
  await say(number, "bob", "/retry");
  await sweep();
  expect(news()).toEqual([`failed prod #${number}`]);
  await say(number, "bob", "/retry");
  expect([inputs(), news()]).toEqual([{ a: "2" }, []]);

  const next = await approved(clusterFiles({ a: "3" }));
  cloud.failNext("apply");
  await run(github.merge(next));
  expect(news()).toEqual([`failed prod #${next}`]);
});

test("a direct push is blocked on its issue, which two runs that overlap and later ones tell once", async () => {
  const { github, run, say, sweep, news, record, heard } = await start();
  const push = github.push(clusterFiles({ a: "2" }));
  await Promise.all([run(push), run(push)]);
  const { issue } = record();
  expect(heard).toMatchObject([{ thread: { kind: "issue" }, detail: expect.stringContaining("pull request") }]);
  await say(issue, "bob", "/plan");
  await sweep();
  await sweep();
  expect(news()).toEqual([`blocked prod #${issue}`]);
});

test("drift is told when it begins, and when it comes back", async () => {
  const { changeByHand, cloud, sweep, news, record, heard } = await start();
  await sweep();
  changeByHand("a", "9");
  await sweep();
  await sweep();
  expect(heard[0].detail).toBe("1 to change: terraform_data.a");
  expect(news()).toEqual([`drift prod #${record().issue}`]);

  cloud.failNext("plan");
  await sweep();
  await sweep();
  expect(heard).toMatchObject([{ event: "failed", headline: "the check for drift failed" }]);
  news();
  changeByHand("a", "1");
  await sweep();
  changeByHand("a", "8");
  await sweep();
  expect(news()).toEqual([`drift prod #${record().issue}`]);
});

test("a held cluster that also drifts gets one message for each", async () => {
  const { github, approved, changeByHand, run, say, sweep, news } = await start();
  const number = await approved(clusterFiles({ a: "2" }));
  await say(number, "carol", "/hold");
  await run(github.merge(number));
  changeByHand("a", "9");
  await sweep();
  await sweep();
  expect(news()).toEqual([`blocked prod #${number}`, `drift prod #${number}`]);
});

test("nothing is told of an open pull request's plan, of an apply that succeeds, or of a wait that is meant", async () => {
  const { github, cloud, approved, run, say, sweep, news, ledgerWrites } = await start();
  cloud.failNext("plan");
  const opened = github.openPull(clusterFiles({ a: "2" }));
  expect((await run(opened)).results).toMatchObject([{ result: "failed", thread: opened.number }]);
  await run(github.merge(await approved(clusterFiles({ a: "3" }))));
  const writes = ledgerWrites();
  await sweep();
  expect(ledgerWrites() - writes).toBeLessThanOrEqual(1);

  await say(1, "bob", "/freeze audit");
  const frozen = await approved(clusterFiles({ a: "4" }));
  await run(github.merge(frozen));
  expect((await sweep()).results).toMatchObject([{ result: "postponed", thread: frozen }]);
  await say(1, "bob", "/unfreeze");
  await run(github.merge(await approved(policyOf({ apply: "manual" }))));
  await run(github.merge(await approved(clusterFiles({ a: "5" }))));
  expect((await sweep()).results).toMatchObject([{ result: "blocked" }]);
  expect(news()).toEqual([]);
});

test("what a webhook missed, or came too late for, is told by the next scheduled run if it still holds", async () => {
  const { github, cloud, approved, plain, sweep, news, webhook } = await start();
  const number = await approved(clusterFiles({ a: "2" }));
  cloud.failNext("apply");
  await plain.run(github.merge(number));
  webhook.isDown = true;
  await sweep();
  webhook.isDown = false;
  await sweep();
  await sweep();
  expect(news()).toEqual([`failed prod #${number}`]);
});

test("an emergency is told once, with its reason and its review issue", async () => {
  const { github, open, run, say, sweep, news, heard } = await start(policyOf({ emergency: ["alice"] }));
  const number = await open(clusterFiles({ a: "2" }));
  await say(number, "alice", "/approve prod --emergency the API is down");
  await run(github.merge(number));
  await sweep();
  expect(heard[0].detail).toBe(`On #${number}, alice declared an emergency in prod: “the API is down”.`);
  expect(news()).toEqual([`emergency prod #${github.issues().at(-1).number}`]);
});

test("in a fleet the report tells of a job that failed, also when it is run again, and of one that never started", async () => {
  const { github, cloud, approved, fleet, news, withNotifier } = await start();
  const options = { overrides: withNotifier };
  const number = await approved(clusterFiles({ a: "2" }));
  const push = github.merge(number);
  await (await fleet(push, options)).report();
  expect(news()).toEqual([`blocked prod #${number}`]);

  cloud.failNext("apply");
  const failing = await fleet(push, options);
  await failing.finish();
  await failing.rerun().report();
  await (await fleet(github.schedule(), options)).finish();
  expect(news()).toEqual([`failed prod #${number}`]);
});
