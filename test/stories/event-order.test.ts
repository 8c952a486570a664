import { expect, test } from "vitest";
import { readResult, writeResult } from "../../src/flows/fleet/artifacts.ts";
import { reconcile } from "../../src/flows/reconcile.ts";
import { clusterFiles, root, startStory } from "./harness/story.ts";

/* What the simulation found only in its long search, on the default branch's history and in late runs. */

const edit = (a) => ({ "prod/main.tf": root({ a }) });

test("a cluster that fails with no thread is tried again by the next sweep, which asks on an issue", async () => {
  const story = startStory();
  const { github } = story;
  await story.ship(clusterFiles({ a: "1" }));
  story.changeByHand("a", "9");
  await story.runFlow(github.schedule(), ({ ledger }) => {
    const converged = { ...story.record().converged, inputs: "those of uncommitted edits" };
    return ledger.update("Break the glass", () => ({ write: { clusters: [{ ...story.record(), converged }] } }));
  });
  story.cloud.failNext("plan");
  await story.run(github.schedule());
  expect(github.issues().at(-1).body).toContain("Each scheduled run tries it again.");

  await story.run(github.schedule());
  await story.say(story.record().issue, "bob", "/approve");
  expect(story.inputs()).toEqual({ a: "1" });
});

test("a --replace that one stage has carried out is still shown for the other stage with that address", async () => {
  const story = startStory();
  const { github } = story;
  const stage = (name) => ({ name, terraform: { dir: name, backendConfig: { path: `/states/${name}.tfstate` } } });
  const spec = JSON.stringify({ name: "prod", stages: [stage("infra"), stage("apps")] });
  const files = { "prod/infra/main.tf": root({ a: "1" }), "prod/apps/main.tf": root({ a: "1" }) };
  await story.ship({ "prod/cluster.slipway.yaml": spec, ...files });
  const number = await story.open({ "prod/infra/note.tf": "# Changes nothing.\n" });
  await story.say(number, "alice", "/plan prod --replace terraform_data.a");
  await story.say(number, "bob", "/approve");
  await story.ship({ "prod/apps/main.tf": root({ a: "2" }) });
  const before = story.state("apps").a.id;
  expect((await story.run(github.merge(number))).result).toBe("blocked");
  const replaced = story.state("infra").a.id;

  await story.say(number, "bob", "/approve");
  expect(story.state("apps").a.id).not.toBe(before);
  expect(story.state("infra").a.id).toBe(replaced);
});

test("a fleet's late report does not park a cluster on a pull request that a force-push took away", async () => {
  const story = startStory();
  const { github } = story;
  await story.ship(clusterFiles({ a: "1" }));
  const onto = github.git.tip;
  const late = await story.fleet(github.merge(await story.open(edit("2"))));
  await story.run(github.push(edit("2"), { onto }));
  await late.report();
  await story.say(story.record().issue, "bob", "/approve");
  expect(story.inputs()).toEqual({ a: "2" });
});

