import type { Action } from "./change.ts";
import type { RunId } from "./forge.ts";
import type { PlanPart } from "./part.ts";
import type { Wait } from "./wait.ts";

export const MAX_REASON_LENGTH = 200;

/** An `/approve --emergency` that is in force. `at` is by GitHub's clock. */
export interface Emergency {
  by: string;
  reason: string;
  at: number;
  thread: number;
}

/** What is known of an override when its apply begins. */
export interface OverrideStart {
  id: string;
  kind: "emergency" | "break-glass";
  /** A login, or for a break-glass the name that git has. */
  by: string;
  reason?: string;
  at: number;
  /** The default branch's tip, or the terminal's `HEAD`. Empty in a clone that has no commit. */
  commit: string;
  /** The inputs that differed from `commit`. */
  uncommitted?: string[];
  /** The thread on which the emergency was declared. */
  thread?: number;
  /** The threads whose changes waited for the cluster. */
  overtook: number[];
  /** What the apply would have waited for. */
  passed?: Wait[];
}

/** An apply that went around the usual rules, and so is reviewed afterwards. */
export interface Override extends OverrideStart {
  /** While its apply runs: the journal's entries after this one are its own. */
  runsFrom?: number;
  ending?: OverrideEnding;
  /** The issue that asks for its review. */
  issue?: number;
  /** The run that is to write that issue and tell the threads. If it ends first, the next one does. */
  tellingBy?: RunId;
  /** The issue says all that is here, and the threads know of it. */
  told?: boolean;
}

export interface OverrideEnding {
  result: "applied" | "no-changes" | "blocked" | "failed" | "interrupted";
  part?: PlanPart;
  /** What the engine began. `more` counts those that there is no room for. */
  changes: { stage: string; address: string; action: Action; done: boolean }[];
  more: number;
}
