import { expect, test } from "vitest";
import { readDashboard } from "../support/dashboard.ts";
import { addon, BEFORE_MERGE, nodes, startBeforeMerge } from "./harness/before-merge.ts";
import { editOf, startPreviewStory, TEMPLATE, templateFiles } from "./harness/previews.ts";
import { bump, DAY, HOUR, startPromotion } from "./harness/promotion.ts";
import { POLICY } from "./harness/story.ts";

const policy = (...rules) => ({ [POLICY]: JSON.stringify({ dashboard: true, rules }) });

async function start(...rules) {
  const story = await startBeforeMerge();
  await story.ship(policy(BEFORE_MERGE, ...rules));
  const { github } = story;
  return {
    ...story,
    row: (name = "prod") => readDashboard(github).rows[name],
    openIssues: () => story.openIssues().filter(({ title }) => title !== "Slipway dashboard"),
    sweep: () => story.run(github.schedule()),
    freeze: () => story.say(1, "carol", "/freeze holidays"),
    unfreeze: () => story.say(1, "carol", "/unfreeze"),
  };
}

test("an /apply that waits for a freeze needs its approver's rights when it starts", async () => {
  const story = await start();
  await story.freeze();
  const number = await story.reserved(nodes("2"));
  story.github.setUser("bob", "read");
  await story.unfreeze();
  expect([story.inputs(), story.gate(number)]).toEqual([{ nodes: "1" }, "pending"]);
  await story.say(number, "carol", "/approve");
  expect([story.inputs(), story.gate(number)]).toEqual([{ nodes: "2" }, "success"]);
});

test("a reservation outlasts the rule that allowed it, and its close still asks", async () => {
  const story = await start();
  const number = await story.reserved(nodes("2"));
  await story.ship(policy());
  await story.run(story.github.pushToPull(number, nodes("3")));
  await story.say(number, "bob", "/approve");
  await story.say(number, "alice", "/apply");
  await story.close(number);
  await story.sweep();
  expect([story.inputs(), story.openIssues().length]).toEqual([{ nodes: "2" }, 1]);
});

test("a rollback that waits for a freeze is dropped when its pull request is reopened and merged", async () => {
  const story = await start();
  const number = await story.reserved(nodes("2"));
  await story.freeze();
  await story.close(number);
  await story.say(story.openIssues()[0].number, "bob", "/approve");
  await story.run(story.github.reopen(number));
  expect(story.planComment(number)).not.toContain("carries along");
  await story.run(story.github.merge(number));
  await story.unfreeze();
  await story.sweep();
  expect([story.inputs(), story.row().state, story.openIssues()]).toEqual([{ nodes: "2" }, "Applied", []]);
  expect(story.row().last).toBe(`#${number}, approved by \`bob\``);
});

test("a pull request that is retargeted, rolled back and brought back is not called applied", async () => {
  const story = await start();
  const number = await story.reserved(nodes("2"));
  await story.run(story.github.retarget(number, "release"));
  await story.sweep();
  await story.say(story.openIssues()[0].number, "bob", "/approve");
  await story.run(story.github.retarget(number, "main"));
  expect([story.inputs(), story.gate(number)]).toEqual([{ nodes: "1" }, "pending"]);
  await story.say(number, "alice", "/apply");
  expect(story.lastComment(number)).toContain("Needs 1 approval for prod");
});

