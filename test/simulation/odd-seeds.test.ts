import { expect, test } from "vitest";
import { runHalf } from "./schedule.ts";

test("Slipway keeps its promises in every schedule with an odd seed", { timeout: 1_800_000 }, async () => {
  const { account, rare } = await runHalf(1);
  if (account) expect.fail(account);
  expect(rare).toEqual([]);
});
