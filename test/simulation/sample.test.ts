import { expect, test } from "vitest";
import { runSchedule } from "./schedule.ts";

/** The unit tier's share of the search that all-seeds.test.ts makes. */
const SEEDS = Array.from({ length: 30 }, (_, index) => index + 1);

test.each(SEEDS)("Slipway keeps its promises in the schedule of seed %d", async (seed) => {
  const { failure, trace } = await runSchedule(seed);
  expect(failure, trace.join("\n")).toBeUndefined();
});
