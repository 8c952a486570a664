import type { ApplyAuthorization } from "../gate/authorize-apply.ts";
import type { Blocker } from "../model/approval.ts";
import type { Diagnostic } from "../model/diagnostic.ts";
import type { PlanPart } from "../model/part.ts";
import type { PlannedStage } from "../model/plan.ts";
import type { CheckFolders } from "../plan/checks.ts";
import type { StageRun } from "../plan/cluster-run.ts";
import { classifyAll } from "../retry/classify.ts";
import type { StateUse } from "../safety/declared-states.ts";
import type { ClusterLock } from "./cluster-lock.ts";

/** What may be done now. It is asked again before every stage, phase and retry. */
export type Authorize = () => Promise<ApplyAuthorization>;

/** How far the apply of one cluster has come. */
export interface ApplyState {
  clusterLock: ClusterLock;
  /** `/unlock` was given. */
  unlock: boolean;
  /** By stage: the last whole plan of each that was applied, or found to match. */
  reached: Map<string, PlannedStage>;
  applied: boolean;
  /** If this process dies, another on the same machine finishes its records. */
  hasPostStep?: boolean;
  /** The journal's `seq` when this apply began. Later entries are its own. */
  startSeq: number;
  unsaved?: { stage: string; state: Uint8Array };
}

export interface AuthorizedApply extends ApplyState {
  authorize: Authorize;
  /** Set when only this is applied. */
  part?: PlanPart;
  /** For the checks of the policy at that commit. */
  checkFolders(commit: string): Promise<CheckFolders>;
  /** The states that other clusters use. */
  stateUses: StateUse[];
}

export type StageStop = { kind: "failed" | "blocked"; blockers: Blocker[] };
export type StageOutcome = { kind: "converged" } | StageStop;

export function failStage(run: StageRun, diagnostics: Diagnostic[]): StageStop {
  run.result.diagnostics = diagnostics;
  const stuck = classifyAll(diagnostics, run.policy) === "needs-person";
  return {
    kind: "failed",
    blockers: stuck ? [{ kind: "needs-unlock", cluster: run.subject.cluster, why: "tool" }] : [],
  };
}
