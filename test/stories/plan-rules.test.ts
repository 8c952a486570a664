import { expect, test } from "vitest";
import { reconcile } from "../../src/flows/reconcile.ts";
import { output } from "./harness/outputs.ts";
import { bump, HOUR, startPromotion } from "./harness/promotion.ts";
import { clusterFiles, policyOf, root, startStory } from "./harness/story.ts";

const BOT = { by: "renovate[bot]" };
const EMPTY = { authors: ["renovate[bot]"], plan: "empty", approvals: 0 };
const NO_DESTROY = { ...EMPTY, plan: "no-destroy" };
const NOTE = { "prod/note.tf": "# A new version.\n" };
const OUTSIDE = { body: 'input = file("x")' };

async function start(rule: object, files = clusterFiles({ a: "1" })) {
  const story = startStory(policyOf(rule));
  story.cloud.outside.set("x", "1");
  await story.ship(files);
  return story;
}

test.each([
  ["empty", "changes nothing", NOTE, "success"],
  ["empty", "updates", clusterFiles({ a: "2" }), "pending"],
  ["no-destroy", "changes nothing", NOTE, "success"],
  ["no-destroy", "updates and creates", clusterFiles({ a: "2", b: "1" }), "success"],
  ["no-destroy", "deletes", clusterFiles({}), "pending"],
  ["no-destroy", "replaces", clusterFiles({ a: { body: 'triggers_replace = "2"' } }), "pending"],
  ["no-destroy", "changes an output", clusterFiles({ a: "1" }, { more: output("o", '"1"') }), "pending"],
  ["no-destroy", "abandons the cluster", clusterFiles({ a: "1" }, { spec: { state: "abandoned" } }), "pending"],
  ["no-destroy", "adds to `ignore`", clusterFiles({ a: "1" }, { spec: { ignore: ["*.sh"] } }), "pending"],
  ["no-destroy", "edits the policy", policyOf({ approvals: 0 }), "pending"],
])("under `plan: %s`, the gate of a change that %s", async (plan, _, files, gate) => {
  const story = await start({ ...EMPTY, plan });
  const number = await story.open(files, BOT);
  expect(story.gate(number)).toBe(gate);
  const before = story.record().converged;
  await story.run(story.github.merge(number));
  expect(story.record().converged.commit !== before.commit).toBe(gate === "success");
});

test("an empty plan that is partial does not match", async () => {
  const story = await start(EMPTY);
  const number = await story.open(clusterFiles({ a: "1", b: "1" }), BOT);
  await story.say(number, "alice", "/plan prod --target terraform_data.a");
  expect(story.gate(number)).toBe("pending");
});

test("a pull request that was never planned is planned after its merge, and then matched", async () => {
  const story = await start(NO_DESTROY);
  await story.run(story.github.merge(story.github.openPull(clusterFiles({ a: "2" }), BOT).number));
  expect(story.inputs()).toEqual({ a: "2" });
});

test("a run stops at the second such pull request, and the /plan that it asks for resumes the cluster", async () => {
  const story = await start(NO_DESTROY);
  const { github } = story;
  const [first, second] = [clusterFiles({ a: "2" }), NOTE].map((files) => github.openPull(files, BOT).number);
  await story.runFlow(github.merge(first), (context, trigger) => {
    const update = (message, decide) => {
      if (message === "Resume prod") github.merge(second);
      return context.ledger.update(message, decide);
    };
    return reconcile({ ...context, ledger: { ...context.ledger, update } }, trigger);
  });
  expect(story.lastComment(second)).toContain("Comment `/plan`");
  await story.say(second, "alice", "/plan");
  expect(story.inputs()).toEqual({ a: "2" });
});

