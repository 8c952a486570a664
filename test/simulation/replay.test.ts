import { expect, test } from "vitest";
import { runSchedule } from "./schedule.ts";

test.each([1, 2, 3, 4, 5])("seed %d always runs the same way", async (seed) => {
  const result = await runSchedule(seed, { verbose: true });
  expect(result.failure).toBeUndefined();
  // The second time, Slipway's caches are warm.
  expect(await runSchedule(seed, { verbose: true })).toEqual(result);
});
