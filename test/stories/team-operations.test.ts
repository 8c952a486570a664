import { expect, test } from "vitest";
import { readDashboard } from "../support/dashboard.ts";
import { addon } from "./harness/before-merge.ts";
import { bump, DAY, HOUR, startPromotion } from "./harness/promotion.ts";
import { clusterFiles, POLICY, root } from "./harness/story.ts";

const SOAK = { clusters: "prod", soak: "24h" };
const WINDOW = { clusters: "prod", windows: [{ from: "09:00", to: "16:00" }] };
const ON_CALL = { emergency: ["dave"] };
const EMERGENCY = "/approve prod --emergency the API is down";
const BOT = { by: "renovate[bot]" };
const policy = (...rules) => JSON.stringify({ dashboard: true, rules });
const prod = (resources) => ({ "prod/main.tf": root(resources) });

async function start(...rules) {
  const story = await startPromotion(policy(...rules));
  const { github } = story;
  return {
    ...story,
    row: (name = "prod") => readDashboard(github).rows[name],
    openIssues: () => github.issues().filter(({ open, title }) => open && title !== "Slipway dashboard"),
    /** Opens a pull request, and has only `terraform_data.version` of it planned. */
    async targeted(changes, cluster = "prod") {
      const number = await story.open(changes);
      await story.say(number, "alice", `/plan ${cluster} --target terraform_data.version`);
      return number;
    },
    async approveAndMerge(number, command = "/approve") {
      await story.say(number, "bob", command);
      return story.run(github.merge(number));
    },
  };
}

test("an approver who leaves during a soak stops it, and another's approval does not restart it", async () => {
  const story = await start(SOAK);
  const { number } = await story.ship(bump("2"));
  story.github.setUser("bob", "read");
  await story.after(DAY + HOUR);
  expect([story.versions(), story.row().state]).toEqual([["2", "1"], "Blocked"]);
  await story.say(number, "carol", "/approve");
  expect([story.versions(), story.row().last]).toEqual([["2", "2"], `#${number}, approved by \`carol\``]);
});

