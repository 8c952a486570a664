import { expect, test } from "vitest";
import { bump, DAY, HOUR, startPromotion } from "./harness/promotion.ts";
import { clusterFiles } from "./harness/story.ts";

/** #1 is the pull request that made the clusters, long applied. */
const ANY = 1;

test("a freeze stops what needs no approval, is shown before the merge, and /unfreeze applies it", async () => {
  const story = await startPromotion([{ authors: ["renovate[bot]"], approvals: 0 }]);
  const { id } = await story.say(ANY, "bob", "/freeze prod Black Friday @all <b>");
  expect(story.github.reactions(id)).toEqual(["+1"]);
  expect(story.lastComment(ANY)).toContain("**Frozen: prod** (“Black Friday `@all` `<b>`”)");

  const number = await story.open(bump("2"), { by: "renovate[bot]" });
  expect(story.planComment(number)).toContain("prod will wait** for the freeze by `bob` on #1");
  expect(await story.run(story.github.merge(number))).toMatchObject({ result: "postponed", code: 0 });
  await story.after(30 * DAY);
  expect(story.versions()).toEqual(["2", "1"]);
  await story.say(ANY, "carol", "/unfreeze prod");
  expect(story.versions()).toEqual(["2", "2"]);
});

test("a freeze with --for ends by itself, and with no name it holds clusters that come later", async () => {
  const story = await startPromotion([{ approvalMaxAge: "1h" }]);
  await story.say(ANY, "bob", "/freeze --for 3d audit");
  const { number } = await story.ship({ ...bump("2"), ...clusterFiles({ a: "1" }, { name: "edge" }) });
  expect(story.outcomes(number)).toEqual([expect.stringContaining("**Fri 2030-01-04 00:0")]);
  await story.say(ANY, "bob", "/unfreeze staging");
  expect([story.versions(), story.inputs("edge")]).toEqual([["2", "1"], {}]);
  await story.after(3 * DAY + HOUR);
  expect([story.versions(), story.inputs("edge")]).toEqual([["2", "2"], { a: "1" }]);
});

test("a /freeze and an /unfreeze whose runs were dropped are found, behind any number of comments", async () => {
  const story = await startPromotion([]);
  const { github } = story;
  const number = await story.approved(bump("2"));
  const dropped = github.comment(ANY, "bob", "/freeze incident");
  for (let count = 0; count < 120; count++) github.comment(ANY, "dave", `chat ${count}`);
  expect(await story.run(github.merge(number))).toMatchObject({ result: "postponed", code: 0 });
  expect([story.versions(), story.outcomes(number).length]).toEqual([["1", "1"], 1]);

  github.comment(ANY, "bob", "/unfreeze");
  await story.after(HOUR);
  expect(story.versions()).toEqual(["2", "2"]);
  await story.run(dropped);
  await story.ship(bump("3"));
  expect(story.versions()).toEqual(["3", "3"]);
});

test("a freeze that comes between a fleet's route and its job stops the job", async () => {
  const story = await startPromotion([]);
  const number = await story.approved(bump("2", ["prod"]));
  const fleet = await story.fleet(story.github.merge(number));
  story.github.comment(ANY, "bob", "/freeze prod incident");
  await fleet.finish();
  expect(story.versions()).toEqual(["1", "1"]);
  expect(story.lastComment(number)).toContain("`/unfreeze prod`");
});

test("only approvers freeze and unfreeze, each their own clusters, on any thread", async () => {
  const story = await startPromotion([{ clusters: "prod", approvers: ["@acme/sre"] }]);
  const { github } = story;
  github.setTeam("@acme/sre", ["bob"]);
  const { number } = github.openPull({ "notes.md": "1" }, { base: "other" });
  github.comment(number, "mallory", "/freeze prod no access");
  await story.say(number, "carol", "/freeze everything stops");
  expect(story.lastComment(number)).toMatch(/Frozen: staging\*\*[^]*only partly[^]*not an approver for prod/);
  await story.ship(bump("2", ["prod"]));
  expect(story.versions()).toEqual(["1", "2"]);

  await story.say(number, "bob", "/freeze pro* release");
  await story.say(number, "carol", "/unfreeze");
  await story.ship(bump("3"));
  expect(story.versions()).toEqual(["3", "2"]);
});

test("a freeze outlasts the deletion of its comment, and a rename", async () => {
  const story = await startPromotion([]);
  const event = story.github.comment(ANY, "bob", "/freeze prod incident");
  story.github.deleteComment(event.id);
  await story.run(event);
  await story.ship(clusterFiles({ version: "2" }, { spec: { name: "live", renamedFrom: "prod" } }));
  expect(story.versions()).toEqual(["1", "1"]);
  await story.say(ANY, "bob", "/unfreeze live");
  expect(story.versions()).toEqual(["1", "2"]);
});

test.each([
  ["/freeze", "It needs a reason."],
  ["/freeze prod", "It needs a reason."],
  ["/freeze prod --for 3 sale", "needs a duration"],
  ["/freeze prod --until monday", "There is no flag"],
  ["/freeze prod,qa sale", "There is no cluster `qa`"],
  ["/freeze qa-* sale", "There is no cluster `qa-*`"],
  ["/unfreeze qa", "There is no cluster `qa`"],
  ["/unfreeze prod", "There is no freeze on prod."],
])("%s is answered once, and freezes nothing", async (line, why) => {
  const story = await startPromotion([]);
  await story.say(ANY, "bob", line);
  await story.ship(bump("2"));
  expect(story.github.botComments(ANY).filter((body) => body.includes(why))).toHaveLength(1);
  expect(story.versions()).toEqual(["2", "2"]);
});

test("with no freeze, a run looks for one once if it applies, and otherwise not at all", async () => {
  const story = await startPromotion([]);
  const looks = ({ log }) => log.match(/newest comments|freeze/g)?.length ?? 0;
  const opened = story.github.openPull(bump("2"));
  const runs = [await story.run(opened), await story.say(opened.number, "bob", "/approve")];
  runs.push(await story.run(story.github.merge(opened.number)), await story.after(DAY));
  expect(runs.map(looks)).toEqual([0, 0, 1, 0]);
});

test("/unfreeze applies what waited, also on an open pull request that has yet to be planned", async () => {
  const story = await startPromotion([]);
  await story.say(ANY, "bob", "/freeze prod audit");
  await story.ship(bump("2"));
  const { number } = story.github.openPull(bump("3"));
  await story.say(number, "bob", "/unfreeze prod");
  expect(story.versions()).toEqual(["2", "2"]);
});
