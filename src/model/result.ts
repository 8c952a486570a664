import type { Blocker } from "./approval.ts";
import type { ChangeEnding } from "./change-ending.ts";
import type { Action } from "./change.ts";
import type { Attempt, Diagnostic, Step } from "./diagnostic.ts";
import type { Observation } from "./inputs.ts";
import type { LockHolder } from "./lock-holder.ts";
import type { PlanPart } from "./part.ts";
import type { PreviewOutcome } from "./preview.ts";
import type { Finding } from "./problem.ts";
import type { Waiting } from "./wait.ts";

export interface StageResult {
  name: string;
  deferred: boolean;
  /** What was planned; after an apply, what it set out to do, with `done` on what it finished, and how each ended. */
  changes: ({ address: string; action: Action; protected: boolean; done?: boolean } & Partial<ChangeEnding>)[];
  attempts: Attempt[];
  /** Why it failed. */
  diagnostics: Diagnostic[];
  /** What still differs after a clean apply, with the `volatile` lines that would accept it. */
  unconverged: { address: string; action: Action; volatile: string[] }[];
}

export interface AssetsResult {
  folder: string;
  /** Relative to the folder. Only those that changed. */
  files: string[];
  /** Sensitive, with no `encryptTo` to encrypt them to. */
  leftOut: string[];
  /** Files that could not be saved, and why. */
  refused: Finding[];
  branch?: string;
  commit?: string;
  /** The branch is protected, so they wait in this pull request. */
  pull?: number;
  /** They are saved, but somebody must act before they reach the protected branch. */
  notice?: Finding;
}

/** Why due work was left for a later run. */
export type Postponed =
  | { why: "locked"; holder: LockHolder }
  /** For a freeze, a window or a soak. */
  | ({ why: "waits" } & Waiting)
  /** Something was merged while an open pull request holds the cluster. */
  | { why: "reserved"; pull: number }
  | { why: "deadline" }
  | { why: "cancelled" }
  /** A fleet's job left no result, and the ledger shows no change that it began. */
  | { why: "never-started"; environment?: string }
  /** The cluster or its inputs changed while it was checked for drift, or after its apply had stopped. */
  | { why: "overtaken" };

/** What came of planning or applying one cluster. Plain JSON, with no secret. */
export interface ClusterResult {
  name: string;
  result: "no-changes" | "changes" | "applied" | "blocked" | "failed" | "postponed";
  stages: StageResult[];
  blockers: Blocker[];
  /** Failures that belong to no stage. */
  findings: Finding[];
  postponed?: Postponed;
  /** Only this was applied, or found to match. */
  part?: PlanPart;
  /** It is the result of a check for drift, so nothing was to be applied. */
  driftCheck?: boolean;
  assets?: AssetsResult;
  /** What was learnt of its inputs, and no plan comment has said. */
  observation?: Observation;
  /** In a run's report: the pull request or cluster issue that tells of it. */
  thread?: number;
  /** The commit that was worked on. */
  commit?: string;
  /** The open pull request whose changes were to be applied. */
  reservedBy?: number;
  /** Names an apply of the default branch that succeeded, so that its outcome is posted once. */
  applyId?: string;
  /** For one pull request: the cluster converged without its change, which had been taken back. */
  superseded?: boolean;
  /** Slipway let go of the cluster as it was, so it need not match its files. */
  abandoned?: boolean;
  preview?: PreviewOutcome;
  /** This run only found it so. `changed` has the objects that no longer are as they were last applied. */
  parked?: { why: "blocked" | "failed"; threads: number[]; changed?: string[] };
}

export function clusterResult(name: string, result: ClusterResult["result"], more: Partial<ClusterResult> = {}) {
  return { name, result, stages: [], blockers: [], findings: [], ...more } satisfies ClusterResult;
}

/** Another process holds the cluster's lock, so its work stays due. */
export function lockedResult(name: string, holder: LockHolder): ClusterResult {
  return clusterResult(name, "postponed", { postponed: { why: "locked", holder } });
}

/** The apply did all that it set out to do, which may be only a part. */
export function hasSucceeded({ result }: ClusterResult): boolean {
  return result === "applied" || result === "no-changes";
}

/** The cluster is as its spec says, whether or not anything had to be applied. */
export function hasConverged(result: ClusterResult): boolean {
  return hasSucceeded(result) && !result.part;
}

/** It failed in a plan, before any apply had begun. */
export function failedToPlan({ result, stages }: ClusterResult): boolean {
  const wasApplied = ({ attempts, changes }: StageResult) =>
    attempts.some(({ step }) => step === "apply") ||
    changes.some(({ done, outcome }) => done === true || (outcome ?? "not-started") !== "not-started");
  const failedPlan = ({ attempts, diagnostics }: StageResult) =>
    diagnostics.length > 0 && attempts.at(-1)?.step !== "ready" && attempts.at(-1)?.outcome !== "ok";
  return result === "failed" && stages.some(failedPlan) && !stages.some(wasApplied);
}

export function failedOnStateLock({ stages }: ClusterResult): boolean {
  return stages.some(({ diagnostics }) => diagnostics.some(({ summary }) => /acquiring the state lock/i.test(summary)));
}

/** Something that happens while a cluster is worked on. Its text is free of secrets. */
export type Progress = { cluster: string; stage?: string } & (
  | { kind: "step"; step: Step; attempt: number; attempts: number; timeoutMs: number }
  | { kind: "retry"; step: Step; cause: string; waitMs: number; timeoutMs: number }
  | { kind: "extended"; timeoutMs: number }
  | { kind: "change"; address: string; state: "started" | "completed" | "failed"; done: number; total: number }
  | { kind: "waiting"; reason: string }
  /** A line from a tool. */
  | { kind: "output"; line: string }
);
