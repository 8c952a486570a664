import { expect, test } from "vitest";
import { clusterFiles, POLICY, root, startStory } from "./harness/story.ts";

const SPEC = "prod/cluster.slipway.yaml";
const START = { a: "1", b: "1" };
const edit = (name, a) => ({ [`${name}/main.tf`]: root({ ...START, a }) });
const add = (name) => ({ [`prod/${name}.tf`]: `resource "terraform_data" "${name}" {\n  input = "1"\n}\n` });
const openIssues = ({ github }) => github.issues().filter(({ open }) => open);

async function withProd() {
  const story = startStory();
  await story.ship(clusterFiles(START));
  return { story, github: story.github };
}

async function withProdAfterDev() {
  const story = startStory();
  await story.ship({ ...clusterFiles(START, { name: "dev" }), ...clusterFiles(START, { spec: { after: ["dev"] } }) });
  return { story, github: story.github };
}

async function withDrift() {
  const { story, github } = await withProd();
  story.changeByHand("a", "9");
  await story.run(github.schedule());
  return { story, github, issue: github.issues()[0].number };
}

test("a fix of dev alone also applies prod, which waited, and each pull request hears of its own clusters", async () => {
  const { story, github } = await withProdAfterDev();
  const first = await story.approved({ ...edit("dev", "2"), ...edit("prod", "2") });
  story.cloud.failNext("apply");
  await story.run(github.merge(first));
  expect(story.lastComment(first)).toMatch(/^## Apply failed for dev[^]*\| prod \| Waiting/);
  await story.run(github.schedule());

  const fix = await story.ship(edit("dev", "3"));
  expect([story.inputs("dev").a, story.inputs().a]).toEqual(["3", "2"]);
  expect(story.lastComment(first)).toMatch(/^## Applied dev and prod\n/);
  expect(story.lastComment(fix.number)).toMatch(/^## Applied dev\n/);
  expect(story.planComment(first)).not.toContain("failed");
  expect(openIssues(story)).toEqual([]);
});

test("a hold on one of two merged pull requests is named on the other, and lifts only where it was put", async () => {
  const { story, github } = await withProd();
  const [held, other] = [await story.approved(add("x")), await story.approved(add("y"))];
  await story.say(held, "carol", "/hold freeze");
  github.merge(held);
  await story.run(github.merge(other));
  expect(story.lastComment(held)).toContain("On hold by `carol`");
  expect(story.lastComment(other)).toContain(`also includes #${held}, and is blocked there`);
  await story.say(other, "bob", "/unhold");
  expect(story.inputs()).toEqual(START);

  await story.say(held, "carol", "/unhold");
  for (const number of [held, other]) expect(story.lastComment(number)).toMatch(/^## Applied prod\n+2 added/);
  expect(github.labels(held)).not.toContain("do-not-merge/hold");
});

test("an approved pull request that is closed unmerged refuses commands, and leaves nothing due", async () => {
  const { story, github } = await withProd();
  const number = await story.approved(edit("prod", "2"));
  github.close(number);
  for (const command of ["/apply", "/plan", "/approve", "/unlock prod"]) {
    const { id } = await story.say(number, "bob", command);
    expect(story.lastComment(number)).toContain(`\`${command}\` from \`bob\` was not carried out.`);
    expect(github.reactions(id)).toEqual(["confused"]);
  }
  expect(await story.run(github.schedule())).toMatchObject({ result: "no-changes", code: 0 });
  expect(story.inputs()).toEqual(START);
});

test("drift that a pull request takes into git closes its issue, and nobody is told of an apply", async () => {
  const { story, issue } = await withDrift();
  const { number } = await story.ship(edit("prod", "9"));
  for (const thread of [issue, number]) expect(story.lastComment(thread)).toMatch(/^## Nothing to apply/);
  expect(openIssues(story)).toEqual([]);
  expect(story.inputs().a).toBe("9");
});

test("/plan closes a drift issue once the drift is repaired by hand, and not before", async () => {
  const { story, github, issue } = await withDrift();
  await story.say(issue, "bob", "/plan");
  story.cloud.failNext("plan");
  await story.say(issue, "bob", "/plan");
  expect(story.planComment(issue)).toContain("Quota exceeded");
  expect(openIssues(story)).toHaveLength(1);

  story.changeByHand("a", "1");
  await story.say(issue, "bob", "/plan");
  expect(story.lastComment(issue)).toMatch(/^## Nothing to apply/);
  expect(openIssues(story)).toEqual([]);
  expect((await story.run(github.schedule())).result).toBe("no-changes");
});

test("a plan promises no apply while the cluster's drift issue is on hold", async () => {
  const { story, github, issue } = await withDrift();
  await story.say(issue, "carol", "/hold incident");
  const number = await story.approved(add("x"));
  expect(story.planComment(number)).toContain(`prod will wait:** its cluster issue is on hold. See #${issue}.`);
  expect(story.planComment(number)).not.toContain("applies prod");
  expect((await story.run(github.merge(number))).result).toBe("blocked");
});

test("a teardown that fails halfway says what is gone, and the spec may go only after the retry", async () => {
  const { story, github } = await withProd();
  const number = await story.open(clusterFiles(START, { spec: { state: "absent" } }));
  await story.say(number, "bob", "/approve prod --allow-destroy");
  story.cloud.failNext("apply", { address: "terraform_data.b" });
  await story.run(github.merge(number));
  expect(story.lastComment(number)).toMatch(/^## Apply failed for prod\n+1 deleted; 1 failed/);

  const removal = github.openPull({ [SPEC]: null });
  await story.run(removal);
  expect(story.gate(removal.number)).toBe("failure");
  await story.say(number, "alice", "/retry");
  expect(story.lastComment(number)).toMatch(/^## Applied prod\n+1 deleted\./);
  expect(story.inputs()).toEqual({});
  await story.say(removal.number, "alice", "/plan");
  expect(story.gate(removal.number)).toBe("success");
});

test("a cluster that is abandoned after a failed apply is not called up to date", async () => {
  const { story, github } = await withProd();
  const failed = await story.approved(edit("prod", "2"));
  story.cloud.failNext("apply");
  await story.run(github.merge(failed));
  const { number } = await story.ship(clusterFiles({ ...START, a: "2" }, { spec: { state: "abandoned" } }));
  expect(story.inputs()).toEqual(START);
  for (const thread of [failed, number])
    expect(story.lastComment(thread)).toMatch(/^## No longer managed: prod\n[^]*were not applied/);
});

test("what the clusters input leaves out of a plan is named, and so is a pattern that matches nothing", async () => {
  const { story, github } = await withProdAfterDev();
  const opened = github.openPull({ ...edit("dev", "2"), ...edit("prod", "2") });
  await story.run(opened, { only: ["dev"] });
  expect(story.planComment(opened.number)).toMatch(/Warning:.*also changes prod/);
  await story.run(opened, { only: ["prod"] });
  expect(story.planComment(opened.number)).not.toContain("Warning");

  const { code, summary } = await story.run(github.schedule(), { only: ["prodd"] });
  expect(code).toBe(0);
  expect(summary).toEqual([expect.stringMatching(/"prodd".*matches no cluster.*Did you mean "prod"/)]);
});

test("a pull request that is merged while its cluster's spec is broken is told so, also at /apply", async () => {
  const { story, github } = await withProdAfterDev();
  const applied = await story.ship(add("x"));
  const number = await story.approved({ ...edit("dev", "2"), ...edit("prod", "2") });
  await story.run(github.push({ [SPEC]: github.files()[SPEC].replace("stages", "stagse") }));
  const stopped = () => github.botComments(number).filter((body) => body.startsWith("## Apply stopped for prod"));

  await story.run(github.merge(number));
  expect(stopped()).toEqual([expect.stringMatching(/\| dev \| Applied[^]*stagse[^]*Next:\*\* merge a fix/)]);
  await story.run(github.schedule());
  await story.say(number, "alice", "/apply");
  expect(stopped()).toHaveLength(2);
  expect(story.inputs().a).toBe("1");

  await story.say(applied.number, "alice", "/apply");
  expect(story.lastComment(applied.number)).not.toContain("Apply stopped");
});

test("a merge under a broken policy is not called a direct push, and the steps that it is given work", async () => {
  const { story, github } = await withProd();
  const number = await story.approved(edit("prod", "2"));
  await story.run(github.push({ [POLICY]: "rules:\n  - aprovals: 1\n" }));
  await story.run(github.merge(number));
  const [{ number: issue, title, body }] = github.issues();
  expect(title).toBe("Cluster prod needs approval after a merge");
  expect(body).toContain(`No approval on #${number} counts for prod: the policy was invalid`);
  for (const text of [story.planComment(issue), story.lastComment(issue)]) {
    expect(text).toContain("**Next:** merge a fix, then comment `/plan`.");
    expect(text).not.toMatch(/without a pull request|\/approve/);
  }
  expect((await story.run(github.schedule())).summary.join("\n")).toMatch(/prod:.*is fixed:.*aprovals/);

  const fix = github.openPull({ [POLICY]: "rules:\n  - approvals: 1\n" });
  await story.run(fix);
  expect(story.planComment(fix.number)).toContain("an administrator must merge the fix");
  await story.run(github.merge(fix.number));
  await story.say(issue, "alice", "/plan");
  expect(story.planComment(issue)).toContain("comment `/approve prod`");
  expect((await story.say(issue, "bob", "/approve prod")).result).toBe("applied");
  expect(story.inputs().a).toBe("2");
});
