// What docs/security.md says, where no other test shows it. A limit that is lifted must leave that page too.
import { describe, expect, test } from "vitest";
import { addon, nodes, startBeforeMerge } from "./harness/before-merge.ts";
import { editOf, startPreviewStory, templateFiles } from "./harness/previews.ts";
import { clusterFiles, policyOf, root, startStory } from "./harness/story.ts";

/** a and b are at 1 in prod before the rules arrive. */
async function startWithRules(...rules) {
  const story = startStory(templateFiles({ a: "1" }));
  await story.ship(clusterFiles({ a: "1", b: "1" }));
  await story.ship(policyOf(...rules));
  return story;
}

const BOTH_TO_2 = { "prod/main.tf": root({ a: "2", b: "2" }) };

describe("secured", () => {
  test("neither a check nor `setup` runs for a fork before /ok-to-test, whatever else a writer asks for", async () => {
    const story = startPreviewStory(policyOf({ checks: ["lint"], apply: "before-merge", emergency: ["bob"] }));
    const number = await story.open(clusterFiles({ a: "1" }, { spec: { setup: "log in" } }), { by: "eve", fork: true });
    for (const command of ["/plan prod --stage infra", "/plan", "/preview", "/apply", "/approve prod --emergency now"])
      await story.say(number, "bob", command);
    expect([story.commands, story.cloud.calls]).toEqual([[], []]);
    await story.say(number, "bob", `/ok-to-test ${story.github.head(number)}`);
    expect(story.commands).toEqual(["log in", "lint"]);
  });

  test("an /apply that has waited applies neither a later push nor a later commit of the default branch", async () => {
    const story = await startBeforeMerge();
    const { github } = story;
    const { number: issue } = github.openIssue();
    await story.say(issue, "carol", "/freeze prod a release");
    const number = await story.reserved(nodes("2"));
    await story.run(github.pushToPull(number, { "notes.md": "" }));
    await story.run(github.push(addon("pushed")));
    await story.say(issue, "carol", "/unfreeze");
    expect(story.inputs()).toEqual({ nodes: "2" });

    await story.run(github.pushToPull(number, nodes("3")));
    await story.say(number, "bob", "/approve");
    await story.run(github.schedule());
    expect(story.inputs()).toEqual({ nodes: "2" });
  });

  test.each([
    ["is still shown is", [], true],
    ["has left the comment is not", ["/plan"], false],
  ])("before the merge, a replacement that %s carried out", async (_, commands, isReplaced) => {
    const story = await startBeforeMerge();
    const before = story.state().nodes.id;
    const number = await story.open(addon("dns"));
    await story.say(number, "alice", "/plan prod --replace terraform_data.nodes");
    await story.say(number, "bob", "/approve");
    for (const command of [...commands, "/apply"]) await story.say(number, "alice", command);
    expect([story.inputs(), story.state().nodes.id !== before]).toEqual([{ nodes: "1", dns: "on" }, isReplaced]);
  });

  test("a cluster that the input `clusters` leaves out of the gate is not applied without an approval", async () => {
    const story = await startWithRules();
    const opened = story.github.openPull(BOTH_TO_2);
    await story.run(opened, { only: ["dev"] });
    expect(story.gate(opened.number)).toBe("success");
    expect((await story.run(story.github.merge(opened.number))).result).toBe("blocked");
    expect(story.inputs()).toEqual({ a: "1", b: "1" });
  });
});

