import { expect, test } from "vitest";
import { clusterFiles, POLICY, policyOf, root, startStory } from "./harness/story.ts";

const SPEC = "prod/cluster.slipway.yaml";
const edit = (name, a) => ({ [`${name}/main.tf`]: root({ a }) });
const openIssues = ({ github }) => github.issues().filter(({ open }) => open);

async function running(names = ["prod"], files = {}) {
  const story = startStory(files);
  await story.ship(Object.assign({}, ...names.map((name) => clusterFiles({ a: "1" }, { name }))));
  return { story, github: story.github };
}

/** Opens a pull request whose plan's run may fail. */
async function openAnyway(story, changes) {
  const event = story.github.openPull(changes);
  await story.run(event);
  return event.number;
}

test.each(["/apply prod", "/approve prod"])("%s does not retry a failed dev", async (command) => {
  const { story, github } = await running(["dev", "prod"]);
  if (command === "/apply prod") github.push(policyOf({ clusters: "prod", apply: "manual" }));
  const number = await story.open({ ...edit("dev", "2"), ...edit("prod", "2") });
  await story.say(number, "bob", command === "/apply prod" ? "/approve" : "/approve dev");
  story.cloud.failNext("apply");
  await story.run(github.merge(number));

  expect((await story.say(number, "bob", command)).result).toBe("applied");
  await story.run(github.schedule());
  expect([story.inputs("dev"), story.inputs()]).toEqual([{ a: "1" }, { a: "2" }]);
  await story.say(number, "bob", "/retry dev");
  expect(story.inputs("dev")).toEqual({ a: "2" });
});

async function withBrokenSpec(before?) {
  const { story, github } = await running();
  const good = github.files()[SPEC];
  const number = await before?.(story);
  const breaking = await openAnyway(story, { [SPEC]: good.replace("stages", "stagse") });
  await story.run(github.merge(breaking));
  const fix = async () => {
    await story.run(github.merge(await story.approved({ [SPEC]: good })));
    await story.say(breaking, "bob", "/approve");
  };
  return { story, github, number, fix };
}

