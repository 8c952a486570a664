import { afterEach, expect, test, vi } from "vitest";
import { runSchedule, SCHEDULES } from "./schedule.ts";

const coverage = vi.hoisted(() => ({ on: true }));

vi.mock(import("../../src/gate/coverage/coverage.ts"), async (original) => {
  const real = await original();
  return { ...real, findUncovered: (...given) => (coverage.on ? real.findUncovered(...given) : []) };
});

/** Many applies, which often fail and are meddled with, so that the search is short. */
const odds = { drop: 0, strike: 0, flake: 0.35, meddle: 0.5 };

afterEach(() => void (coverage.on = true));

test.each([
  ["coverage", "nothing unapproved"],
  ["lock", "one writer"],
  ["journal", "nothing twice"],
])("with no %s, a schedule that otherwise passes breaks the check '%s'", async (safeguard, check) => {
  coverage.on = safeguard !== "coverage";
  const options = coverage.on ? { odds, without: safeguard } : { odds };
  let seed = 1;
  while (seed <= SCHEDULES && (await runSchedule(seed, options)).failure?.check !== check) seed++;
  expect(seed).toBeLessThanOrEqual(SCHEDULES);

  coverage.on = true;
  expect((await runSchedule(seed, { odds })).failure).toBeUndefined();
});
