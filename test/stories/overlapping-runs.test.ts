import { expect, test } from "vitest";
import { routeDue } from "../../src/flows/default-branch/route-due.ts";
import { finishRound } from "../../src/flows/finish-round.ts";
import { reconcile } from "../../src/flows/reconcile.ts";
import { route } from "../../src/flows/route.ts";
import { runWork } from "../../src/flows/run-work.ts";
import { byRemoteState, network } from "./harness/platform.ts";
import { clusterFiles, policyOf, root, startStory } from "./harness/story.ts";

/* Orders of events that the simulation comes to once in thousands of schedules. */

function newLatch() {
  let open!: () => void;
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { open, opened };
}

test("an apply that stopped halfway says what it changed, although a push has overtaken it", async () => {
  const story = startStory();
  const { github, cloud } = story;
  await story.ship(clusterFiles({ a: "1", b: "1" }));
  const number = await story.approved({ "prod/main.tf": root({ a: "2", b: "2" }) });
  const event = github.merge(number);
  const routing = await story.route(event);
  cloud.failNext("apply", { address: "terraform_data.b", class: "transient" });
  const stopped = await story.runFlow(event, (context) => {
    const onProgress = ({ kind }) => kind === "retry" && story.changeByHand("a", "9");
    return runWork({ ...context, host: { ...context.host, onProgress } }, routing.work[0]);
  });
  expect(stopped.result.result).toBe("blocked");

  github.push({ "prod/main.tf": root({ a: "3", b: "3" }) });
  await story.runFlow(event, (context) => finishRound(context, routing, [stopped]));
  expect(story.lastComment(number)).toMatch(/^## Apply postponed for prod[^]*1 of 2 changes was applied/);
  expect(story.lastComment(number)).not.toContain("/approve");
});

test("an apply that failed halfway says what it changed, although a later run has parked its cluster", async () => {
  const story = startStory();
  const { github, cloud } = story;
  await story.ship(clusterFiles({ a: "1", b: "1" }));
  const number = await story.approved({ "prod/main.tf": root({ a: "2", b: "2" }) });
  const fleet = await story.fleet(github.merge(number));
  cloud.failNext("apply", { address: "terraform_data.b" });
  await fleet.job();
  await story.run(github.push({ "prod/main.tf": root({ a: "3", b: "3" }) }));
  await fleet.report();
  expect(story.lastComment(number)).toMatch(/^## Apply postponed for prod[^]*1 of 2 changes was applied/);
  expect(story.lastComment(number)).not.toMatch(/approval|\/retry|will finish/);

  const said = github.botComments(number).length;
  await fleet.rerun().report();
  expect(github.botComments(number)).toHaveLength(said);
});

test.each([
  { was: "planned", isPlanned: true },
  { was: "never planned", isPlanned: false },
])("a run that last saw a pull request open leaves its plan alone after the merge: $was", async ({ isPlanned }) => {
  const story = startStory();
  const { github } = story;
  const opened = github.openPull(clusterFiles({ a: "1" }));
  if (isPlanned) await story.run(opened);
  const [seen, startedAt] = await story.runFlow(opened, async ({ forge, host }) => [
    await forge.pull(opened.number),
    host.clock.now(),
  ]);
  github.advance(10);
  const merged = github.merge(opened.number);
  if (!isPlanned) await story.run(merged);
  const [comment, snapshot] = [story.planComment(opened.number), story.ledgerWrites()];

  await story.runFlow(opened, (context, trigger) => {
    // The run asked for the pull request before the merge, and for all else after it.
    let isLate = false;
    const pull = async (number) => (isLate ? context.forge.pull(number) : ((isLate = true), seen));
    const clock = { ...context.host.clock, now: () => (isLate ? context.host.clock.now() : startedAt) };
    return reconcile({ ...context, forge: { ...context.forge, pull }, host: { ...context.host, clock } }, trigger);
  });
  expect([story.planComment(opened.number), story.ledgerWrites()]).toEqual([comment, snapshot]);
});

test("a cluster that a sweep's second fleet run parks is named in an open issue", async () => {
  const story = startStory();
  const { github } = story;
  await story.ship(clusterFiles({ a: "1" }, { name: "dev" }));
  const number = await story.approved(clusterFiles({ a: "1" }));
  const sweep = await story.fleet(github.schedule());
  await sweep.job("dev");
  github.merge(number);
  await sweep.report();
  story.cloud.failNext("apply");
  await (await sweep.next()).finish();
  expect(github.issues()).toMatchObject([{ open: true, title: "Parked: prod" }]);
});

test("a cluster is not parked on a pull request that another run applies while its comments are read", async () => {
  const story = startStory(policyOf({ apply: "manual" }));
  const { github } = story;
  const first = await story.approved(clusterFiles({ a: "1" }));
  await story.run(github.merge(first));
  const second = await story.approved({ "prod/provisioner.tf": "# Shows in no plan.\n" });
  github.advance(60);

  const [begun, mayEnd] = [newLatch(), newLatch()];
  const applying = story.runFlow(github.comment(first, "bob", "/apply"), (context, trigger) => {
    const checkout = async (...args) => (begun.open(), await mayEnd.opened, context.repo.checkout(...args));
    const repo = { ...context.repo, checkout };
    // One round, so that what is merged meanwhile is left to the other run.
    return route(context, trigger).then(async (routing) =>
      finishRound(context, routing, [await runWork({ ...context, repo }, routing.work[0])]),
    );
  });
  await begun.opened;
  github.advance(60);
  await story.runFlow(github.merge(second), (context, trigger) => {
    const comments = async (number) => (mayEnd.open(), await applying, context.forge.comments(number));
    return reconcile({ ...context, forge: { ...context.forge, comments } }, trigger);
  });
  expect(story.record().threads).toEqual([second]);
  expect(story.lastComment(first)).toMatch(/^## Applied/);
});

test("after the merge, one cluster's failed plan does not hide the command that another waits for", async () => {
  const story = startStory();
  const { github } = story;
  const number = await story.open({ ...clusterFiles({ a: "1" }, { name: "dev" }), ...clusterFiles({ a: "1" }) });
  story.cloud.failNext("plan");
  await story.run(github.merge(number));
  expect(story.planComment(number)).toMatch(/^## Plan failed for dev[^]*Next:.*`\/plan`.*`\/approve prod`/);
  await story.say(number, "bob", "/approve prod");
  expect(story.inputs()).toEqual({ a: "1" });
});

test("taking back a file that was half applied needs its own /apply, also beside another change", async () => {
  const story = startStory(policyOf({ apply: "manual" }));
  const { github } = story;
  const ship = async (files) => {
    const number = await story.approved(files);
    await story.run(github.merge(number));
    await story.say(number, "bob", "/apply");
  };
  await ship(clusterFiles({ a: "1" }));
  story.cloud.failNext("apply", { address: "terraform_data.c" });
  await ship({ "prod/extra.tf": root({ b: "1", c: "1" }) });
  const other = await story.approved({ "prod/main.tf": root({ a: "2" }) });
  github.merge(other);
  github.advance(60);
  github.comment(other, "bob", "/apply");

  const revert = await story.approved({ "prod/extra.tf": null });
  github.advance(60);
  await story.run(github.merge(revert));
  await story.say(other, "bob", "/approve");
  expect(story.inputs()).toEqual({ a: "1", b: "1" });
  await story.say(revert, "bob", "/apply");
  expect(story.inputs()).toEqual({ a: "2" });
});

test("a sweep whose tip is older than a rename does not say that the spec is gone", async () => {
  const story = startStory();
  const { github } = story;
  await story.ship(clusterFiles({ a: "1" }));
  const before = await story.runFlow(github.schedule(), ({ repo }) => repo.tip("main"));
  await story.ship(clusterFiles({ a: "1" }, { spec: { name: "live", renamedFrom: "prod" } }));
  const { findings } = await story.runFlow(github.schedule(), (context) =>
    routeDue(context, before, { allThreads: true, drift: true }),
  );
  expect(findings).toEqual([]);
});

test("a pull request that only deletes a file answers for that, behind a rename that is not applied yet", async () => {
  const story = startStory();
  const { github } = story;
  await story.ship({ ...clusterFiles({ a: "1" }), "prod/extra.tf": root({ b: "1" }) });
  github.merge(await story.approved(clusterFiles({ a: "1" }, { spec: { name: "live", renamedFrom: "prod" } })));
  const removal = await story.open({ "prod/extra.tf": null });
  await story.run(github.merge(removal));
  expect(story.record("live").threads).toContain(removal);
  expect(story.inputs()).toEqual({ a: "1", b: "1" });
});

test("so does one that deletes a file which only --break-glass has applied", async () => {
  const story = startStory();
  const { github } = story;
  await story.ship(clusterFiles({ a: "1" }));
  const added = github.merge(await story.open({ "prod/extra.tf": root({ b: "1" }) }));
  await story.runFlow(added, ({ ledger }) => {
    const converged = { ...story.record().converged, commit: added.push.after, inputs: "those of the CLI's apply" };
    return ledger.update("Break the glass", () => ({ write: { clusters: [{ ...story.record(), converged }] } }));
  });
  const removal = await story.open({ "prod/extra.tf": null });
  github.merge(removal);
  await story.run(github.merge(await story.approved({ "prod/main.tf": root({ a: "2" }) })));
  expect(story.record().threads).toContain(removal);
  expect(story.inputs()).toEqual({ a: "1" });
});

test("a run returns to a reader that it found locked, once it has changed what that reads", async () => {
  const story = startStory();
  const { github } = story;
  await story.ship({ ...network(), ...byRemoteState("prod") });
  const own = await story.approved(byRemoteState("prod", "cidr", { own: "2" }));
  const upstream = await story.approved(network("10.9"));
  const waitingIn = (context, wait) => {
    const checkout = async (...args) => (await wait(), context.repo.checkout(...args));
    return { ...context, repo: { ...context.repo, checkout } };
  };

  const [begun, mayEnd] = [newLatch(), newLatch()];
  const applying = story.runFlow(github.merge(own), async (context, trigger) => {
    const routing = await route(context, trigger);
    const slow = waitingIn(context, () => (begun.open(), mayEnd.opened));
    return finishRound(context, routing, [await runWork(slow, routing.work[0])]);
  });
  await begun.opened;
  await story.runFlow(github.merge(upstream), (context, trigger) =>
    reconcile(
      waitingIn(context, () => (mayEnd.open(), applying)),
      trigger,
    ),
  );
  expect(story.inputs("prod")).toEqual({ net: "10.9", own: "2" });
});