test("a pull request that was merged while the spec was broken keeps its approval, and hears of the apply", async () => {
  const { story, github, number, fix } = await withBrokenSpec((story) => story.approved(edit("prod", "2")));
  await story.run(github.merge(number));
  expect(story.planComment(number)).not.toContain("ready to merge");
  await fix();
  expect(story.inputs()).toEqual({ a: "2" });
  expect(story.lastComment(number)).toMatch(/^## Applied prod\n/);
});

test("an edit that nobody could plan while the spec was broken does not go along with the fix", async () => {
  const { story, github, fix } = await withBrokenSpec();
  const number = await openAnyway(story, edit("prod", "2"));
  await story.run(github.merge(number));
  await fix();
  expect(story.inputs()).toEqual({ a: "1" });
  await story.say(number, "bob", "/approve");
  expect(story.lastComment(number)).toMatch(/^## Applied prod\n/);
});

test("an approval does not cover what was pushed to its pull request while the spec was broken", async () => {
  const { story, github, number, fix } = await withBrokenSpec((story) => story.approved(edit("prod", "2")));
  github.pushToPull(number, { "prod/more.tf": "# Shows in no plan.\n" });
  await story.run(github.merge(number));
  await fix();
  expect(story.inputs()).toEqual({ a: "1" });
});

test("a pull request that added a cluster with a broken spec hears of its first apply", async () => {
  const story = startStory();
  const files = clusterFiles({ a: "1" });
  const number = await openAnyway(story, { ...files, [SPEC]: files[SPEC].replace("stages", "stagse") });
  await story.run(story.github.merge(number));
  await story.ship({ [SPEC]: files[SPEC] });
  expect(story.lastComment(number)).toMatch(/^## Applied prod\n/);
});

test("a pull request that is merged under a broken policy points at the cluster issue, also at /apply", async () => {
  const { story, github } = await running();
  const number = await story.approved(edit("prod", "2"));
  await story.run(github.push({ [POLICY]: "rules:\n  - aprovals: 1\n" }));
  await story.run(github.merge(number));
  const [{ number: issue }] = github.issues();
  await story.say(number, "alice", "/apply");
  const pointers = github.botComments(number).filter((body) => body.includes(`also includes #${issue}`));
  expect(pointers).toHaveLength(2);
  expect(story.planComment(number)).toMatch(new RegExp(`^## Merged, but waiting on #${issue}\n`));
  expect(story.planComment(number)).not.toContain("plans again");

  await story.run(github.push({ [POLICY]: null }));
  await story.say(issue, "alice", "/plan");
  await story.say(issue, "bob", "/approve");
  expect(story.lastComment(number)).toMatch(/^## Applied prod\n/);
  expect(story.planComment(number)).toMatch(/^## Merged: nothing is left to apply to prod\n/);
});

test.each([
  ["/unhold", "There is no hold here."],
  ["/approve cancel", "You have no approval here"],
  ["/lgtm cancel", "There is no LGTM here"],
])("%s with nothing to take back says so, and retries nothing", async (command, said) => {
  const { story, github } = await running();
  const number = await story.approved(edit("prod", "2"));
  story.cloud.failNext("apply");
  await story.run(github.merge(number));
  await story.say(number, "carol", command);
  expect(story.lastComment(number)).toContain(`changed nothing.** ${said}`);
  expect(story.inputs()).toEqual({ a: "1" });
});

test("/unhold on the wrong pull request names the one that is held", async () => {
  const { story, github } = await running();
  const [held, other] = [await story.approved(edit("prod", "2")), await story.approved({ "prod/x.tf": "# x\n" })];
  await story.say(held, "carol", "/hold");
  github.merge(held);
  await story.run(github.merge(other));
  await story.say(other, "carol", "/unhold");
  expect(story.lastComment(other)).toContain(`Lift the one on #${held} there.`);
});

test("the status of a pull request that was merged on hold follows the hold", async () => {
  const { story, github } = await running();
  const number = await story.approved(edit("prod", "2"));
  await story.say(number, "carol", "/hold");
  await story.run(github.merge(number));
  expect(github.gate(number).description).toContain("On hold");
  await story.say(number, "carol", "/unhold");
  expect(github.gate(number)).toMatchObject({ state: "success", description: "Approved by bob" });
});

test("an ordinary merge spends no request on the status", async () => {
  const { story } = await running();
  expect((await story.ship(edit("prod", "2"))).log).not.toContain("set the status");
});

test("a plan that fails after the merge is no failed apply, and is not left on show after the apply", async () => {
  const { story, github } = await running();
  const number = await story.approved(edit("prod", "2"));
  story.cloud.failNext("plan", { class: "permanent" });
  await story.run(github.merge(number));
  expect(story.lastComment(number)).toMatch(/^## Plan failed for prod\n/);
  expect(story.planComment(number)).toMatch(/^## Merged, but a new plan failed for prod\n/);

  story.cloud.failNext("plan", { class: "permanent" });
  await story.say(number, "alice", "/plan");
  expect(story.planComment(number)).toMatch(/^## Plan failed for prod\n/);
  await story.ship({ "prod/fix.tf": "# The fix.\n" });
  expect(story.inputs()).toEqual({ a: "2" });
  expect(story.planComment(number)).toMatch(/^## Merged: nothing is left to apply to prod\n/);
  expect(story.planComment(number)).not.toMatch(/Quota|`\/plan`/);
  expect(github.gate(number).state).toBe("success");
});

test("a pull request that is reverted after its apply failed is no longer headed by the failure", async () => {
  const { story, github } = await running();
  const number = await story.approved({ "prod/x.tf": root({ x: "1" }) });
  await story.say(number, "carol", "/hold");
  await story.run(github.merge(number));
  await story.say(number, "carol", "/approve cancel\n/unhold\n/hold");
  story.cloud.failNext("plan", { class: "permanent" });
  await story.say(number, "carol", "/unhold");
  await story.run(github.merge(await story.approved({ "prod/x.tf": null })));
  expect(story.lastComment(number)).toMatch(/^## Superseded/);
  expect(story.planComment(number)).not.toContain("failed");
});

test("after a rename, each thread is advised only the commands that work on it", async () => {
  const { story, github } = await running();
  const held = await story.open(edit("prod", "2"));
  await story.say(held, "carol", "/hold");
  await story.run(github.merge(held));
  const rename = await story.approved(clusterFiles({ a: "2" }, { spec: { name: "live", renamedFrom: "prod" } }));
  await story.run(github.merge(rename));
  const [{ number: issue }] = github.issues();

  for (const text of [story.lastComment(held), story.planComment(held)]) {
    expect(text).toMatch(new RegExp(`/unhold[^]*#${issue}|#${issue}[^]*/unhold`));
    expect(text).not.toContain("/approve");
  }
  expect(story.lastComment(issue)).toMatch(new RegExp(`#${held}, and is blocked there[^]*/approve live`));
  expect(story.lastComment(issue)).not.toContain("/unhold");
});

test("a cluster whose spec is gone, or broken, stays in an open issue until the spec is back", async () => {
  for (const spec of [null, "name: prod\nstagse: []\n"]) {
    const { story, github } = await running();
    const good = github.files()[SPEC];
    await story.run(github.push({ [SPEC]: spec }));
    await story.run(github.schedule());
    expect(openIssues(story)).toMatchObject([{ body: expect.stringMatching(/\*\*prod:\*\* Its spec is gone/) }]);
    await story.run(github.push({ "README.md": "# Clusters\n" }));
    expect(openIssues(story)).toHaveLength(1);
    await story.run(github.push({ [SPEC]: good }));
    expect(openIssues(story)).toEqual([]);
  }
});

test("a cluster that a schedule leaves due is named in an open issue until it is applied", async () => {
  const { story, github } = await running();
  const number = await story.approved(edit("prod", "2"));
  github.merge(number);
  await (await story.fleet(github.schedule())).report();
  expect(story.record().parked).toBeUndefined();
  expect(openIssues(story)).toMatchObject([{ body: expect.stringMatching(/\*\*prod:\*\* It is due/) }]);
  await story.say(number, "alice", "/apply");
  expect(openIssues(story)).toEqual([]);
});

test("so is one that has no record yet, and a schedule that applies what is due opens no issue", async () => {
  const story = startStory();
  const { github } = story;
  const number = await story.approved(clusterFiles({ a: "1" }));
  github.merge(number);
  github.push(policyOf({ environment: "production" }));
  await story.run(github.schedule());
  expect(openIssues(story)).toMatchObject([{ title: "Parked: prod" }]);

  github.push({ [POLICY]: null });
  expect((await story.run(github.schedule())).result).toBe("applied");
  expect(github.issues()).toMatchObject([{ open: false }]);
});
