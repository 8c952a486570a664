import { memoize } from "../lib/memoize.ts";
import { DAYS, type ApplyWindow } from "./wait.ts";

/* Windows go by the clock on the wall, so they follow daylight saving. */

const MINUTE = 60_000;
/** Clocks are only ever changed on a quarter of an hour. */
const QUARTER = 15 * MINUTE;
/** Two weeks, because a change of the clocks can swallow one week's window. */
const HORIZON = 15 * 24 * 60 * MINUTE;

const formats = new Map<string, Intl.DateTimeFormat>();

function wallClock(at: number, timeZone: string): { day: number; minute: number } {
  const fields = { weekday: "short", hour: "numeric", minute: "numeric", hourCycle: "h23" } as const;
  const parts = memoize(
    formats,
    timeZone,
    () => new Intl.DateTimeFormat("en-US", { ...fields, timeZone }),
  ).formatToParts(at);
  const part = (name: string) => parts.find(({ type }) => type === name)?.value.toLowerCase();
  return {
    day: DAYS.findIndex((day) => day === part("weekday")),
    minute: Number(part("hour")) * 60 + Number(part("minute")),
  };
}

function isWithin({ days, from, to, timezone }: ApplyWindow, at: number): boolean {
  const { day, minute } = wallClock(at, timezone);
  const opensOn = (index: number) => days.some((one) => one === DAYS.at(index));
  if (from < to) return opensOn(day) && minute >= from && minute < to;
  return (opensOn(day) && minute >= from) || (opensOn(day - 1) && minute < to);
}

/** One window of each list is open. */
export function isWindowOpen(lists: ApplyWindow[][], at: number): boolean {
  return lists.every((windows) => windows.some((one) => isWithin(one, at)));
}

/** The first moment from `start` on at which they are open. Nothing for lists that never overlap. */
export function nextOpening(lists: ApplyWindow[][], start: number): number | undefined {
  for (let at = start; at < start + HORIZON;) {
    if (isWindowOpen(lists, at)) return at;
    const onMinute = at - (at % MINUTE);
    const openings = lists
      .flat()
      .map(({ from, timezone }) => onMinute + (from - wallClock(at, timezone).minute) * MINUTE);
    at = Math.min(at - (at % QUARTER) + QUARTER, ...openings.filter((opening) => opening > onMinute));
  }
  return undefined;
}
