import type { RunId } from "./forge.ts";

export const DAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"] as const;
export type Day = (typeof DAYS)[number];

/** When applies may start. Times are minutes after midnight. One that ends before it begins runs into the next day. */
export interface ApplyWindow {
  /** The days on which it opens. */
  days: Day[];
  from: number;
  to: number;
  timezone: string;
}

/** Why an apply that is approved does not start yet. `until` is missing where that is not known. */
export type Wait =
  | { kind: "freeze"; by: string; reason: string; thread: number; until?: number }
  /** One window of each list must be open. */
  | { kind: "window"; windows: ApplyWindow[][] }
  /** `overdue`: newer changes have kept restarting the time. */
  | { kind: "soak"; after: string[]; soakMs: number; until?: number; overdue?: boolean }
  /** It comes after clusters that wait themselves. */
  | { kind: "after"; after: string[] };

export interface Waiting {
  waits: Wait[];
  /** When all of them are over, unless something changes. */
  until?: number;
}

/** What the ledger keeps of a cluster that waits. It stays due. */
export interface WaitRecord extends Waiting {
  since: number;
  /** The threads that were told, each with its `resumeCountFor` then, so that a later command gets an answer. */
  told: Record<string, number>;
  /** That run has yet to tell these of them. If it ends first, the next one does. */
  telling?: { by: RunId; threads: number[] };
}

/** A time for which these threads' changes waited. The last has no end while they still do. */
export interface WaitSpan {
  from: number;
  to?: number;
  threads: number[];
}

export function isOverdue(wait: Wait): boolean {
  return wait.kind === "soak" && wait.overdue === true;
}

/** The command with which an approver ends a wait, without its prefix. Only an emergency passes a window. */
export function commandThatEnds({ kind }: Wait, cluster: string): string[] | undefined {
  if (kind === "window") return undefined;
  return kind === "freeze" ? ["unfreeze", cluster] : ["apply", cluster, "--skip-after"];
}
