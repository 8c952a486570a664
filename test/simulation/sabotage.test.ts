import { afterEach, expect, test, vi } from "vitest";
import { runSchedule, SCHEDULES } from "./schedule.ts";

const coverage = vi.hoisted(() => ({ on: true }));

vi.mock(import("../../src/gate/coverage.ts"), async (original) => {
  const real = await original();
  return { ...real, uncovered: (...given) => (coverage.on ? real.uncovered(...given) : []) };
});

afterEach(() => void (coverage.on = true));

test.each([
  ["coverage", "nothing unapproved"],
  ["lock", "one writer"],
  ["journal", "nothing twice"],
])("with no %s, a schedule that otherwise passes breaks the check '%s'", async (safeguard, check) => {
  coverage.on = safeguard !== "coverage";
  const options = coverage.on ? { without: safeguard } : {};
  let seed = 1;
  while (seed <= SCHEDULES && (await runSchedule(seed, options)).failure?.check !== check) seed++;
  expect(seed).toBeLessThanOrEqual(SCHEDULES);

  coverage.on = true;
  expect((await runSchedule(seed)).failure).toBeUndefined();
});