test.each([
  ["a change", clusterFiles({ a: OUTSIDE })],
  ["only an output, which coverage does not look at", clusterFiles({ a: "1" }, { more: output("o", 'file("x")') })],
])("an apply whose fresh plan has %s stops, and asks", async (_, files) => {
  const story = await start(EMPTY, files);
  const number = await story.open(NOTE, BOT);
  story.cloud.outside.set("x", "2");
  const applies = story.cloud.applies.length;
  expect((await story.run(story.github.merge(number))).result).toBe("blocked");
  expect(story.lastComment(number)).toContain("no longer matches `plan: empty`");
  await story.say(number, "alice", "/retry");
  expect(story.cloud.applies).toHaveLength(applies);
  expect((await story.say(number, "bob", "/approve")).result).toBe("applied");
});

test("an older plan that matched approves nothing once a newer one does not", async () => {
  const story = await start(NO_DESTROY, clusterFiles({ a: "1", b: { body: 'triggers_replace = file("x")' } }));
  const number = await story.open({ "prod/more.tf": root({ c: "1" }) }, BOT);
  story.cloud.outside.set("x", "2");
  await story.say(number, "alice", "/plan");
  const calls = story.cloud.calls.length;
  await story.run(story.github.merge(number));
  expect(story.cloud.calls.slice(calls).filter(({ phase }) => phase === "apply")).toEqual([]);
});

test("a pull request that a person has approved does not depend on the rule", async () => {
  const story = await start(EMPTY);
  const number = await story.approved(NOTE, BOT);
  story.github.merge(await story.approved(clusterFiles({})));
  expect((await story.run(story.github.merge(number))).result).toBe("applied");
});

test.each([
  ["goes ahead with what a person approved", "1", "applied"],
  ["stops at an output that nobody was shown", "2", "blocked"],
])("an apply of a match and a reviewed pull request %s", async (_, outside, result) => {
  const story = await start(EMPTY, clusterFiles({ a: "1" }, { more: output("o", 'file("x")') }));
  const matching = await story.open(NOTE, BOT);
  const reviewed = await story.approved({ "prod/more.tf": root({ b: "1" }, output("p", '"1"')) });
  story.cloud.outside.set("x", outside);
  story.github.merge(matching);
  expect((await story.run(story.github.merge(reviewed))).result).toBe(result);
});

test("a difference that a reviewed pull request may have caused is not put to one that matches", async () => {
  const story = await start(NO_DESTROY);
  const reviewed = await story.approved({ "prod/more.tf": root({ b: OUTSIDE }) });
  const matching = await story.open(NOTE, BOT);
  story.cloud.outside.set("x", "2");
  story.github.merge(reviewed);
  expect((await story.run(story.github.merge(matching))).result).toBe("blocked");
  expect(story.inputs()).toEqual({ a: "1" });
});

test("nor is the rest of a partial apply", async () => {
  const story = await start(NO_DESTROY);
  const number = await story.open(clusterFiles({ a: "2", b: "1" }));
  await story.say(number, "alice", "/plan prod --target terraform_data.a");
  await story.say(number, "bob", "/approve");
  await story.run(story.github.merge(number));
  await story.run(story.github.merge(await story.open(NOTE, BOT)));
  expect(story.inputs()).toEqual({ a: "2" });
});

test("a rule may lift a soak, and the soak is back when the fresh plan no longer matches", async () => {
  const story = await startPromotion([
    { approvals: 0 },
    { clusters: "prod", soak: "24h" },
    { plan: "empty", soak: "0s" },
  ]);
  const notes = (text) => ({ "staging/note.tf": text, "prod/note.tf": text });
  expect((await story.ship(notes("# 1\n"))).result).toBe("no-changes");

  const number = await story.open(notes("# 2\n"));
  story.changeByHand("version", "9");
  await story.run(story.github.merge(number));
  await story.after(HOUR);
  expect([story.versions(), story.record().waiting.waits[0].kind]).toEqual([["1", "9"], "soak"]);
  expect((await story.ship(bump("2"))).result).toBe("postponed");
});

test.each(["checks", "environment", "planEnvironment", "driftEvery"])("such a rule cannot set %s", async (key) => {
  const story = startStory();
  const number = story.github.openPull(policyOf({ plan: "empty", [key]: "1h" }));
  await story.run(number);
  expect(story.planComment(number.number)).toMatch(new RegExp(`A rule with .?"plan".? cannot set .?"${key}"`));
});
