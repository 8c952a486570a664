import { expect, test } from "vitest";
import { runSchedule } from "./schedule.ts";

const { SLIPWAY_SEED, SLIPWAY_TRACE } = process.env;

test.each(SLIPWAY_SEED ? [Number(SLIPWAY_SEED)] : [1, 2, 3, 4, 5])("seed %d always runs the same way", async (seed) => {
  const options = { verbose: !SLIPWAY_SEED || SLIPWAY_TRACE === "calls" };
  const result = await runSchedule(seed, options);
  if (SLIPWAY_SEED) console.log(result.trace.join("\n"));
  expect(result.failure).toBeUndefined();
  // The second time, Slipway's caches are warm.
  expect(await runSchedule(seed, options)).toEqual(result);
});
