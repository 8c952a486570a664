import { expect, test } from "vitest";
import { costOfPushes } from "../support/many.ts";
import { startWorld } from "../support/world.ts";

test("a push takes at most 15 requests for 1 cluster or 200, and runs no engine when it leaves the inputs alone", async () => {
  const [one, many] = [
    await costOfPushes(await startWorld(), 1),
    await costOfPushes(await startWorld(), 200, { quick: true }),
  ];
  expect(many.planned).toBeGreaterThanOrEqual(200);
  for (const { changing, idle, idleRuns } of [one, many]) {
    expect(Math.max(changing, idle)).toBeLessThanOrEqual(15);
    expect(idleRuns).toBe(0);
  }
}, 1_800_000);
