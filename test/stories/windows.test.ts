import { expect, test } from "vitest";
import { bump, DAY, HOUR, startPromotion } from "./harness/promotion.ts";
import { POLICY, policyOf } from "./harness/story.ts";

const windows = [{ days: ["mon", "tue", "wed", "thu"], from: "09:00", to: "16:00", timezone: "America/New_York" }];
const RULES = [{ clusters: "prod", windows, approvalMaxAge: "1h" }];

test("an apply waits for its window, and /apply is told so", async () => {
  const story = await startPromotion(RULES);
  const number = await story.approved(bump("2"));
  expect(story.planComment(number)).toMatch(
    /prod will wait\*\* for its window \(Mon–Thu 09:00–16:00 America\/New_York\)/,
  );
  await story.run(story.github.merge(number));
  expect(story.lastComment(number)).toContain("**Tue 2030-01-01 14:00 UTC**");
  await story.say(number, "bob", "/apply --skip-after");
  expect(story.outcomes(number).filter((body) => body.includes("postponed"))).toHaveLength(2);
  await story.after(13 * HOUR);
  expect(story.versions()).toEqual(["2", "1"]);
  await story.after(HOUR);
  expect(story.versions()).toEqual(["2", "2"]);
});

test("a soak that ends outside the window waits for the next", async () => {
  const story = await startPromotion([{ ...RULES[0], soak: "3d" }]);
  const { number } = await story.ship(bump("2"));
  expect(story.lastComment(number)).toContain("**Mon 2030-01-07 14:00 UTC**");
  await story.after(4 * DAY);
  await story.after(2 * DAY + 15 * HOUR);
  expect([story.versions(), story.outcomes(number).length]).toEqual([["2", "2"], 3]);
});

test("windows come from the tip's policy, and one that cannot be read opens none", async () => {
  const story = await startPromotion(RULES);
  await story.ship(bump("2"));
  await story.run(story.github.push({ [POLICY]: "rules: [" }));
  expect(story.versions()).toEqual(["2", "1"]);
  await story.run(story.github.push(policyOf()));
  expect(story.versions()).toEqual(["2", "2"]);
});

test("a fleet's job that starts after the window has closed applies nothing", async () => {
  const story = await startPromotion([{ clusters: "prod", windows }]);
  story.github.advance(20 * HOUR);
  const number = await story.approved(bump("2", ["prod"]));
  const fleet = await story.fleet(story.github.merge(number));
  story.github.advance(2 * HOUR);
  await fleet.finish();
  expect(story.versions()).toEqual(["1", "1"]);
  expect(story.lastComment(number)).toContain("**Wed 2030-01-02 14:00 UTC**");
  await story.after(17 * HOUR);
  expect(story.versions()).toEqual(["1", "2"]);
});

test("a hold during the wait parks the cluster, and its time counts towards approvalMaxAge", async () => {
  const story = await startPromotion(RULES);
  const { number } = await story.ship(bump("2", ["prod"]));
  await story.say(number, "carol", "/hold");
  expect(story.record()).toMatchObject({ parked: { why: "blocked" } });
  story.github.advance(15 * HOUR);
  expect((await story.say(number, "carol", "/unhold")).result).toBe("blocked");
  expect(story.lastComment(number)).toContain("has expired");
});

test("the repair of drift waits for the window too", async () => {
  const story = await startPromotion(RULES);
  story.changeByHand("version", "9", "prod");
  await story.after(0);
  const [{ number }] = story.github.issues();
  expect((await story.say(number, "bob", "/approve")).result).toBe("postponed");
  await story.after(HOUR);
  await story.after(14 * HOUR);
  expect([story.versions(), story.github.issues()[0].open]).toEqual([["1", "1"], false]);
});
