import { expect, test } from "vitest";
import { runFleetChain } from "./harness/platform.ts";
import { bump, DAY, HOUR, startPromotion } from "./harness/promotion.ts";
import { clusterFiles, policyOf } from "./harness/story.ts";

const SOAK = [{ approvalMaxAge: "2h" }, { clusters: "prod", soak: "24h" }];

test("prod gets a change a day after staging, is told so once, and its approval does not age meanwhile", async () => {
  const story = await startPromotion(SOAK);
  const number = await story.approved(bump("2"));
  expect(story.planComment(number)).toContain(
    "**After the merge, prod will wait** for the change to soak in staging for 1d.",
  );
  expect(story.planComment(number)).toContain("That applies staging.");

  expect(await story.run(story.github.merge(number))).toMatchObject({ result: "postponed", code: 0 });
  expect(story.lastComment(number)).toMatch(
    /Apply postponed for prod[^]*first run after \*\*Wed 2030-01-02 00:0\d UTC/,
  );
  expect(story.planComment(number)).toContain("**prod waits** for the change to soak");
  const writes = story.ledgerWrites();
  expect(await story.after(23 * HOUR)).toMatchObject({ result: "postponed", code: 0 });
  expect([story.versions(), story.github.issues(), story.ledgerWrites()]).toEqual([["2", "1"], [], writes]);

  expect((await story.after(3 * HOUR)).result).toBe("applied");
  expect(story.versions()).toEqual(["2", "2"]);
  expect(story.outcomes(number).map((body) => body.split("\n")[0])).toEqual([
    "## Applied staging",
    "## Apply postponed for prod",
    "## Applied prod",
  ]);
  expect(story.planComment(number)).not.toContain("prod waits");
});

test("a revert during the soak means that prod never gets the change", async () => {
  const story = await startPromotion(SOAK);
  const { number } = await story.ship(bump("2"));
  story.github.advance(5 * HOUR);
  await story.ship(bump("1"));
  expect(story.lastComment(number)).toContain("Superseded");
  expect((await story.after(2 * DAY)).result).toBe("no-changes");
  expect(story.record().journal).toHaveLength(1);
});

test("a change to prod alone does not wait, unless it is behind one that does", async () => {
  const story = await startPromotion(SOAK);
  await story.ship(bump("2", ["prod"]));
  expect(story.versions()).toEqual(["1", "2"]);

  const first = await story.ship(bump("3"));
  const number = await story.approved(bump("4", ["prod"]));
  expect(story.planComment(number)).toContain(`This plan carries along #${first.number}`);
  expect((await story.run(story.github.merge(number))).result).toBe("postponed");
  expect([story.outcomes(number).length, story.outcomes(first.number).length]).toEqual([1, 2]);
  await story.after(DAY + HOUR);
  expect(story.versions()).toEqual(["3", "4"]);
});

test("newer changes restart the time, and after three soaks an issue offers --skip-after, to approvers", async () => {
  const story = await startPromotion([{ clusters: "prod", soak: "24h", approvers: ["bob"] }]);
  const { number } = await story.ship(bump("2"));
  for (const version of ["3", "4", "5", "6"]) {
    await story.after(19 * HOUR);
    if (version !== "6") expect(story.github.issues()).toEqual([]);
    await story.ship(bump(version, ["staging"]));
  }
  expect(story.github.issues()).toMatchObject([
    { open: true, body: expect.stringContaining("`/apply prod --skip-after`") },
  ]);

  await story.say(number, "carol", "/apply prod --skip-after");
  expect(story.github.botComments(number).join()).toContain("Only an approver of prod can end its soak.");
  expect(story.versions()).toEqual(["6", "1"]);
  await story.say(number, "bob", "/apply prod --skip-after");
  expect([story.versions(), story.github.issues()[0].open]).toEqual([["6", "2"], false]);
});

test("a pull request cannot lift its own soak", async () => {
  const story = await startPromotion(SOAK);
  await story.ship({ ...bump("2"), ...policyOf() });
  expect(story.versions()).toEqual(["2", "1"]);
});

test("a cluster behind one that soaks is postponed too, and its approval lasts", async () => {
  const story = await startPromotion(SOAK);
  await story.ship(clusterFiles({ version: "1" }, { name: "edge", spec: { after: ["prod"] } }));
  const { results } = await story.ship(bump("2", ["staging", "prod", "edge"]));
  expect(results.map(({ result }) => result)).toEqual(["applied", "postponed", "postponed"]);
  await story.after(DAY + HOUR);
  expect(story.inputs("edge")).toEqual({ version: "2" });
});

test("a soak with no after shuts the gate, and stops an apply that got past it", async () => {
  const story = await startPromotion([]);
  const opened = story.github.openPull(policyOf({ soak: "1h" }));
  await story.run(opened);
  expect(story.gate(opened.number)).toBe("failure");
  expect(story.planComment(opened.number)).toMatch(/staging.* has a .*soak.*, but no .*after/);

  await story.run(story.github.merge(opened.number));
  expect((await story.run(story.github.merge(await story.approved(bump("2", ["staging"]))))).result).toBe("blocked");
});

test("the fleet workflow gives a cluster that waits no job", async () => {
  const story = await startPromotion(SOAK);
  const number = await story.approved(bump("2"));
  expect(await runFleetChain(story, story.github.merge(number))).toEqual([["apply 1 staging"]]);
  story.github.advance(HOUR);
  await runFleetChain(story, story.github.schedule());
  expect(story.outcomes(number).filter((body) => body.includes("postponed"))).toHaveLength(1);
  story.github.advance(DAY);
  await runFleetChain(story, story.github.schedule());
  expect(story.versions()).toEqual(["2", "2"]);
});

test("a rename does not take a change out of its soak", async () => {
  const story = await startPromotion([{ clusters: "prod*", soak: "24h" }]);
  await story.ship(bump("2"));
  const spec = { name: "production", renamedFrom: "prod", after: ["staging"] };
  await story.run(story.github.merge(await story.approved(clusterFiles({ version: "2" }, { spec }))));
  await story.say(story.record("production").issue, "bob", "/approve");
  expect(story.record("production").waiting.waits).toMatchObject([{ kind: "soak" }]);
});
