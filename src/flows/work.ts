import type { Digest } from "../lib/digest.ts";
import type { Blocker } from "../model/approval.ts";
import type { PullRequest } from "../model/forge.ts";
import type { UpstreamFuture } from "../model/future-outputs.ts";
import type { Edits, PlanMetadata } from "../model/plan-record.ts";
import type { PlanData } from "../model/plan.ts";
import type { Environments } from "../model/policy.ts";
import type { Finding } from "../model/problem.ts";
import type { ClusterResult } from "../model/result.ts";
import type { Revision, ThreadRecord } from "../model/thread.ts";
import type { PlanRequest } from "./cluster/plan-request.ts";

/* A run routes, does each piece of work, and reports. The three are joined by this plain JSON, with no secret. */

/** A pull request or cluster issue as GitHub has it now. An open cluster issue counts as "merged". */
export interface ThreadRef {
  number: number;
  kind: ThreadRecord["kind"];
  authors: string[];
  state: PullRequest["state"];
  head?: string;
  mergedAt?: number;
  labels: string[];
  fork?: boolean;
  /** The commit whose policy and owners apply to it. */
  policyAt: string;
}

/** A plan of a commit, for a runner. */
export interface PlanJob extends PlanRequest {
  /** The tree to plan: `base`, or `head` merged into it. */
  base: string;
  head?: string;
  /** The commit that the checks are run from. */
  checksAt: string;
  /** The outputs that it reads, as other plans will leave them. */
  future?: UpstreamFuture;
  /** It follows an apply that was blocked, in the same job and with its credentials. */
  inApplyJob?: boolean;
}

/** An open pull request's next revision. */
export interface NextRevision {
  threadRef: ThreadRef;
  revision: Omit<Revision, "id" | "plans">;
  /** The time of the `/plan` that it answers. */
  request?: number;
  /** One that has `planData` already needs no engine. */
  entries: { cluster: string; metadata: PlanMetadata; planData?: PlanData }[];
  /** Clusters read those that are yet to be planned, and are routed once they are. */
  mayHaveDependants?: boolean;
  /** The clusters that it holds and no longer changes, each with its `reservationKey`. */
  dropped?: Record<string, string | undefined>;
}

/** A thread that a new plan is posted on. One with no `threadRef` is the cluster issue, which does not exist yet. */
export interface ApprovalTarget {
  threadRef?: ThreadRef;
  authors: string[];
  policyAt?: string;
  edits: Edits;
  /** The time of the `/plan` that it answers. */
  request?: number;
}

/** A cluster on the default branch that cannot be applied without a person, and where to ask for one. */
export interface ApprovalRequest {
  tip: string;
  since?: string;
  blockers: Blocker[];
  /** The threads behind its unapplied commits. */
  threadRefs: ThreadRef[];
  resumeCounts: Record<string, number>;
  targets: ApprovalTarget[];
  /** Another pull request asks for the part that is planned. Only it can take that back, so it shows a plan that fails. */
  partAskedBy?: ApprovalTarget;
  metadata: Omit<PlanMetadata, "edits">;
  /** The commit at which the cluster had last converged. If that changes, the request is out of date. */
  convergedAt?: string;
  /** The record's `reservationKey`. If that changes, so has the cluster's target. */
  target?: string;
  /** The record's `upstreamCount`. If that changes, so have the outputs that it was planned with. */
  upstreamCount?: number;
  /** Of what the cluster was parked for, where the request is only to record that it waits. */
  parkedDigest?: Digest;
  /** The result of a parked cluster, when the plan only checks what was last applied to it for drift. */
  waiting?: ClusterResult;
  /** The cluster's record had a starting commit. One that has none by now is new: a rename has moved the old one. */
  wasStarted?: boolean;
  /** It has never been applied, or only outputs that it reads have changed, so an empty plan is enough to record it as converged. */
  adopt: boolean;
  /** Nothing is due. Approval is asked for only if the plan shows changes that were made outside git. */
  drift?: boolean;
  /** The cluster is under `driftEvery`, so the time of this check for drift is recorded. */
  isTimed?: boolean;
  /** `/plan` on the issue of a cluster that has only drifted. If the drift is gone, so is the issue. */
  recheck?: boolean;
  startedAt: number;
}

interface ClusterWork {
  cluster: string;
  /** The GitHub environment that it must run in. */
  environment?: string;
  /** Its place in the order of `after`. */
  wave: number;
}