test("a target that is applied before the merge leaves the rest to be asked about", async () => {
  const story = await start();
  const number = await story.open(nodes("2", "prod", { extra: "1" }));
  await story.say(number, "alice", "/plan prod --target terraform_data.nodes");
  await story.say(number, "bob", "/approve");
  expect(story.planComment(number)).not.toContain("cluster issue");
  await story.say(number, "alice", "/apply");
  expect(story.said(number)).toContain("The plan of the rest follows on this pull request.");
  expect(story.planComment(number)).toMatch(/^## Waiting for 1 approval[^]*terraform_data.extra/);
  await story.run(story.github.merge(number));
  await story.sweep();
  expect([story.inputs(), story.row().state]).toEqual([{ nodes: "2" }, "Partly applied"]);
});

test("an emergency before the merge is for one /apply, and the next push waits for the freeze", async () => {
  const story = await start();
  await story.freeze();
  const number = await story.open(nodes("2"));
  await story.say(number, "dave", "/approve prod --emergency the API is down");
  await story.say(number, "alice", "/apply");
  expect([story.inputs(), story.gate(number)]).toEqual([{ nodes: "2" }, "success"]);
  await story.run(story.github.pushToPull(number, nodes("3")));
  await story.say(number, "bob", "/approve");
  await story.say(number, "alice", "/apply");
  await story.run(story.github.merge(number));
  expect([story.inputs(), story.row().state, story.openIssues().length]).toEqual([{ nodes: "2" }, "Waiting", 1]);
});

test("a holder that takes its change back and is merged with no /apply rolls nothing back unasked", async () => {
  const story = await start();
  const number = await story.reserved(nodes("2"));
  await story.run(story.github.pushToPull(number, { ...nodes("1"), "README.md": "More\n" }));
  await story.run(story.github.merge(number));
  await story.sweep();
  expect([story.inputs(), story.row().state]).toEqual([{ nodes: "2" }, "Blocked"]);
  const [issue] = story.openIssues();
  expect(issue.body).not.toContain("merge that pull request");
  expect(story.planComment(number)).toContain(`#${issue.number}`);
  expect(story.planComment(number)).not.toContain("/approve");
});

test("a pull request cannot open its own window, and is not said to be applying while it waits", async () => {
  const story = await start({ windows: [{ days: ["sat"] }] });
  const number = await story.reserved({ ...nodes("2"), ...policy(BEFORE_MERGE) });
  expect(story.inputs()).toEqual({ nodes: "1" });
  expect(story.github.gate(number)).toMatchObject({ state: "pending", description: "Apply postponed for prod" });
  expect(story.planComment(number)).toMatch(/^## Apply postponed for prod/);
});

test("a direct push during a reservation goes along with neither the next /apply nor the merge", async () => {
  const story = await start();
  const number = await story.reserved(nodes("2"));
  await story.run(story.github.push(addon("dns")));
  await story.run(story.github.updatePull(number));
  await story.say(number, "alice", "/apply");
  await story.run(story.github.merge(number));
  expect([story.inputs(), story.row().state]).toEqual([{ nodes: "2" }, "Blocked"]);
  expect(story.row().waits).not.toContain("never came");
});

test("a preview that waits for a freeze is not created once its pull request was closed and reopened", async () => {
  const story = startPreviewStory();
  const number = await story.asked();
  await story.say(number, "carol", "/freeze try holidays");
  await story.say(number, "bob", "/approve");
  await story.close(number);
  await story.run(story.github.reopen(number));
  await story.say(number, "carol", "/unfreeze");
  await story.sweep();
  expect(story.traces(number)).toEqual([]);
});

test("a preview that waits for a freeze gets what was approved, and no later push", async () => {
  const story = startPreviewStory();
  const number = await story.asked();
  await story.say(number, "carol", "/freeze try holidays");
  await story.say(number, "bob", "/approve");
  await story.run(story.github.pushToPull(number, editOf({ a: "3" })));
  await story.say(number, "carol", "/unfreeze");
  await story.sweep();
  expect(story.running(number)).toEqual({ a: "2" });
});

test("a preview is torn down when its pull request gets another base, also after its template was renamed", async () => {
  const story = startPreviewStory();
  const number = await story.previewed();
  await story.ship({ [TEMPLATE]: null, "try/main.tf": null, ...templateFiles({ a: "1" }, { name: "lab" }) });
  await story.run(story.github.retarget(number, "release"));
  await story.sweep();
  expect(story.traces(number)).toEqual([]);
  expect(story.lastComment(number)).toContain("another base");
});

test("a preview takes no target, and keeps its whole plan on show", async () => {
  const story = startPreviewStory();
  const number = await story.asked(editOf({ a: "2", b: "2" }));
  await story.say(number, "alice", `/plan try-pr-${number} --target terraform_data.a`);
  expect(story.lastComment(number)).toContain("A preview is only ever applied whole.");
  expect(story.planComment(number)).toContain("terraform_data.b");
});

test("an /apply that waits is not stopped by making a draft, but by a hold", async () => {
  const story = await start();
  await story.freeze();
  const number = await story.reserved(nodes("2"));
  story.github.setDraft(number);
  await story.say(number, "alice", "/hold not ready");
  await story.unfreeze();
  expect(story.inputs()).toEqual({ nodes: "1" });
  await story.say(number, "alice", "/unhold");
  expect(story.inputs()).toEqual({ nodes: "2" });
});

test("another pull request's trial in staging restarts a soak, and does not reach prod", async () => {
  const story = await startPromotion([
    { clusters: "prod", soak: "24h" },
    { clusters: "staging", ...BEFORE_MERGE },
  ]);
  await story.ship(bump("2"));
  await story.after(20 * HOUR);
  await story.say(await story.approved(bump("3", ["staging"])), "alice", "/apply");
  await story.after(20 * HOUR);
  expect(story.versions()).toEqual(["3", "1"]);
  await story.after(DAY);
  expect(story.versions()).toEqual(["3", "2"]);
});

test("an /apply that waits needs the quorum that the policy has gained meanwhile", async () => {
  const story = await start();
  await story.freeze();
  const number = await story.reserved(nodes("2"));
  await story.run(story.github.merge(await story.approved(policy(BEFORE_MERGE, { approvals: 2 }))));
  await story.unfreeze();
  expect([story.inputs(), story.gate(number)]).toEqual([{ nodes: "1" }, "pending"]);
});

test("a bot's plan that destroys nothing does not roll back what a closed pull request applied", async () => {
  const story = await start({ authors: ["renovate[bot]"], plan: "no-destroy", approvals: 0 });
  await story.close(await story.reserved(nodes("2")));
  const number = await story.open(addon("dns"), { by: "renovate[bot]" });
  await story.say(number, "alice", "/apply");
  await story.run(story.github.merge(number));
  expect(story.inputs()).toEqual({ nodes: "2" });
});

test("a preview that waits for a freeze is not created once its approver has left", async () => {
  const story = startPreviewStory();
  const number = await story.asked();
  await story.say(number, "carol", "/freeze try holidays");
  await story.say(number, "bob", "/approve");
  story.github.setUser("bob", "read");
  await story.say(number, "carol", "/unfreeze");
  expect(story.running(number)).toEqual({});
});

const ENDINGS = {
  closed: (story, number) => story.close(number),
  retargeted: (story, number) => story.run(story.github.retarget(number, "release")),
  "closed with no run": (story, number) => (story.github.close(number), story.sweep()),
};

test.each(Object.keys(ENDINGS))("a holder that is %s is no longer called applied and ready", async (how) => {
  const story = await start();
  const number = await story.reserved(nodes("2"));
  await ENDINGS[how](story, number);
  expect(story.gate(number)).toBe("pending");
  expect(story.planComment(number)).toMatch(/^## No longer open against the default branch[^]*terraform_data.nodes/);
  expect(story.planComment(number)).not.toMatch(/Applied|reserves|Next:/);
});

test.each(Object.keys(ENDINGS))("the preview of a pull request that is %s is no longer said to run", async (how) => {
  const story = startPreviewStory();
  const number = await story.previewed();
  await ENDINGS[how](story, number);
  expect(story.planComment(number)).toMatch(/^## No longer open against the default branch/);
  expect(story.planComment(number)).not.toMatch(/runs until|try-pr-|Next:/);
});

test("a holder that is reopened while its close is being told shows an open pull request's comment", async () => {
  const story = await start();
  const number = await story.reserved(nodes("2"));
  story.github.close(number);
  await story.run(story.github.closed(number), ({ forge }) => ({
    forge: {
      ...forge,
      editComment(id, body) {
        if (body.startsWith("## No longer open")) story.github.reopen(number);
        return forge.editComment(id, body);
      },
    },
  }));
  expect(story.planComment(number)).toMatch(/^## Waiting for `\/apply`/);
});

test("a review of a closed pull request does not make its comment speak of a merge", async () => {
  const story = await start();
  const number = await story.open(nodes("2"));
  await story.close(number);
  await story.run(story.github.review(number, "bob"));
  expect(story.planComment(number)).toMatch(/^## No longer open against the default branch/);
});

test("a merged edit of a template promises no apply", async () => {
  const story = startPreviewStory();
  const number = await story.previewed();
  await story.run(story.github.merge(number));
  expect(story.planComment(number)).toMatch(/^## Approved by/);
  expect(story.planComment(number)).not.toContain("result of the apply");
});
