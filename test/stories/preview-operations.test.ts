import { expect, test } from "vitest";
import { readStatus } from "../../src/flows/read-status.ts";
import { statusText } from "../../src/report/status.ts";
import { dashboardStates, readDashboard, tableRows } from "../support/dashboard.ts";
import { editOf, startPreviewStory, TEMPLATE, templateFiles } from "./harness/previews.ts";
import { clusterFiles, POLICY, policyOf, startStory } from "./harness/story.ts";

test("the dashboard and /status show a preview until it is gone, and /retry there resumes its teardown", async () => {
  const story = startPreviewStory({ [POLICY]: "dashboard: true\n" });
  const number = await story.previewed();
  const { rows, number: dashboard } = readDashboard(story.github);
  expect(rows).toMatchObject({
    "try-pr-1": { state: "Preview", waits: expect.stringMatching(/of try for #1, until 2030/) },
  });
  await story.say(number, "alice", "/status try-pr-1");
  expect(tableRows(story.lastComment(number))).toEqual(rows);

  story.cloud.failNext("apply");
  await story.close(number);
  expect(dashboardStates(story.github)).toEqual({ "try-pr-1": "Failed" });
  expect(readDashboard(story.github).body).toContain("`/retry try-pr-1`");
  await story.say(dashboard, "alice", "/retry try-pr-1");
  expect([story.traces(number), dashboardStates(story.github)]).toEqual([[], {}]);
});

test.each([
  ["on the default branch", templateFiles({ a: "1" })],
  ["in the pull request alone", {}],
])("the /unfreeze that a preview's outcome names frees it, with its template %s", async (_, files) => {
  const story = startStory({ ...clusterFiles({}), ...files });
  const number = await story.open(templateFiles({ a: "2" }));
  await story.say(number, "alice", "/preview\n/freeze holidays");
  await story.say(number, "bob", "/approve");
  expect(story.lastComment(number)).toContain("`/unfreeze try-pr-1`");
  await story.say(number, "bob", "/unfreeze try-pr-1");
  expect(story.inputs("try-pr-1")).toEqual({ a: "2" });
  await story.say(number, "bob", "/freeze try-pr-1 debugging");
  expect(story.github.botComments(number).join()).toContain("Frozen: try**");
});

test("the input `clusters` goes by a preview's own name", async () => {
  const story = startPreviewStory();
  const number = await story.previewed();
  story.github.close(number);
  const sweep = async (only) => (await story.run(story.github.schedule(), { only })).summary.join();
  expect(await sweep(["try"])).toMatch(/matches no cluster.*try-pr-/);
  expect(story.running(number)).toEqual({ a: "2" });
  expect(await sweep(["try-pr-*"])).not.toContain("matches no cluster");
  expect(story.traces(number)).toEqual([]);
});

test("a template with `assets` keeps each preview's in a folder of its own", async () => {
  const story = startPreviewStory(templateFiles({ a: "1" }, { spec: { assets: true } }));
  await story.previewed();
  expect(Object.keys(story.github.files()).join()).toMatch(/try\/assets\/try-pr-1_[^/]*\/outputs.json/);
});

test("one pull request tries its change in a preview, and applies it to a cluster before the merge", async () => {
  const story = startPreviewStory();
  await story.ship(clusterFiles({ a: "1" }));
  story.github.push(policyOf({ apply: "before-merge" }));
  const number = await story.previewed({ ...editOf({ a: "2" }), ...clusterFiles({ a: "2" }) });
  expect([story.running(number), story.inputs(), story.gate(number)]).toEqual([{ a: "2" }, { a: "1" }, "pending"]);
  await story.say(number, "alice", "/apply");
  expect([story.inputs(), story.gate(number)]).toEqual([{ a: "2" }, "success"]);
  await story.run(story.github.merge(number));
  expect([story.inputs(), story.traces(number), story.cloud.applies.length]).toEqual([{ a: "2" }, [], 4]);
});

test("a preview that was planned and never approved has no bearing after the merge", async () => {
  const story = startPreviewStory();
  await story.ship(clusterFiles({ a: "1" }));
  const number = await story.asked({ ...editOf({ a: "2" }), ...clusterFiles({ a: "2" }) });
  await story.run(story.github.merge(number));
  await story.say(number, "bob", "/approve");
  expect([story.inputs(), story.traces(number)]).toEqual([{ a: "2" }, []]);
  expect(story.github.botComments(number).join()).not.toContain("carried out");
});

test("/unlock does not end a preview, and /approve does not create one on a draft", async () => {
  const story = startPreviewStory();
  const [first, second] = [await story.previewed(), await story.asked()];
  await story.say(first, "alice", "/unlock try-pr-1");
  story.github.setDraft(second);
  await story.say(second, "bob", "/approve try-pr-2");
  expect(story.lastComment(second)).toContain("draft");
  expect([story.running(first), story.traces(second)]).toEqual([{ a: "2" }, []]);
  await story.close(first);
  expect(story.traces(first)).toEqual([]);
});

test("a live cluster whose spec a direct push turns into a template is left as it is, and the schedule says so", async () => {
  const story = startStory();
  await story.ship(clusterFiles({ a: "1" }));
  await story.run(story.github.push(clusterFiles({ a: "2" }, { spec: { preview: { ttl: "1h" } } })));
  const { code, findings } = await story.run(story.github.schedule());
  expect([code, story.inputs()]).toEqual([1, { a: "1" }]);
  expect(findings).toMatchObject([{ what: expect.stringContaining("prod") }]);
});

test("a template that loses `preview` is a new cluster, beside the previews that it has", async () => {
  const story = startPreviewStory();
  const number = await story.previewed();
  const stages = [{ name: "infra", terraform: { backendConfig: { path: "/states/try.tfstate" } } }];
  await story.ship({ [TEMPLATE]: JSON.stringify({ name: "try", stages }) });
  expect([story.inputs("try"), story.running(number)]).toEqual([{ a: "1" }, { a: "2" }]);
  await story.close(number);
  expect([story.inputs("try"), story.traces(number)]).toEqual([{ a: "1" }, []]);
});

test("`slipway status` says whose a preview is, and until when it runs", async () => {
  const story = startPreviewStory();
  await story.previewed();
  const { clusters } = await story.runFlow(story.github.schedule(), async ({ repo, ledger }) =>
    readStatus(await repo.tree(story.github.tip()), await ledger.read(), { now: story.github.now(), isTip: false }),
  );
  expect(clusters).toMatchObject([{ name: "try-pr-1", state: "applied", preview: { template: "try", pull: 1 } }]);
  expect(statusText(clusters)).toMatch(/try-pr-1 +applied .*A preview of try for #1, until 2030-01-01 08:/);
});

test("with no branch to keep its code, a preview is not applied", async () => {
  const story = startPreviewStory();
  const number = await story.asked();
  story.github.advance(60);
  const refusing = ({ repo }) => ({
    repo: { ...repo, commit: async () => ({ kind: "protected", reason: "A ruleset" }) },
  });
  const { summary } = await story.run(story.github.comment(number, "bob", "/approve"), refusing);
  expect([story.running(number), summary.join()]).toEqual([{}, expect.stringContaining("A ruleset")]);
  expect(story.lastComment(number)).toMatch(/A ruleset[^]*push a fix, or fix the cause and comment `\/plan`/);
  await story.say(number, "alice", "/plan");
  expect(story.planComment(number)).toContain("`/retry try-pr-1` resumes it");
  await story.say(number, "alice", "/retry try-pr-1");
  expect(story.running(number)).toEqual({ a: "2" });
});