test("a /plan that mends the failed plan of a blocked apply goes on with the apply", async () => {
  const story = startStory();
  const { github, cloud } = story;
  await story.ship(clusterFiles({ a: "1" }));
  const number = await story.approved(edit("2"));
  story.changeByHand("a", "9");
  await story.runFlow(github.merge(number), (context, trigger) => {
    const update = (message, decide) => {
      if (message.startsWith("Unlock")) cloud.failNext("plan");
      return context.ledger.update(message, decide);
    };
    return reconcile({ ...context, ledger: { ...context.ledger, update } }, trigger);
  });
  expect(story.planComment(number)).toMatch(/^## Plan failed/);

  story.changeByHand("a", "1");
  await story.say(number, "bob", "/plan");
  expect(story.inputs()).toEqual({ a: "2" });
});

test("a new cluster waits for a planned pull request, although a direct push lies between it and the run", async () => {
  const story = startStory(clusterFiles({ a: "1" }));
  const { github } = story;
  const unapproved = await story.open({ "prod/provisioner.tf": "# Shows in no plan.\n" });
  github.merge(unapproved);
  github.push({ "prod/other.tf": "# Its run is dropped too.\n" });
  expect((await story.run(github.merge(await story.approved(edit("2"))))).result).toBe("blocked");
  expect(story.record().threads).toContain(unapproved);
  expect(story.inputs()).toEqual({});
});

test("a force-push into the middle of a rebase merge does not bring an older approval back", async () => {
  const story = startStory();
  const { github } = story;
  await story.ship(clusterFiles({ a: "1" }));
  const number = await story.approved(edit("2"));
  await story.run(github.pushToPull(number, edit("3")));
  github.merge(number, { method: "rebase" });
  const [onto] = github.git.get(github.git.tip).parents;
  expect((await story.run(github.push({ "README.md": "# Other\n" }, { onto }))).result).toBe("blocked");
  expect(story.record().issue).toBeDefined();
  expect(story.inputs()).toEqual({ a: "1" });
});

test("an /approve binds to the older plan that a slow run had just put back on show", async () => {
  const story = startStory();
  const { github } = story;
  await story.ship(clusterFiles({ a: "1" }));
  const number = await story.open(edit("2"));
  let approval;
  await story.runFlow(github.comment(number, "carol", "/hold"), (context, trigger) => {
    const editComment = async (id, body) => {
      if (approval) return context.forge.editComment(id, body);
      await story.say(number, "alice", "/plan prod --replace terraform_data.a");
      github.advance(60);
      const edited = await context.forge.editComment(id, body);
      github.advance(60);
      approval = github.comment(number, "bob", "/approve");
      return edited;
    };
    return reconcile({ ...context, forge: { ...context.forge, editComment } }, trigger);
  });
  await story.run(github.comment(number, "carol", "/unhold"));
  expect(story.planComment(number)).toMatch(/^## Waiting for 1 approval/);
});

test('a result from before "Re-run all jobs" counts as none, and one of this attempt with another route is refused', async () => {
  const story = startStory();
  const [job, work] = [
    { artifact: "result", clusters: ["prod"] },
    { cluster: "prod", phase: "apply" },
  ];
  await story.runFlow(story.github.schedule(), async (context) => {
    await writeResult(context, { dir: "/results", digest: "old" }, job, work);
    const readIn = (attempt) =>
      readResult({ ...context, run: { ...context.run, attempt } }, { dir: "/results", digest: "new" }, job, work);
    await expect(readIn(1)).rejects.toThrow("another commit or run");
    expect(await readIn(2)).toBeUndefined();
  });
});

test.each([
  { shown: "a failed plan", fails: true, applied: "1" },
  { shown: "the approved plan", fails: false, applied: "2" },
])("$shown on show at the merge still counts after many later plans", async ({ fails, applied }) => {
  const story = startStory();
  const { github } = story;
  await story.ship(clusterFiles({ a: "1" }));
  const number = await story.approved(edit("2"));
  if (fails) story.cloud.failNext("plan");
  await story.say(number, "alice", "/plan");
  await story.say(number, "carol", "/hold");
  github.advance(60);
  await story.run(github.merge(number));
  for (const input of ["3", "4", "5", "6", "7", "1"]) {
    story.changeByHand("a", input);
    await story.say(number, "alice", "/plan");
  }
  await story.say(number, "carol", "/unhold");
  expect(story.inputs()).toEqual({ a: applied });
});

test("a sweep shows the plan of a parked cluster whose run died before it could", async () => {
  const story = startStory();
  const { github } = story;
  await story.ship(clusterFiles({ a: "1" }));
  story.changeByHand("a", "9");
  await story.runFlow(github.schedule(), async (context, trigger) => {
    const createComment = () => Promise.reject(new Error("The runner is lost."));
    await reconcile({ ...context, forge: { ...context.forge, createComment } }, trigger).catch(() => undefined);
    const clusters = [{ ...story.record(), unfinished: true }];
    await context.ledger.update("Break the glass, and fail", () => ({ write: { clusters } }));
  });
  expect(story.planComment(story.record().issue)).toBeUndefined();
  await story.run(github.schedule());
  expect(story.planComment(story.record().issue)).toContain("/approve");
});

test("a late /unlock does not break the lock that a person took after it was typed", async () => {
  const story = startStory();
  const { github } = story;
  const { number } = await story.ship(clusterFiles({ a: "1" }));
  const typed = github.comment(number, "bob", "/unlock prod");
  github.advance(60);
  await story.runFlow(github.schedule(), ({ ledger, host }) => {
    const lock = { holder: { kind: "person", name: "carol" }, token: "cli", since: host.clock.now() };
    return ledger.update("Break the glass", () => ({ write: { clusters: [{ ...story.record(), lock }] } }));
  });
  await story.run(typed);
  expect(story.record().lock).toBeDefined();
  expect(story.lastComment(number)).toContain("`carol` locked prod from a terminal after you commented");
  await story.say(number, "bob", "/unlock prod");
  expect(story.record().lock).toBeUndefined();
});
