import { formatDuration } from "../lib/duration.ts";
import {
  commandThatEnds,
  DAYS,
  isOverdue,
  type ApplyWindow,
  type Day,
  type Wait,
  type Waiting,
} from "../model/wait.ts";
import type { Formatter } from "./formatter.ts";
import { capitalise, joinList, joinSentences } from "./phrases.ts";

/** As in "Mon 2027-01-04 09:00 UTC". */
export function formatTime(at: number): string {
  const time = new Date(at);
  return `${time.toUTCString().slice(0, 3)} ${time.toISOString().slice(0, 16).replace("T", " ")} UTC`;
}

function describeDays(days: Day[]): string {
  const sorted = DAYS.filter((day) => days.includes(day));
  if (sorted.length === DAYS.length) return "daily";
  const isRange = sorted.length > 2 && DAYS.join().includes(sorted.join());
  return isRange ? [sorted[0] ?? "", sorted.at(-1) ?? ""].map(capitalise).join("–") : sorted.map(capitalise).join(", ");
}

export function describeWindow({ days, from, to, timezone }: ApplyWindow): string {
  const clock = (minutes: number) =>
    [Math.floor(minutes / 60), minutes % 60].map((part) => String(part).padStart(2, "0")).join(":");
  return `${describeDays(days)} ${clock(from)}–${clock(to)} ${timezone}`;
}

/** What follows "waits", as in "for its window (…)". */
export function describeWait(wait: Wait, { code, name, text }: Formatter): string {
  switch (wait.kind) {
    case "freeze": {
      const ends = wait.until === undefined ? "" : `, which ends ${formatTime(wait.until)}`;
      return `for the freeze by ${code(wait.by)} on #${wait.thread} (“${text(wait.reason)}”)${ends}`;
    }
    case "window": {
      const lists = wait.windows.map((windows) => joinList(windows, describeWindow, "or"));
      return `for its window (${lists.join("; and also ")})`;
    }
    case "soak":
      return `for the change to soak in ${joinList(wait.after, name)} for ${formatDuration(wait.soakMs)}`;
    case "after":
      return `for ${joinList(wait.after, name)} to be applied`;
  }
}

function waitCommand(wait: Wait, cluster: string, { command }: Formatter): string | undefined {
  const words = commandThatEnds(wait, cluster);
  return words && command(...words);
}

export function describeWaits(waits: Wait[], format: Formatter, joiner = "and"): string {
  return waits.map((wait) => describeWait(wait, format)).join(`, ${joiner} `);
}

/** Why a cluster waits, until when, and what would end that sooner. */
export function describeWaiting(cluster: string, { waits, until }: Waiting, format: Formatter): string {
  const commands = [...new Set(waits.flatMap((wait) => waitCommand(wait, cluster, format) ?? []))];
  return joinSentences(
    `It waits ${describeWaits(waits, format)}.`,
    waits.some(isOverdue) && "Newer changes keep restarting that time.",
    `The first run after ${until === undefined ? "that" : `**${formatTime(until)}**`} applies it, with no new approval.`,
    commands.length > 0 && `To go ahead sooner, an approver can comment ${joinList(commands, String)}.`,
  );
}
