import { expect, test } from "vitest";
import { HOUR, startPromotion } from "./harness/promotion.ts";

const checked = ({ results }) => results.map(({ name }) => name);

test("driftEvery spares a cluster until its time has nearly passed, but not from a run by hand", async () => {
  const story = await startPromotion([{ clusters: "prod", driftEvery: "24h" }]);
  expect(checked(await story.after(12 * HOUR))).toEqual(["staging"]);
  expect(checked(await story.after(12 * HOUR))).toEqual(["staging", "prod"]);
  expect(checked(await story.after(22 * HOUR))).toEqual(["staging"]);
  expect(checked(await story.after(1.5 * HOUR))).toEqual(["staging", "prod"]);
  expect(checked(await story.run({ kind: "sweep", by: "github-actions[bot]" }))).toEqual(["staging"]);
  expect(checked(await story.run({ kind: "sweep", by: "bob" }))).toEqual(["staging", "prod"]);
});

test("a check that failed is made again by the next scheduled run, and one that found drift is not", async () => {
  const story = await startPromotion([{ driftEvery: "24h" }]);
  story.changeByHand("version", "9", "prod");
  story.cloud.failNext("plan");
  expect((await story.after(24 * HOUR)).result).toBe("failed");
  expect(checked(await story.after(HOUR))).toHaveLength(1);
  expect(checked(await story.after(HOUR))).toEqual([]);
  expect(story.github.issues()).toMatchObject([{ open: true }]);
});
