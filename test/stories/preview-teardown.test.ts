import { expect, test } from "vitest";
import { editOf, startPreviewStory, TEMPLATE, templateFiles } from "./harness/previews.ts";
import { policyOf, root } from "./harness/story.ts";

const HOUR = 3600;
const openIssues = (story) => story.github.issues().filter(({ open }) => open);

test.each([
  ["was cancelled", (story, number) => story.say(number, "carol", "/preview cancel")],
  ["was closed", (story, number) => story.close(number)],
  ["was closed", (story, number) => (story.github.close(number), story.sweep())],
  ["was merged", (story, number) => story.run(story.github.merge(number))],
  ["was closed", (story, number) => story.run(story.github.retarget(number, "other")).then(story.sweep)],
  ["ttl", (story) => (story.github.advance(8 * HOUR), story.sweep())],
])("it is torn down with no approval, and says why: %s (%#)", async (why, end) => {
  const story = startPreviewStory(policyOf({ protect: ["*"], approvalMaxAge: "1h" }));
  const [number, other] = [await story.previewed(), await story.asked(editOf({ a: "3" }))];
  expect(story.traces(number)).toEqual(["a", "record", "slipway/previews/try-pr-1"]);
  expect((await end(story, number)).code).toBe(0);
  expect([story.traces(number), story.traces(other), openIssues(story)]).toEqual([[], [], []]);
  expect(story.lastComment(number)).toMatch(new RegExp(`^## Torn down: try-pr-1[^]*${why}`));
});

test("two previews stand side by side, and each apply renews the ttl of its own", async () => {
  const story = startPreviewStory();
  const [first, second] = [await story.previewed(), await story.previewed(editOf({ a: "3" }))];
  story.github.advance(7 * HOUR);
  await story.sweep();
  expect([story.running(first), story.running(second)]).toEqual([{ a: "2" }, { a: "3" }]);
  await story.run(story.github.pushToPull(first, editOf({ a: "4" })));
  await story.say(first, "bob", "/approve");
  story.github.advance(2 * HOUR);
  await story.sweep();
  expect([story.running(first), story.traces(second)]).toEqual([{ a: "4" }, []]);
});

test("the teardown runs the code that was approved, also once the template is gone", async () => {
  const story = startPreviewStory();
  const number = await story.previewed(templateFiles({ a: "2" }, { spec: { setup: "./approved.sh" } }));
  expect(story.github.keptBy("slipway/previews/try-pr-1")).toEqual([story.github.tip(), story.github.head(number)]);
  story.github.pushToPull(number, templateFiles({ a: "2" }, { spec: { setup: "./unapproved.sh" } }));
  story.github.push({ [TEMPLATE]: null, "try/main.tf": null });
  story.commands.length = 0;
  await story.close(number);
  expect([story.traces(number), [...new Set(story.commands)]]).toEqual([[], ["./approved.sh"]]);
});

test("after a teardown no old approval brings it back, and a new /preview starts afresh", async () => {
  const story = startPreviewStory();
  const number = await story.previewed();
  await story.close(number);
  await story.run(story.github.reopen(number));
  await story.say(number, "bob", "/approve");
  expect(story.traces(number)).toEqual([]);
  expect(story.planComment(number)).not.toContain("try-pr-1");
  await story.say(number, "alice", "/preview");
  expect(story.traces(number)).toEqual([]);
  await story.say(number, "bob", "/approve");
  expect(story.running(number)).toEqual({ a: "2" });
});

test("what a failed apply created is torn down, and a preview that was never applied needs no engine", async () => {
  const story = startPreviewStory();
  const [failed, held] = [await story.asked(editOf({ a: "2", b: "2" })), await story.asked()];
  story.cloud.failNext("apply", { address: "terraform_data.b" });
  await story.say(failed, "bob", "/approve");
  await story.say(held, "bob", "/hold\n/approve");
  expect([story.running(failed), story.traces(held)]).toEqual([{ a: "2" }, ["record"]]);
  story.cloud.calls.length = 0;
  await story.close(held);
  expect([story.traces(held), story.cloud.calls]).toEqual([[], []]);
  await story.close(failed);
  expect(story.traces(failed)).toEqual([]);
});

test("a hold on the pull request does not stop the teardown, and a freeze postpones it", async () => {
  const story = startPreviewStory();
  const number = await story.previewed();
  await story.say(number, "carol", "/hold\n/freeze try --for 1h holidays");
  expect((await story.close(number)).result).toBe("postponed");
  expect(story.running(number)).toEqual({ a: "2" });
  story.github.advance(HOUR);
  await story.sweep();
  expect(story.traces(number)).toEqual([]);
});

