import { expect, test } from "vitest";
import { output } from "./harness/outputs.ts";
import { editOf, startPreviewStory, templateFiles } from "./harness/previews.ts";
import { clusterFiles, POLICY, policyOf, startStory } from "./harness/story.ts";

test("/preview plans a cluster, /approve creates it at once, and later pushes go the same way", async () => {
  const story = startPreviewStory();
  const outputs = output("url", '"https://try.example.com"') + output("token", '"hunter2-hunter2"', true);
  const number = await story.asked(editOf({ a: "2" }, outputs));
  expect(story.planComment(number)).toMatch(/try-pr-1[^]*`\/approve try-pr-1`/);
  expect(story.traces(number)).toEqual([]);

  expect((await story.say(number, "bob", "/approve")).result).toBe("applied");
  expect(story.running(number)).toEqual({ a: "2" });
  expect(story.lastComment(number)).toMatch(
    /## Applied try-pr-1[^]*infra\.token.*sensitive[^]*https:\/\/try\.example\.com/,
  );
  expect(story.github.botComments(number).join()).not.toContain("hunter2");
  expect(story.planComment(number)).toContain("runs until");
  expect(Object.keys(story.github.files()).filter((path) => path.includes("assets"))).toEqual([]);

  await story.run(story.github.pushToPull(number, editOf({ a: "3" }, outputs)));
  await story.say(number, "alice", "/retry");
  await story.sweep();
  expect(story.running(number)).toEqual({ a: "2" });
  await story.say(number, "bob", "/approve");
  expect(story.running(number)).toEqual({ a: "3" });
  expect([story.gate(number), story.cloud.applies.length]).toEqual(["success", 2]);
});

test("a review opens the gate and creates nothing, and the gate does not wait for the preview", async () => {
  const story = startPreviewStory();
  const number = await story.asked();
  story.github.advance(60);
  await story.run(story.github.review(number, "bob"));
  await story.sweep();
  expect([story.gate(number), story.traces(number)]).toEqual(["success", []]);
});

test("a pull request that does not edit the template can have a preview too", async () => {
  const story = startPreviewStory();
  const number = await story.previewed({ "README.md": "# New\n" });
  expect([story.running(number), story.gate(number)]).toEqual([{ a: "1" }, "success"]);
});

test("a preview answers to its template's rules, and always needs a person", async () => {
  const rules = [{ approvals: 0 }, { clusters: "try", approvers: ["carol", "dave"], requireLgtm: true }];
  const story = startPreviewStory(policyOf(...rules, { clusters: "try-pr-*", approvers: ["bob"] }));
  const number = await story.asked();
  await story.say(number, "bob", "/approve try-pr-1");
  expect(story.lastComment(number)).toContain("You are not an approver");
  await story.say(number, "carol", "/approve try-pr-1");
  expect(story.running(number)).toEqual({});
  await story.say(number, "bob", "/lgtm");
  expect(story.running(number)).toEqual({ a: "2" });
});

test("the last of two approvals creates it, whatever `apply` says", async () => {
  const story = startPreviewStory(policyOf({ approvals: 2, apply: "manual" }));
  const number = await story.asked();
  await story.say(number, "bob", "/approve");
  expect(story.traces(number)).toEqual([]);
  await story.say(number, "carol", "/approve");
  expect(story.running(number)).toEqual({ a: "2" });
});

test("it runs the commits that were planned, not a push that came before the approval", async () => {
  const story = startPreviewStory();
  const number = await story.asked();
  story.github.push({ "try/extra.tf": 'resource "terraform_data" "b" {\n  input = "9"\n}\n' });
  story.github.pushToPull(number, editOf({ a: "7" }));
  await story.say(number, "bob", "/approve");
  expect(story.running(number)).toEqual({ a: "2" });
});

test("a failed apply is tried again with /retry", async () => {
  const story = startPreviewStory();
  const number = await story.asked();
  story.cloud.failNext("apply");
  expect((await story.say(number, "bob", "/approve")).result).toBe("failed");
  expect(story.lastComment(number)).toMatch(/push a fix.*`\/retry`/);
  await story.say(number, "alice", "/retry");
  expect(story.running(number)).toEqual({ a: "2" });
});

test("what is not covered is planned again, and waits for another approval", async () => {
  const story = startPreviewStory();
  story.cloud.outside.set("size", "1");
  const number = await story.asked({ "try/main.tf": 'resource "terraform_data" "a" {\n  input = file("size")\n}\n' });
  story.cloud.outside.set("size", "2");
  await story.say(number, "bob", "/approve");
  expect(story.running(number)).toEqual({});
  await story.say(number, "bob", "/approve");
  expect(story.running(number)).toEqual({ a: "2" });
});

test.each([
  ["a hold", "/hold", "/unhold"],
  ["a freeze of its template", "/freeze try holidays", "/unfreeze try"],
])("%s keeps it from being created", async (_, stop, resume) => {
  const story = startPreviewStory();
  const number = await story.asked();
  await story.say(number, "carol", stop);
  await story.say(number, "bob", "/approve");
  expect(story.running(number)).toEqual({});
  await story.say(number, "carol", resume);
  expect(story.running(number)).toEqual({ a: "2" });
});

test("it waits for its window, also for longer than its ttl", async () => {
  const story = startPreviewStory();
  const opens = new Date(story.github.now() + 10 * 3_600_000).toISOString().slice(11, 13);
  story.github.push(policyOf({ clusters: "try", windows: [{ from: `${opens}:00`, to: `${opens}:59` }] }));
  const number = await story.asked();
  expect((await story.say(number, "bob", "/approve")).result).toBe("postponed");
  story.github.advance(10 * 3600);
  await story.sweep();
  expect(story.running(number)).toEqual({ a: "2" });
});