test("an approval that is cancelled while it waits for a window is no longer promised an apply", async () => {
  const story = await start(WINDOW);
  const { number } = await story.ship(bump("2", ["prod"]));
  await story.say(number, "bob", "/approve cancel");
  expect(story.row().state).toBe("Blocked");
  expect(story.planComment(number)).toMatch(/^## Merged, but waiting for 1 approval/);
  await story.after(10 * HOUR);
  expect(story.versions()).toEqual(["1", "1"]);
});

test("renaming staging does not end the soak of what it runs", async () => {
  const story = await start(SOAK);
  await story.ship(bump("2"));
  await story.ship({
    ...clusterFiles({ version: "2" }, { name: "staging", spec: { name: "stage", renamedFrom: "staging" } }),
    ...clusterFiles({ version: "2" }, { spec: { after: ["stage"] } }),
  });
  await story.after(HOUR);
  expect(story.versions()).toEqual(["2", "1"]);
  await story.after(DAY);
  expect(story.versions()).toEqual(["2", "2"]);
});

test("an emergency for a target passes a freeze with that part only", async () => {
  const story = await start(ON_CALL);
  await story.say(1, "bob", "/freeze prod holidays");
  const number = await story.targeted(prod({ version: "2", extra: "1" }));
  await story.say(number, "dave", EMERGENCY);
  await story.run(story.github.merge(number));
  expect([story.inputs(), story.row().state]).toEqual([{ version: "2" }, "Partly applied"]);
  const rest = story.openIssues().find(({ title }) => !title.startsWith("Review"));
  expect((await story.say(rest.number, "carol", "/approve")).result).toBe("postponed");
  await story.say(1, "bob", "/unfreeze");
  expect(story.inputs()).toEqual({ version: "2", extra: "1" });
  expect(story.row().last).not.toContain("mergency");
});

test("a revert of a pull request that is partly applied takes the part back, and closes the issue of the rest", async () => {
  const story = await start();
  await story.approveAndMerge(await story.targeted(prod({ version: "2", extra: "1" })));
  await story.ship(prod({ version: "1" }));
  expect([story.inputs(), story.row().state, story.openIssues()]).toEqual([{ version: "1" }, "Applied", []]);
});

test("a pull request that waited is not called applied when another's target leaves it out", async () => {
  const story = await start(WINDOW);
  const { number } = await story.ship(addon("dns"));
  await story.approveAndMerge(await story.targeted(bump("2", ["prod"])));
  await story.after(10 * HOUR);
  expect(story.inputs()).toEqual({ version: "2" });
  expect(story.lastComment(number)).toMatch(/^## Partly applied: prod/);
  expect(story.github.issues().map(({ title }) => title)).toEqual([
    "Slipway dashboard",
    "Cluster prod is partly applied",
  ]);
  await story.say(story.openIssues()[0].number, "carol", "/approve");
  expect(story.inputs()).toEqual({ version: "2", dns: "on" });
});

test("a soak counts from when the rest of a partial apply is in", async () => {
  const story = await start(SOAK);
  await story.approveAndMerge(await story.targeted({ ...bump("2"), ...addon("dns", "staging") }, "staging"));
  await story.after(2 * DAY);
  await story.say(story.openIssues()[0].number, "carol", "/approve");
  await story.after(HOUR);
  expect([story.inputs("staging").dns, story.versions()]).toEqual(["on", ["2", "1"]]);
  await story.after(DAY);
  expect(story.versions()).toEqual(["2", "2"]);
});

test("an emergency that is reverted before its apply takes no later change through the freeze", async () => {
  const story = await start(ON_CALL);
  await story.say(1, "bob", "/freeze prod holidays");
  const number = await story.open(bump("2", ["prod"]));
  await story.say(number, "dave", EMERGENCY);
  await story.say(number, "carol", "/hold wrong fix");
  await story.run(story.github.merge(number));
  await story.run(story.github.merge(await story.approved(bump("1", ["prod"]))));
  await story.say(number, "carol", "/unhold");
  await story.after(DAY);
  await story.run(story.github.merge(await story.approved(addon("dns"))));
  expect(story.inputs()).toEqual({ version: "1" });
});

test("a replacement that is approved in a freeze and taken back is not carried out", async () => {
  const story = await start();
  const { id } = story.state().version;
  await story.say(1, "bob", "/freeze prod holidays");
  await story.say(story.github.openIssue().number, "alice", "/plan prod --replace terraform_data.version");
  const issue = story.openIssues().at(-1).number;
  await story.say(issue, "bob", "/approve");
  await story.say(issue, "alice", "/plan");
  await story.say(1, "bob", "/unfreeze");
  expect([story.state().version.id, story.row().state]).toEqual([id, "Applied"]);
});

test("a change that is reverted in a freeze is neither called applied nor left waiting", async () => {
  const story = await start();
  await story.say(1, "bob", "/freeze prod holidays");
  const { number } = await story.ship(bump("2"));
  await story.ship(bump("1"));
  await story.say(1, "bob", "/unfreeze");
  await story.after(HOUR);
  expect(story.row()).toMatchObject({ state: "Applied", last: "#1, approved by `bob`" });
  expect(story.planComment(number)).not.toMatch(/frozen|freeze/);
  expect(story.lastComment(number)).toMatch(/^## Superseded/);
});

test("a fleet's job does not pass a freeze for an emergency that was withdrawn after the route", async () => {
  const story = await start(ON_CALL);
  await story.say(1, "bob", "/freeze prod holidays");
  const number = await story.approved(bump("2", ["prod"]));
  await story.say(number, "dave", EMERGENCY);
  const fleet = await story.fleet(story.github.merge(number));
  await story.say(number, "dave", "/approve cancel");
  await fleet.finish();
  await story.after(HOUR);
  expect([story.versions(), story.row().state, story.openIssues()]).toEqual([["1", "1"], "Waiting", []]);
});

test("a named check that the policy gains stops the rest of a partial apply, also in an emergency", async () => {
  const story = await start(ON_CALL);
  await story.approveAndMerge(await story.targeted(prod({ version: "2", extra: "1" })));
  await story.ship({ [POLICY]: policy(ON_CALL, { checks: [{ name: "cost", run: "false" }] }) });
  const [rest] = story.openIssues();
  await story.say(rest.number, "dave", EMERGENCY);
  expect(story.lastComment(rest.number)).toContain("The check `cost` failed");
  expect(story.inputs()).toEqual({ version: "2" });
});

test("a partly applied cluster that is renamed by a bot keeps asking about the rest", async () => {
  const story = await start({ authors: [BOT.by], approvals: 0 });
  const resources = { version: "2", extra: "1" };
  await story.approveAndMerge(await story.targeted(prod(resources)));
  const spec = { name: "live", renamedFrom: "prod", after: ["staging"] };
  await story.run(story.github.merge(await story.open(clusterFiles(resources, { spec }), BOT)));
  await story.after(HOUR);
  expect([story.inputs(), story.row("live").state]).toEqual([{ version: "2" }, "Partly applied"]);
});

test("what a bump that needs no review undoes after its wait is reported, and /retry then does nothing", async () => {
  const story = await start(WINDOW, { authors: [BOT.by], plan: "no-destroy", approvals: 0 });
  const number = await story.open(addon("dns"), BOT);
  await story.run(story.github.merge(number));
  story.changeByHand("version", "9");
  await story.after(10 * HOUR);
  expect(story.lastComment(number)).toMatch(/^## Applied prod[^]*terraform_data.version/);
  expect(story.row().last).toBe(`#${number}, with no review`);
  await story.say(number, "alice", "/retry");
  expect(story.lastComment(number)).toContain("`/retry` from `alice` was not carried out.");
});

test.each([
  ["prod", "before"],
  ["prod*", "before"],
  ["prod*", "after"],
])("/freeze %s %s a rename outlasts `renamedFrom`, and its author's rights", async (pattern, when) => {
  const story = await start();
  const live = (version, more = {}) => clusterFiles({ version }, { spec: { name: "live", ...more } });
  const freeze = () => story.say(1, "carol", `/freeze ${pattern} audit`);
  if (when === "before") await freeze();
  await story.ship(live("1", { renamedFrom: "prod" }));
  if (when === "after") await freeze();
  story.github.setUser("carol", "read");
  await story.ship(live("2"));
  expect([story.inputs(), story.row("live").state]).toEqual([{ version: "1" }, "Waiting"]);
  await story.say(1, "bob", "/unfreeze live");
  expect(story.inputs()).toEqual({ version: "2" });
});

test("a cluster that was let out of a freeze stays so under its new name", async () => {
  const story = await start();
  await story.say(1, "bob", "/freeze holidays");
  await story.say(1, "bob", "/unfreeze prod");
  await story.ship(clusterFiles({ version: "1" }, { spec: { name: "live", renamedFrom: "prod" } }));
  await story.ship(clusterFiles({ version: "2" }, { spec: { name: "live" } }));
  expect(story.inputs()).toEqual({ version: "2" });
});