test("a teardown that fails opens a cluster issue, which stays open until /retry has finished it", async () => {
  const story = startPreviewStory();
  const number = await story.previewed();
  story.cloud.failNext("apply");
  expect((await story.close(number)).code).toBe(1);
  const [issue] = openIssues(story);
  expect(issue.title).toBe("Cluster try-pr-1 could not be torn down");
  story.github.close(issue.number);
  await story.sweep();
  expect(openIssues(story)).toEqual([issue]);

  await story.run(story.github.reopen(number));
  await story.say(number, "alice", "/preview");
  expect(story.lastComment(number)).toContain("still being torn down");
  await story.say(issue.number, "alice", "/retry");
  expect([story.traces(number), openIssues(story)]).toEqual([[], []]);
});

test("a teardown that finds more deletes nothing until that is approved on its issue", async () => {
  const story = startPreviewStory(policyOf({ clusters: "try", approvers: ["bob"] }));
  const number = await story.previewed();
  story.changeByHand("theirs", "9", "try-pr-1");
  await story.close(number);
  const [issue] = openIssues(story);
  expect(story.planComment(issue.number)).toContain("terraform_data.theirs");
  await story.say(issue.number, "alice", "/retry");
  await story.say(issue.number, "carol", "/approve");
  await story.sweep();
  expect(story.running(number)).toEqual({ a: "2", theirs: "9" });
  await story.say(issue.number, "bob", "/approve");
  expect([story.traces(number), openIssues(story)]).toEqual([[], []]);
});

test("a push cannot drop a stage that still holds something, or change what the preview did not create", async () => {
  const stage = (name) => ({
    name,
    terraform: { dir: name, backendConfig: { path: `/states/{cluster}-${name}.tfstate` } },
  });
  const withStages = (...names) => templateFiles({}, { spec: { stages: names.map(stage) } });
  const story = startPreviewStory({ "try/one/main.tf": root({ a: "1" }), "try/two/main.tf": root({ b: "1" }) });
  const number = await story.previewed(withStages("one", "two"));
  story.changeByHand("theirs", "9", "try-pr-1-one");
  await story.run(story.github.pushToPull(number, withStages("one")));
  expect(story.planComment(number)).toContain("The stage two is gone from the template");
  expect(story.planComment(number)).toContain("would change what it did not create");
  await story.say(number, "bob", "/approve");
  story.changeByHand("theirs", undefined, "try-pr-1-one");
  await story.close(number);
  expect([story.inputs("try-pr-1-one"), story.inputs("try-pr-1-two"), story.traces(number)]).toEqual([{}, {}, []]);
});

test("a close during its apply is not lost", async () => {
  const story = startPreviewStory();
  const number = await story.asked();
  story.github.advance(60);
  const approval = story.github.comment(number, "bob", "/approve");
  const closing = (context) => {
    const openEngine = (stage) => {
      const engine = context.host.openEngine(stage);
      return { ...engine, apply: (...all) => (story.github.close(number), engine.apply(...all)) };
    };
    return { host: { ...context.host, openEngine } };
  };
  await story.run(approval, closing);
  expect([story.cloud.applies.length, story.traces(number)]).toEqual([2, []]);
});

test("the fleet creates it in its template's environment, and tears it down in a run on the default branch", async () => {
  const story = startPreviewStory(policyOf({ environment: "{cluster}", planEnvironment: "{cluster}-plan" }));
  const { github } = story;
  const { number } = github.openPull(editOf({ a: "2" }));
  const planning = await story.fleet(github.comment(number, "alice", "/preview"));
  expect(planning.jobs).toMatchObject([{ clusters: ["try-pr-1"], environment: "try-plan" }]);
  await planning.finish();
  github.advance(60);
  const applying = await story.fleet(github.comment(number, "bob", "/approve"));
  expect(applying.jobs).toMatchObject([{ clusters: ["try-pr-1"], environment: "try" }]);
  await applying.finish();
  expect(story.running(number)).toEqual({ a: "2" });

  github.close(number);
  const closing = await story.fleet(github.closed(number));
  expect(closing.jobs).toEqual([]);
  await closing.finish();
  const next = await closing.next();
  expect(next.jobs).toMatchObject([{ clusters: ["try-pr-1"], environment: "try" }]);
  await next.finish();
  expect(story.traces(number)).toEqual([]);
  expect(story.lastComment(number)).toContain("Torn down: try-pr-1");
});