test("it reads another cluster's outputs as they are, waits for that cluster, and is torn down after they change", async () => {
  const network = (value) => clusterFiles({ vpc: value }, { name: "net", more: output("vpc", JSON.stringify(value)) });
  const reader = { "try/main.tf": 'resource "terraform_data" "a" {\n  input = var.vpc\n}\n' };
  const terraform = { varsFrom: { vpc: "net/infra.vpc" } };
  const story = startPreviewStory();
  await story.ship(network("v1"));
  story.github.push({ ...templateFiles({}, { terraform }), ...reader });
  const number = await story.asked(network("v2"));
  const other = await story.open({ "net/other.tf": "# more\n" });
  await story.run(story.github.merge(other));
  await story.say(number, "bob", `/approve try-pr-${number}`);
  expect(story.running(number)).toEqual({});
  await story.say(other, "bob", "/approve");
  expect([story.running(number), story.inputs("net")]).toEqual([{ a: "v1" }, { vpc: "v1" }]);

  await story.ship(network("v3"));
  await story.close(number);
  expect(story.traces(number)).toEqual([]);
});

test("/preview is refused on a fork's draft with a conflict, with every reason", async () => {
  const story = startPreviewStory();
  const { number } = story.github.openPull(editOf({ a: "2" }), { fork: true });
  story.github.setDraft(number);
  story.github.push(editOf({ a: "3" }));
  await story.say(number, "bob", "/preview");
  const reply = story.github.botComments(number).find((body) => body.includes("was not carried out"));
  for (const reason of [/fork/, /draft/, /conflict/i]) expect(reply).toMatch(reason);
  expect(story.cloud.calls).toEqual([]);
});

test.each([
  [{}, "/preview", "no template"],
  [templateFiles({}), "/preview prod", "Use `try`"],
  [{ ...templateFiles({}), ...templateFiles({}, { name: "big" }) }, "/preview", "`/preview big` or `/preview try`"],
  [templateFiles({}), "/preview try big", "It takes one template"],
  [templateFiles({}), "/preview cancel", "no preview"],
])("the wrong name is refused: %#", async (files, command, reason) => {
  const story = startStory(files);
  const number = await story.open({ "README.md": "# New\n" });
  await story.say(number, "alice", command);
  expect(story.lastComment(number)).toContain(reason);
});

test("/preview is refused after the merge, and /review is no slip for it", async () => {
  const story = startPreviewStory();
  const { number } = await story.ship(editOf({ a: "2" }));
  await story.say(number, "alice", "/preview");
  await story.say(number, "alice", "/review");
  expect(story.lastComment(number)).toContain("Only an open pull request");
});

test("maxPreviews bounds how many exist, also when both were planned in time", async () => {
  const story = startPreviewStory({ [POLICY]: "maxPreviews: 1\n" });
  const [first, second] = [await story.asked(), await story.asked()];
  story.github.advance(60);
  await Promise.all([first, second].map((number) => story.run(story.github.comment(number, "bob", "/approve"))));
  expect([story.running(first), story.traces(second)]).toEqual([{ a: "2" }, []]);
  expect(story.github.botComments(second).join()).toMatch(/maxPreviews.*try-pr-1/);
  const third = await story.asked();
  expect(story.lastComment(third)).toContain("maxPreviews");

  await story.close(first);
  await story.say(second, "bob", "/approve");
  expect(story.running(second)).toEqual({ a: "2" });
});

test("a preview whose state is not empty is refused, and nothing touches that state", async () => {
  const story = startPreviewStory();
  await story.ship(clusterFiles({ a: "1" }));
  const terraform = { backendConfig: { path: "/states/prod.tfstate" } };
  const number = await story.asked(templateFiles({ a: "2" }, { terraform }));
  expect(story.planComment(number)).toContain("is not empty, although");
  expect(story.planComment(number)).toContain("has the same state as stage infra in prod/cluster.slipway.yaml");
  await story.say(number, "bob", "/approve");
  await story.close(number);
  expect([story.inputs(), story.traces(number)]).toEqual([{ a: "1" }, []]);
});

test("a preview whose state would be that of a cluster which is not applied yet is refused", async () => {
  const backendConfig = { path: "/states/try-pr-1.tfstate" };
  const story = startPreviewStory(
    clusterFiles({}, { terraform: { dir: "../try", workspace: "try-pr-1", backendConfig } }),
  );
  const number = await story.asked({ "README.md": "# New\n" });
  await story.say(number, "bob", "/approve");
  expect(story.lastComment(number)).toContain("has the same state as");
  expect(story.traces(number)).toEqual([]);
});

test("a state that fills between the plan and the apply is left alone", async () => {
  const story = startPreviewStory();
  const number = await story.asked();
  story.changeByHand("theirs", "9", "try-pr-1");
  await story.say(number, "bob", "/approve");
  await story.close(number);
  expect(story.traces(number)).toEqual(["theirs"]);
});

test("an emergency is not for previews", async () => {
  const story = startPreviewStory(policyOf({ emergency: ["alice"] }));
  const number = await story.asked();
  await story.say(number, "alice", "/approve try-pr-1 --emergency in a hurry");
  expect(story.lastComment(number)).toContain("no emergency");
  expect(story.traces(number)).toEqual([]);
});
