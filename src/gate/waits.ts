import type { Freeze } from "../model/freeze.ts";
import type { Timing } from "../model/policy.ts";
import type { Wait, Waiting } from "../model/wait.ts";
import { isWindowOpen, nextOpening } from "../model/window.ts";

/** After this many soaks' time, an issue offers `--skip-after`. */
const OVERDUE_SOAKS = 3;

export interface WaitFacts extends Timing {
  now: number;
  /** Those in force. */
  freezes: Freeze[];
  /** The clusters that the change is to soak in, each with when it began to run it, if it has. */
  soaksIn: { cluster: string; since?: number }[];
  /** The clusters that it comes after, and that wait themselves. */
  behind: string[];
  waitingSince?: number;
}

export function freezeWait({ by, reason, thread, until }: Freeze): Wait {
  return { kind: "freeze", by, reason, thread, until };
}

/** Why an approved apply may not start now, and when it may. Nothing when it may now. */
export function findWaiting(facts: WaitFacts): Waiting | undefined {
  const { now, freezes, behind, windows = [] } = facts;
  const waits = [...freezes.map(freezeWait), ...findSoak(facts)];
  if (behind.length > 0) waits.unshift({ kind: "after", after: behind });
  const end = Math.max(now, ...waits.map((wait) => ("until" in wait ? wait.until : undefined) ?? Infinity));
  // A window matters only for the moment at which the rest is over.
  if (windows.length > 0 && (end === Infinity || !isWindowOpen(windows, end))) waits.push({ kind: "window", windows });
  if (waits.length === 0) return undefined;
  return { waits, until: end === Infinity ? undefined : nextOpening(windows, end) };
}

function findSoak({ now, soakMs, soaksIn, waitingSince = now }: WaitFacts): Wait[] {
  if (soakMs === undefined) return [];
  const young = soaksIn.filter(({ since = Infinity }) => now < since + soakMs);
  if (young.length === 0) return [];
  const end = Math.max(...young.map(({ since = Infinity }) => since + soakMs));
  const after = young.map(({ cluster }) => cluster);
  const overdue = now - waitingSince >= OVERDUE_SOAKS * soakMs && end !== Infinity;
  return [{ kind: "soak", after, soakMs, until: end === Infinity ? undefined : end, ...(overdue && { overdue }) }];
}
