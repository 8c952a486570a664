import { expect, test } from "vitest";
import { runHalf } from "./search.ts";

test("Slipway keeps its promises in every schedule with an odd seed", { timeout: 1_800_000 }, async () => {
  const { failureReport, rare } = await runHalf(1);
  if (failureReport) expect.fail(failureReport);
  expect(rare).toEqual([]);
});
