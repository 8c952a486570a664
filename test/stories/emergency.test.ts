import { expect, test } from "vitest";
import { recipe } from "../support/recipe.ts";
import { runFleetChain } from "./harness/platform.ts";
import { bump, HOUR, startPromotion } from "./harness/promotion.ts";
import { policyOf, root } from "./harness/story.ts";

const ON_CALL = { clusters: "prod", emergency: ["alice", "@acme/oncall"] };
const STRICT = { ...ON_CALL, approvals: 2, requireLgtm: true, soak: "24h", windows: [{ days: ["sat"] }] };
const EMERGENCY = "/approve prod --emergency the API is down";
const hotfix = (version = "2") => bump(version, ["prod"]);
const reviewsOf = (story) => story.github.issues().filter(({ title }) => title.startsWith("Review"));

async function startFrozen(rules: object[] = [ON_CALL]) {
  const story = await startPromotion(rules);
  story.github.setTeam("@acme/oncall", ["dave"]);
  await story.say(1, "bob", "/freeze prod holidays");
  return story;
}

test("an on-call author passes the quorum, /lgtm, a soak, a window, a freeze and `after`, and an issue asks for review", async () => {
  const story = await startFrozen([STRICT]);
  const number = await story.open(bump("2"));
  await story.say(number, "alice", EMERGENCY);
  expect(story.planComment(number)).toContain("**Emergency in prod,** declared by `alice`: “the API is down”");
  expect(story.planComment(number)).not.toContain("will wait");

  // Nobody has approved staging.
  await story.run(story.github.merge(number));
  expect(story.versions()).toEqual(["1", "2"]);
  await story.after(HOUR);
  const [review, ...others] = reviewsOf(story);
  expect([review.title, others]).toEqual(["Review the emergency in prod", []]);
  expect(review.body).toMatch(/`alice` declared[^]*the API is down[^]*freeze by `bob`[^]*terraform_data.version/);
  for (const told of [number, 1]) expect(story.github.botComments(told).join()).toContain(`#${review.number}`);
});