describe("a writer who is no approver", () => {
  const RULE = { clusters: "prod", approvers: ["bob"], emergency: ["bob"] };

  test.each(["/approve", "/approve prod --emergency now", "/freeze prod now", "/unfreeze", "/unhold"])(
    "is refused %s",
    async (command) => {
      const story = await startWithRules(RULE);
      const number = await story.open(BOTH_TO_2);
      await story.say(number, "bob", "/hold\n/freeze prod a release");
      const { id } = await story.say(number, "dave", command);
      expect(story.github.reactions(id)).toEqual(["confused"]);
    },
  );

  test.each([
    ["has a conflict", (story) => story.github.push(clusterFiles({ a: "3", b: "1" })) && { "notes.md": "" }],
    ["has taken its edits back", () => ({ "prod/main.tf": root({ a: "1", b: "1" }) })],
    ["has a preview that they may approve", () => ({ "notes.md": "" }), "/preview"],
  ])("cannot lift another's hold on a pull request that %s", async (_, changesFor, command?) => {
    const story = await startWithRules(RULE);
    const number = await story.open(BOTH_TO_2);
    await story.say(number, "carol", "/hold");
    await story.run(story.github.pushToPull(number, changesFor(story)));
    if (command) await story.say(number, "dave", command);
    await story.say(number, "dave", "/unhold");
    expect(story.github.labels(number)).toContain("do-not-merge/hold");
    await story.say(number, "bob", "/unhold");
    expect(story.github.labels(number)).not.toContain("do-not-merge/hold");
  });

  test("can give /lgtm, narrow an approved plan to a part, and start its apply", async () => {
    const story = await startWithRules({ ...RULE, requireLgtm: true, apply: "before-merge" });
    const number = await story.approved(BOTH_TO_2);
    for (const command of ["/lgtm", "/plan prod --target terraform_data.a", "/apply"])
      await story.say(number, "dave", command);
    expect(story.inputs()).toEqual({ a: "2", b: "1" });
  });

  test("can add a replacement to a pull request that needs no review", async () => {
    const story = await startWithRules({ ...RULE, approvals: 0 });
    const before = story.state().a.id;
    const number = await story.open(addon("dns"));
    await story.say(number, "dave", "/plan prod --replace terraform_data.a");
    await story.run(story.github.merge(number));
    expect(story.state().a.id).not.toBe(before);
  });

  test("can push to a pull request that an `authors` rule lets through", async () => {
    const story = await startWithRules(RULE, { authors: ["renovate[bot]"], plan: "no-destroy", approvals: 0 });
    const number = await story.open(addon("dns"), { by: "renovate[bot]" });
    await story.run(story.github.pushToPull(number, BOTH_TO_2, { by: "dave" }));
    await story.run(story.github.merge(number));
    expect(story.inputs()).toEqual({ a: "2", b: "2", dns: "on" });
  });

  test("can approve the preview of a template that no rule names, and tear down anybody's", async () => {
    const story = await startWithRules(RULE, { clusters: "try", approvers: ["bob"] });
    const number = await story.open(templateFiles({ a: "1" }, { name: "own" }));
    await story.say(number, "alice", "/preview own");
    await story.say(number, "dave", "/approve");
    expect(story.inputs(`own-pr-${number}`)).toEqual({ a: "1" });
    await story.say(number, "carol", "/preview cancel");
    expect(story.inputs(`own-pr-${number}`)).toEqual({});
  });
});

describe("not secured", () => {
  test("a pull request that takes a window out of the policy does not wait for it", async () => {
    const story = await startWithRules({ windows: [{ days: ["sat"] }] });
    expect((await story.ship(addon("dns"))).result).toBe("postponed");
    await story.ship({ ...BOTH_TO_2, ...policyOf() });
    expect(story.inputs()).toEqual({ a: "2", b: "2", dns: "on" });
  });

  test("what was pushed directly to a template is approved only through a preview's plan", async () => {
    const story = startPreviewStory();
    await story.run(story.github.push(editOf({ a: "pushed" })));
    const number = await story.previewed({ "notes.md": "" });
    expect([story.running(number), story.github.issues()]).toEqual([{ a: "pushed" }, []]);
  });

  test("a pull request that becomes a draft after /apply is still applied", async () => {
    const story = await startBeforeMerge();
    const { number: issue } = story.github.openIssue();
    await story.say(issue, "carol", "/freeze prod a release");
    story.github.setDraft(await story.reserved(nodes("2")));
    await story.say(issue, "carol", "/unfreeze");
    expect(story.inputs()).toEqual({ nodes: "2" });
  });
});
