import type { Protection } from "../gate/protected.ts";
import type { Blocker } from "../model/approval.ts";
import type { PullRequest } from "../model/forge.ts";
import type { Edits, Pins, PlanRecord } from "../model/plan.ts";
import type { Finding } from "../model/problem.ts";
import type { ClusterResult } from "../model/result.ts";
import type { Revision, ThreadRecord } from "../model/thread.ts";
import type { RecordedIdentity } from "../state/identity.ts";
import type { PlanData } from "./cluster/plan-cluster.ts";

/* A run is route, then run for each piece of work, then report. They are joined by this plain JSON, with no secret. */

/** A thread as GitHub has it now. An open cluster issue counts as "merged". */
export interface ThreadRef {
  number: number;
  kind: ThreadRecord["kind"];
  authors: string[];
  state: PullRequest["state"];
  head?: string;
  labels: string[];
  /** The commit whose policy and owners judge it. */
  policyAt: string;
}

export interface PlanJob {
  /** The tree to plan: `base`, or `head` merged into it. */
  base: string;
  head?: string;
  replace: string[];
  pins: Record<string, Pins>;
  protection: Protection;
  known: RecordedIdentity;
  /** Also look for nodes that are no longer ready. */
  nodes?: boolean;
  checks: string[];
  /** The commit that the checks are run from. */
  checksAt: string;
}

/** What a plan's record holds beside the plan. */
export type PlanMetadata = Omit<PlanRecord, "id" | "plan" | "view">;

/** An open pull request's next revision. */
export interface NextRevision {
  threadRef: ThreadRef;
  revision: Omit<Revision, "id" | "plans">;
  /** The time of the `/plan` that it answers. */
  request?: number;
  /** One with `drafted` needs no engine. */
  entries: { cluster: string; metadata: PlanMetadata; planData?: PlanData }[];
}

/** A due cluster that needs a person, and where to ask. */
export interface ApprovalRequest {
  tip: string;
  since?: string;
  blockers: Blocker[];
  /** The threads that answer for its unapplied commits. */
  threadRefs: ThreadRef[];
  resumeCounts: Record<string, number>;
  /** Where a new plan is posted. One with no seat is the cluster issue, which may not exist yet. */
  targets: { threadRef?: ThreadRef; authors: string[]; policyAt?: string; edits: Edits; request?: number }[];
  metadata: Omit<PlanMetadata, "edits">;
  /** The commit at which the cluster had last converged. If that changes, the question is out of date. */
  convergedAt?: string;
  /** It has never been applied, so an empty plan is all that it takes. */
  adopt: boolean;
  /** Nothing is due. It is only a question if the plan shows changes that were made outside git. */
  drift?: boolean;
  startedAt: number;
}

export type Work = { cluster: string; environment?: string; wave: number } & (
  { phase: "plan"; job: PlanJob; approvalRequest?: ApprovalRequest } | { phase: "apply"; since?: string }
);

export interface WorkResult {
  result: ClusterResult;
  /** Where its outcome is told. */
  threadRefs: ThreadRef[];
  /** Threads that are told the outcome too, although they answer for none of it. */
  alsoNotify?: number[];
  /** The threads on which somebody must act. Without any, a command on any of its threads will do. */
  waitingOn?: number[];
  /** Threads that have a new plan to show, and no outcome. */
  showPlanOn?: ThreadRef[];
  planData?: PlanData;
  approvalRequest?: ApprovalRequest;
  /** The cluster issue, which has served its purpose. */
  closeIssue?: number;
}

export interface Routing {
  work: Work[];
  /** Clusters whose result needed no engine. */
  results: WorkResult[];
  pull?: NextRevision;
  /** Threads whose comment, status and labels are brought up to date. */
  threadRefs: ThreadRef[];
  /** A merge group, which gets its pull request's status. */
  queued?: string;
  findings: Finding[];
  /** Due work was looked for, and more may have come up by the time that it is done. */
  looksAgain: boolean;
  /** Why there is nothing to do. */
  note?: string;
}

export function routing(parts: Partial<Routing> = {}): Routing {
  return { work: [], results: [], threadRefs: [], findings: [], looksAgain: false, ...parts };
}

export type ResultWithRequest = WorkResult & { approvalRequest: ApprovalRequest };