test("it is for one apply: the next change waits, and the merged pull request still reads as approved", async () => {
  const story = await startFrozen();
  const number = await story.open(hotfix());
  await story.say(number, "dave", EMERGENCY);
  expect(story.gate(number)).toBe("success");
  await story.run(story.github.merge(number));
  expect(story.planComment(number)).toMatch(/^## Approved by `dave`/);
  expect((await story.ship(hotfix("3"))).result).toBe("postponed");
  expect(story.versions()).toEqual(["1", "2"]);
});

test("an apply that fails has used it up, and a new one tries again", async () => {
  const story = await startFrozen();
  const number = await story.open(hotfix());
  await story.say(number, "alice", EMERGENCY);
  story.cloud.failNext("apply");
  await story.run(story.github.merge(number));
  expect(reviewsOf(story)[0].body).toContain("The apply failed.");
  expect((await story.say(number, "alice", "/retry")).result).toBe("blocked");
  expect(story.lastComment(number)).toContain("The emergency that `alice` declared was for one apply");
  await story.say(number, "alice", EMERGENCY);
  expect([story.versions(), reviewsOf(story).length]).toEqual([["1", "2"], 2]);
});

test("after the merge, approved pull requests that wait go along, and are named and told", async () => {
  const story = await startFrozen();
  const waiting = (await story.ship({ "prod/more.tf": root({ more: "1" }) })).number;
  const number = await story.approved(hotfix());
  await story.run(story.github.merge(number));
  await story.say(number, "alice", EMERGENCY);
  expect(story.inputs()).toEqual({ version: "2", more: "1" });
  expect(reviewsOf(story)[0].body).toContain(`It took along #${waiting}`);
  expect(story.lastComment(number)).toContain(`It took along #${waiting}`);
  expect(story.lastComment(waiting)).toContain("went along");
});

test("before the merge, the comment names what will go along", async () => {
  const story = await startFrozen();
  const waiting = (await story.ship({ "prod/more.tf": root({ more: "1" }) })).number;
  const number = await story.open(hotfix());
  await story.say(number, "alice", EMERGENCY);
  expect(story.planComment(number)).toContain(`It takes along #${waiting}`);
});

test.each([
  ["a merge that nobody approved", async (story, files) => story.github.merge(await story.open(files))],
  ["a direct push", async (story, files) => story.github.push(files)],
])("%s still blocks", async (_, land) => {
  const story = await startFrozen();
  await story.run(await land(story, { "prod/more.tf": root({ more: "1" }) }));
  const number = await story.open(hotfix());
  await story.say(number, "alice", EMERGENCY);
  expect((await story.run(story.github.merge(number))).result).toBe("blocked");
  expect([story.inputs(), reviewsOf(story)]).toEqual([{ version: "1" }, []]);
});

test("on a cluster issue, the pusher can declare one", async () => {
  const story = await startFrozen();
  await story.run(story.github.push(hotfix(), { by: "alice" }));
  await story.say(story.record().issue, "alice", EMERGENCY);
  expect([story.versions(), reviewsOf(story).length]).toEqual([["1", "2"], 1]);
});

test("a hold stops it, and does not use it up", async () => {
  const story = await startFrozen();
  const number = await story.open(hotfix());
  await story.say(number, "bob", "/hold");
  await story.say(number, "alice", EMERGENCY);
  expect((await story.run(story.github.merge(number))).result).toBe("blocked");
  expect((await story.say(number, "bob", "/unhold")).result).toBe("applied");
});

test("a protected change still needs --allow-destroy", async () => {
  const story = await startFrozen([{ ...ON_CALL, protect: ["*"] }]);
  const number = await story.open({ "prod/main.tf": root({}) });
  await story.say(number, "alice", EMERGENCY);
  expect(story.lastComment(number)).toMatch(/has protected changes.*Add `--emergency REASON`/);
  await story.say(number, "alice", `${EMERGENCY} --allow-destroy`);
  expect((await story.run(story.github.merge(number))).result).toBe("applied");
});

test.each([
  ["a new edit", (story, number) => story.run(story.github.pushToPull(number, hotfix("3")))],
  ["/approve cancel", (story, number) => story.say(number, "dave", "/approve cancel")],
  ["leaving the team", async (story) => story.github.setTeam("@acme/oncall", [])],
])("%s ends it", async (_, end) => {
  const story = await startFrozen();
  const number = await story.open(hotfix());
  await story.say(number, "dave", EMERGENCY);
  await end(story, number);
  await story.run(story.github.merge(number));
  expect(story.versions()).toEqual(["1", "1"]);
});

test("a plain /approve that follows does not end it", async () => {
  const story = await startFrozen();
  const number = await story.open(bump("2"));
  await story.say(number, "dave", `${EMERGENCY}\n/approve`);
  await story.run(story.github.merge(number));
  expect(story.versions()).toEqual(["2", "2"]);
});

test.each([
  ["bob", EMERGENCY, "Only `alice` or `@acme/oncall` can declare an emergency in prod."],
  ["alice", "/approve staging --emergency down", "The policy names nobody under `emergency` for staging."],
  ["alice", "/approve prod --emergency", "needs a reason"],
  ["alice", "/approve --emergency down", "needs the cluster's name"],
])("%s is refused %s", async (by, command, reply) => {
  const story = await startFrozen();
  const number = await story.open(bump("2"));
  await story.say(number, by, command);
  expect([story.lastComment(number), story.gate(number)]).toEqual([expect.stringContaining(reply), "pending"]);
});

test("it cannot approve an edit to the policy, and a pull request cannot put its own author on call", async () => {
  const story = await startPromotion([{ emergency: ["dave"] }]);
  const number = await story.open({ ...hotfix(), ...policyOf({ emergency: ["alice"] }) });
  await story.say(number, "alice", EMERGENCY);
  expect(story.lastComment(number)).toContain("Only `dave` can");
  await story.say(number, "dave", "/approve (policy) --emergency down");
  expect(story.lastComment(number)).toContain("names nobody under `emergency` for the approval rules");
});

test("a reason stays text", async () => {
  const story = await startFrozen();
  const number = await story.open(hotfix());
  await story.say(number, "alice", "/approve prod --emergency @acme/all fixes #1 --> [x](y) --force");
  await story.run(story.github.merge(number));
  for (const text of [reviewsOf(story)[0].body, story.planComment(number), story.lastComment(number)])
    expect(text).toContain("“`@acme/all` fixes `#1` `-->` `[x](y)` `--force`”");
});

test.each(["createIssue", "createComment"])("a run that dies after %s leaves one issue and one note", async (call) => {
  const story = await startFrozen();
  const number = await story.open(hotfix());
  await story.say(number, "alice", EMERGENCY);
  const dying = ({ forge }) => ({
    forge: {
      ...forge,
      async [call](...all) {
        const made = await forge[call](...all);
        if (/slipway:review/.test(made.body)) throw new Error("The run dies.");
        return made;
      },
    },
  });
  await story.run(story.github.merge(number), dying);
  await Promise.all([story.after(HOUR), story.after(0)]);
  expect(reviewsOf(story)).toHaveLength(1);
  for (const told of [number, 1])
    expect(story.github.botComments(told).filter((body) => body.includes("slipway:review"))).toHaveLength(1);
});

test("the fleet workflow does the same", async () => {
  const story = await startFrozen();
  const number = await story.open(hotfix());
  await story.say(number, "alice", EMERGENCY);
  await runFleetChain(story, story.github.merge(number));
  expect([story.versions(), reviewsOf(story).length]).toEqual([["1", "2"], 1]);
});

test("a pull request that waited is not told that it went along with an apply that failed", async () => {
  const story = await startFrozen();
  const waiting = (await story.ship({ "prod/more.tf": root({ more: "1" }) })).number;
  const number = await story.open(hotfix());
  await story.say(number, "alice", EMERGENCY);
  story.cloud.failNext("apply");
  await story.run(story.github.merge(number));
  expect(story.lastComment(waiting)).toContain("so it was to go along. The apply failed.");
  expect(reviewsOf(story)[0].body).toContain(`It set out to take along #${waiting}`);
});

test("a bump that waits under `plan: empty` goes along, and does not stop it", async () => {
  const story = await startFrozen([ON_CALL, { authors: ["renovate[bot]"], plan: "empty", approvals: 0 }]);
  const waiting = await story.open({ "prod/note.tf": "# A new version.\n" }, { by: "renovate[bot]" });
  expect((await story.run(story.github.merge(waiting))).result).toBe("postponed");
  const number = await story.open(hotfix());
  await story.say(number, "alice", EMERGENCY);
  expect((await story.run(story.github.merge(number))).result).toBe("applied");
  expect(story.lastComment(waiting)).toContain("went along");
});

test("the recipe for a hotfix passes a freeze", async () => {
  const story = await startPromotion(recipe("A hotfix"));
  await story.say(1, "bob", "/freeze prod holidays");
  const number = await story.open(hotfix());
  await story.say(number, "alice", recipe("A hotfix", 1));
  await story.run(story.github.merge(number));
  expect([story.versions(), reviewsOf(story).length]).toEqual([["1", "2"], 1]);
});
