import { expect, test } from "vitest";
import { SCRIPT_CREATION } from "./edits.ts";
import { runSchedule } from "./schedule.ts";

const EVENT = "script retried with new lines";
/** The odds that seeds draw make the event too rare to be checked. */
const odds = { script: 1, cloudError: 0.8, manualChange: 0, drop: 0, runFault: 0, policy: 0, breakGlass: 0, fleet: 0 };

test("Slipway keeps its promises when a script is retried and its plan prints new lines", async () => {
  const counts = new Map();
  for (let seed = 1; seed <= 1000 && (counts.get(EVENT) ?? 0) < 5; seed++) {
    const { failure, trace } = await runSchedule(seed, { odds, edits: SCRIPT_CREATION, counts });
    expect(failure, trace.join("\n")).toBeUndefined();
  }
  expect(counts.get(EVENT)).toBeGreaterThanOrEqual(5);
});
