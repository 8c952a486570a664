import { expect, test } from "vitest";
import { recipe } from "../support/recipe.ts";
import { bump, DAY, HOUR, startPromotion } from "./harness/promotion.ts";

test("the recipe for promotion brings a change to prod a day later, in working hours", async () => {
  const story = await startPromotion(recipe("Promotion", 1));
  await story.ship(bump("2"));
  await story.after(DAY + HOUR);
  expect(story.versions()).toEqual(["2", "1"]);
  await story.after(8 * HOUR);
  expect(story.versions()).toEqual(["2", "2"]);
});

test("the recipe for a freeze holds prod for its time", async () => {
  const story = await startPromotion([]);
  await story.say(1, "bob", recipe("A freeze"));
  await story.ship(bump("2"));
  await story.after(3 * DAY);
  expect(story.versions()).toEqual(["2", "1"]);
  await story.after(DAY);
  expect(story.versions()).toEqual(["2", "2"]);
});
