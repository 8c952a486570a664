import type { Action } from "./change.ts";
import type { HistoryEntry } from "./history.ts";
import type { LockHolder } from "./lock-holder.ts";
import type { TeardownCause } from "./preview.ts";
import type { Wait } from "./wait.ts";

/** One entry of `slipway log --json`. Times are ISO 8601. `by` is empty where the ledger has no name. */
export interface LoggedApply extends Omit<HistoryEntry, "at" | "journal"> {
  cluster: string;
  /** When it ended. Where that was not recorded, it was no later than `before`. */
  at?: string;
  before?: string;
  /** Those that the journal still has. */
  changes: { stage: string; address: string; action: Action; done: boolean }[];
}

export type StatusReason =
  | "never-applied"
  | "inputs-changed"
  | "upstream-changed"
  | "changed-input"
  | "partly-applied"
  | "unfinished"
  | "postponed"
  | "requested"
  | "no-spec"
  | "retired"
  | "reserved"
  | "unmerged"
  | "blocked"
  | "failed"
  | "waits"
  | "killed"
  | "unsaved-state"
  | "tool";

/** A command that frees a cluster, without its prefix. With no thread in `on`, it works on the dashboard. */
export interface NextCommand {
  command: string[];
  on: number[];
}

export interface PreviewStatus {
  template: string;
  pull: number;
  /** Once it has been applied. */
  expires?: string;
  teardown?: TeardownCause;
}

/** Where a cluster stands: a row of the dashboard, and an entry of `slipway status --json`. Times are ISO 8601, but in `waits`. */
export interface ClusterStatus {
  name: string;
  state: "applied" | "due" | "parked" | "locked" | "drifted" | "unreadable";
  why?: StatusReason;
  /** The pull requests and issues where commands for it are given. */
  threads: number[];
  /** The clusters that its spec has it follow. */
  after?: string[];
  /** When it last matched git. */
  applied?: { commit: string; at: string };
  /** Of its control plane. */
  kubernetes?: string;
  last?: Omit<LoggedApply, "cluster" | "changes">;
  lock?: { holder: LockHolder; since: string };
  /** The open pull request that is its target, the head that was last asked for, and who did so when. */
  reservation?: { pull: number; head: string; by: string; at: string };
  /** The pull requests that left changes which were not merged. */
  unmerged?: number[];
  preview?: PreviewStatus;
  waitsFor?: string[];
  /** A freeze is listed also while nothing waits for it. */
  waits?: Wait[];
  until?: string;
  holds?: { by: string; reason: string; thread: number }[];
  /** The first line of what its last apply or plan failed with. */
  error?: string;
  rescued?: string;
  next?: NextCommand[];
}
