import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { bump, DAY, HOUR, startPromotion } from "./harness/promotion.ts";

const RECIPES = readFileSync(new URL("../../docs/recipes.md", import.meta.url), "utf8");
const blocksUnder = (heading: string) =>
  [
    ...RECIPES.split(`\n## ${heading}\n`)[1]
      .split("\n## ")[0]
      .matchAll(/```\w+\n([^]*?)```/g),
  ].map(([, text]) => text);

test("the recipe for promotion brings a change to prod a day later, in working hours", async () => {
  const story = await startPromotion(blocksUnder("Promotion").find((text) => text.includes("rules:")));
  await story.ship(bump("2"));
  await story.after(DAY + HOUR);
  expect(story.versions()).toEqual(["2", "1"]);
  await story.after(8 * HOUR);
  expect(story.versions()).toEqual(["2", "2"]);
});

test("the recipe for a freeze holds prod for its time", async () => {
  const story = await startPromotion([]);
  await story.say(1, "bob", blocksUnder("A freeze")[0]);
  await story.ship(bump("2"));
  await story.after(3 * DAY);
  expect(story.versions()).toEqual(["2", "1"]);
  await story.after(DAY);
  expect(story.versions()).toEqual(["2", "2"]);
});
