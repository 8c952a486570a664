import { expect, test } from "vitest";
import { runHalf } from "./search.ts";

test("Slipway keeps its promises in every schedule with an even seed", { timeout: 1_800_000 }, async () => {
  const { failureReport, rare } = await runHalf(2);
  if (failureReport) expect.fail(failureReport);
  expect(rare).toEqual([]);
});
