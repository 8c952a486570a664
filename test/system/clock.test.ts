import { getEventListeners } from "node:events";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { systemClock } from "../../src/system/clock.ts";

const DAY = 86_400_000;
beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

test("a timer beyond Node's limit fires on time, and can be cancelled late", () => {
  const [kept, cancelled] = [vi.fn(), vi.fn()];
  systemClock.after(60 * DAY, kept);
  const cancel = systemClock.after(60 * DAY, cancelled);
  vi.advanceTimersByTime(60 * DAY - 1);
  expect(kept).not.toHaveBeenCalled();
  cancel();
  vi.advanceTimersByTime(1);
  expect(kept).toHaveBeenCalledOnce();
  expect(cancelled).not.toHaveBeenCalled();
});

test("an abort ends a sleep, and leaves no timer or listener", async () => {
  const controller = new AbortController();
  const sleeping = systemClock.sleep(DAY, controller.signal);
  controller.abort();
  await sleeping;
  await systemClock.sleep(DAY, controller.signal);
  expect(vi.getTimerCount()).toBe(0);
  expect(getEventListeners(controller.signal, "abort")).toEqual([]);
});