export interface PlanWork extends ClusterWork {
  phase: "plan";
  job: PlanJob;
  /** The environment that the apply of this plan will need. */
  applyEnvironment?: string;
  approvalRequest?: ApprovalRequest;
}

export interface ApplyWork extends ClusterWork {
  phase: "apply";
  since?: string;
  /** Another run may tear it down and forget it first. */
  isPreview?: boolean;
}

export type Work = PlanWork | ApplyWork;

export interface WorkResult {
  result: ClusterResult;
  /** Where its outcome is posted. */
  threadRefs: ThreadRef[];
  /** Threads that get the outcome too, although none of its commits are theirs. */
  alsoNotify?: number[];
  /** The pull requests whose change was taken back before the cluster converged. */
  superseded?: number[];
  /** The threads on which somebody must act. Without any, a command on any of its threads will do. */
  waitingOn?: number[];
  /** Those of them that show its new plan. */
  approveOn?: number[];
  /** Threads that get a new plan, and no outcome. */
  showPlanOn?: ThreadRef[];
  planData?: PlanData;
  /** `planData` only says that the plan's job left no result. */
  interrupted?: boolean;
  approvalRequest?: ApprovalRequest;
  /** The cluster issue, when it is no longer needed. */
  closeIssue?: number;
}

export type ResultWithRequest = WorkResult & { approvalRequest: ApprovalRequest };

export interface Routing {
  work: Work[];
  /** Of clusters that needed no engine. */
  results: WorkResult[];
  pull?: NextRevision;
  /** Threads whose comment, status and labels are brought up to date. */
  threadRefs: ThreadRef[];
  /** A merge group's commit, which gets its pull request's status. */
  queued?: string;
  findings: Finding[];
  /** It looked for due clusters, and more may be due by the time that its work is done. */
  looksAgain: boolean;
  /** It belongs to a sweep, which leaves every parked cluster named in an open issue. */
  listsParked?: boolean;
  /** It may change what the dashboard shows, and the policy or the ledger has one. */
  hasDashboard?: boolean;
  /** The open pull request whose comment started the run, if it is to be planned once the due work is done. */
  thenPlan?: number;
  /** It looks for no further work, but a reservation has ended, which open pull requests must be told. */
  updatesPulls?: boolean;
  /** In the fleet workflow: all its work is left to a run on the default branch. */
  needsDefaultBranch?: boolean;
  /** For the job summary. They do not fail the run. */
  warnings?: Finding[];
  /** Why there is nothing to do. */
  note?: string;
}

export function newRouting(parts: Partial<Routing> = {}): Routing {
  return { work: [], results: [], threadRefs: [], findings: [], looksAgain: false, ...parts };
}

export function numbersOf(threadRefs: ThreadRef[]): number[] {
  return threadRefs.map(({ number }) => number);
}

/** The result, with the thread on which somebody must act, or else the newest that tells of it. */
export function withThread(done: WorkResult, { pull, results }: Routing): ClusterResult {
  const { result, waitingOn = [], threadRefs, showPlanOn = [], alsoNotify = [] } = done;
  // A thread that knows of a wait already is not told again.
  const routed = results.find((one) => one.result.name === result.name)?.approvalRequest?.threadRefs ?? [];
  const told = [numbersOf(threadRefs), numbersOf(showPlanOn), alsoNotify, result.parked?.threads, numbersOf(routed)];
  const thread = pull?.threadRef.number ?? waitingOn[0] ?? told.find((numbers) => numbers?.length)?.at(-1);
  return thread === undefined ? result : { ...result, thread };
}

/** Every thread that a round's report may read. */
export function threadsOfRound({ threadRefs, pull, results }: Routing, finished: WorkResult[]): number[] {
  const ofResult = ({ threadRefs: own, showPlanOn = [], alsoNotify = [], approvalRequest: request }: WorkResult) => {
    const asked = request?.targets.flatMap(({ threadRef }) => threadRef ?? []) ?? [];
    return [...numbersOf([...own, ...showPlanOn, ...asked, ...(request?.threadRefs ?? [])]), ...alsoNotify];
  };
  return [...numbersOf(threadRefs.concat(pull?.threadRef ?? [])), ...[...results, ...finished].flatMap(ofResult)];
}

export function toPlanWork(cluster: string, job: PlanJob, { environment, planEnvironment }: Environments): PlanWork {
  return { cluster, phase: "plan", environment: planEnvironment, applyEnvironment: environment, wave: 0, job };
}
