import type { Digest } from "../lib/digest.ts";
import type { Action } from "./change.ts";
import type { ChangedOutputs } from "./dependency.ts";
import type { KeyMismatch } from "./hash-key.ts";
import type { Emergency } from "./override.ts";
import type { PlanKind } from "./plan-kind.ts";
import type { PlanRecord } from "./plan-record.ts";
import type { ClusterPlan } from "./plan.ts";
import type { Finding } from "./problem.ts";
import type { SupportedSkew } from "./skew.ts";

/** A plan that was approved. */
export interface ApprovedPlan {
  /** Names the approval in the journal: a thread's number, or a plan file's ID. */
  source: string;
  plan: ClusterPlan<Digest>;
  /** The length of the journal when it was planned. */
  seq: number;
  /** On a thread: those whose approval of it counts. */
  approvedBy?: string[];
}

/** A fresh change that no approval covers. */
export interface UncoveredChange {
  address: string;
  action: Action;
  why:
    | "not-approved"
    | "other-action"
    | "other-object"
    | "other-value"
    | "already-used"
    /** Tainted, and either protected or not by Slipway's own attempt. `--untaint` keeps the object. */
    | "tainted"
    /** Its node group would roll together with another. */
    | "rolls-together"
    | "unrecognised";
  /** For "other-action": what was approved. */
  approved?: Action;
  /** For "other-value": the dotted paths that differ. */
  paths?: string[];
}

export interface LapsedApproval {
  by: string;
  why: "edits-changed" | "plan-grew" | "expired" | "no-rights" | "voided" | "key-changed" | "emergency-spent";
  /** For "plan-grew": how many changes the approval does not cover. Missing when only a version moved. */
  changes?: number;
}

/** How far an open pull request's present edits have come in a cluster. */
export type ProgressBeforeMerge = "unasked" | "postponed" | "due" | "failed" | "stopped" | "applied";

/** Why a gate is shut or an apply stopped. The words for each are in `report/`. */
export type Blocker =
  | { kind: "bad-files"; findings: Finding[] }
  | { kind: "conflict"; files: string[] }
  | { kind: "needs-ok-to-test"; head: string }
  | { kind: "not-planned"; dependabot?: boolean; partial?: boolean }
  | { kind: "plan-failed"; cluster: string }
  | { kind: "objection"; cluster: string; finding: Finding }
  /** `from` has one list for each set of owners that must still approve. An empty list is any writer. */
  | { kind: "needs-approval"; cluster: string; missing: number; from: string[][]; lapsed: LapsedApproval[] }
  /** `maxDeletes` is set when it is their number that protects them. */
  | { kind: "needs-allow-destroy"; cluster: string; addresses: string[]; maxDeletes?: number }
  | { kind: "needs-allow-skew"; cluster: string; skew: SupportedSkew[] }
  | { kind: "needs-lgtm" }
  | { kind: "held"; by: string; reason: string }
  | { kind: "team-unreadable"; team: string }
  /** `apply: manual` */
  | { kind: "needs-apply"; cluster: string }
  /** `apply: before-merge`, on an open pull request. */
  | { kind: "not-applied"; cluster: string; progress: Exclude<ProgressBeforeMerge, "applied"> }
  /** By another pull request. */
  | { kind: "reserved"; cluster: string; pull: number }
  /** While its apply ran. */
  | { kind: "reservation-ended"; cluster: string; pull: number }
  /** Pull requests applied changes before their merge, and no longer hold the cluster. */
  | { kind: "unmerged-changes"; cluster: string; pulls: number[] }
  | { kind: "not-covered"; cluster: string; stage: string; differences: UncoveredChange[] }
  /** A rule with `plan` let these threads through, and does not match the fresh plan. */
  | { kind: "rule-unmatched"; cluster: string; stage: string; plan: PlanKind; threads: number[] }
  | { kind: "pins-changed"; cluster: string; stage: string; pins: { name: string; approved: string; now: string }[] }
  /** The approved plan was made with a `hash-key` that is not this apply's, or only one of them has any. */
  | { kind: "key-mismatch"; cluster: string; mismatch: KeyMismatch }
  /** Commits that reached the default branch with no pull request. */
  /** `pulls` were merged, but cannot be approved on their own threads. */
  | { kind: "direct-push"; cluster: string; commits: string[]; pulls?: number[] }
  | { kind: "history-rewritten"; cluster: string }
  /** The ledger has no record of the cluster, and its plan is not empty. */
  | { kind: "no-record"; cluster: string }
  /** After a partial apply. `pulls` led to it. */
  | { kind: "partly-applied"; cluster: string; pulls: number[] }
  /** Outputs that it reads were changed with no pull request. */
  | { kind: "upstream-changed"; cluster: string; upstream: ChangedOutputs[] }
  /** The teardown of the preview of `pull` has failed, or has found more than it may delete. */
  | { kind: "teardown-stopped"; cluster: string; pull: number }
  /** The cluster's files are not the ones that the plan file was made from. */
  | { kind: "inputs-changed"; cluster: string }
  /** The plan file does not hold this cluster, or the prompt was declined. */
  | { kind: "not-confirmed"; cluster: string }
  /** The cluster is blocked on other threads. */
  | { kind: "elsewhere"; cluster: string; threads: number[] }
  | { kind: "waits-for"; cluster: string; after: string[] }
  | { kind: "needs-unlock"; cluster: string; why: "killed" | "unsaved-state" | "tool"; rescued?: string };

export function objectionBlockers(cluster: string, objections: Finding[]): Blocker[] {
  return objections.map((finding) => ({ kind: "objection", cluster, finding }));
}

export function skewBlockers(cluster: string, skew: SupportedSkew[] = []): Blocker[] {
  return skew.length > 0 ? [{ kind: "needs-allow-skew", cluster, skew }] : [];
}

/** The gate of one cluster's plan. */
export interface ClusterGate {
  cluster: string;
  record: PlanRecord;
  approvedBy: string[];
  /** Any of these stands for the quorum and for `/lgtm`. Missing when there is none. */
  emergencies?: Emergency[];
  /** The addresses whose change needs `--allow-destroy`. */
  protected: string[];
  /** After the merge it waits for `/apply`. */
  manual: boolean;
  /** Under `apply: before-merge`, while the pull request is open. "left": it can only be applied after the merge. */
  beforeMerge?: ProgressBeforeMerge | "left";
  blockers: Blocker[];
}

/** It is open when it has no blocker of its own and no cluster has any. */
export interface Gate {
  blockers: Blocker[];
  /** In the order in which they are applied. */
  clusters: ClusterGate[];
  /** The plans of an open pull request's previews, which have no say in it. */
  previews?: ClusterGate[];
  lgtm: boolean;
}

export function blockersOf(gate: Gate): Blocker[] {
  return [...gate.blockers, ...gate.clusters.flatMap(({ blockers }) => blockers)];
}

export type PreviewRefusal =
  | { kind: "preview-needs-open-pull" }
  /** With no `template`, none was named and there is not just one. */
  | { kind: "unknown-template"; template?: string; known: string[] }
  | { kind: "too-many-previews"; limit: number; existing: { name: string; pull: number }[] }
  | { kind: "being-torn-down" | "preview-name-taken" | "preview-emergency" | "preview-outdated"; cluster: string };

/** Why a command was not carried out. */
export type Refusal =
  | { kind: "no-write-access" }
  | { kind: "edited" }
  | { kind: "mistyped"; typed: string; meant: string }
  | { kind: "bad-usage"; problem: string; usage: string }
  | { kind: "unknown-cluster"; cluster: string; known: string[] }
  | { kind: "own-change" }
  | { kind: "not-an-approver"; cluster: string; from: string[][] }
  | { kind: "team-unreadable"; team: string }
  /** `onCall` is empty where the policy names nobody. */
  | { kind: "not-on-call"; cluster: string; onCall: string[][] }
  | { kind: "no-plan-shown" }
  | { kind: "nothing-to-approve" }
  | { kind: "comment-tampered" }
  | { kind: "plan-failed"; cluster: string }
  /** Within 30 seconds after the plan grew, it must be named. */
  | { kind: "plan-just-grew"; plan: string }
  | { kind: "other-plan"; named: string; shown: string }
  /** `--allow-destroy` or `--allow-skew` with no cluster named. `clusters` need the first, and `withSkew` the second. */
  | { kind: "name-the-cluster"; clusters: string[]; withSkew?: string[] }
  | { kind: "needs-allow-destroy"; cluster: string; addresses: string[] }
  /** `addresses` are the protected changes, if it has those as well. */
  | { kind: "needs-allow-skew"; cluster: string; skew: SupportedSkew[]; addresses: string[] }
  /** `--allow-skew` for a plan with an objection, which no flag lifts. */
  | { kind: "skew-not-supported"; cluster: string }
  | { kind: "not-your-hold"; holders: string[] }
  /** `/ok-to-test` cannot be tied to the commit that is the head now. */
  | { kind: "name-the-commit"; head: string }
  | { kind: "not-merged" }
  /** `/unlock` on an open pull request. */
  | { kind: "not-reserved"; cluster: string }
  | { kind: "no-cluster" }
  | { kind: "fork" }
  | { kind: "draft" }
  | { kind: "blocked"; blocker: Blocker }
  | { kind: "left-to-merge"; cluster: string }
  /** The default branch has changes that would go along, and that are unapproved or on hold on `threads`. */
  | { kind: "tip-unapproved"; cluster: string; threads: number[]; cause?: Blocker; isReserved: boolean }
  | { kind: "just-changed"; cluster: string }
  /** It has ended the reservation of `pull`, and there is no plan to approve yet. */
  | { kind: "emergency-needs-plan"; cluster: string; pull: number }
  /** A merged pull request has no unapplied change to these clusters. With none named, to any. */
  | { kind: "nothing-waits"; clusters: string[]; failed?: string[] }
  | { kind: "nothing-to-hold" }
  | { kind: "nothing-to-replace"; cluster: string }
  /** With no cluster named, none is. */
  | { kind: "not-frozen"; clusters: string[] }
  /** `--skip-after` from somebody who is no approver. */
  | { kind: "soak-stays"; cluster: string }
  /** `heldOn` has the other threads of its clusters that are on hold. */
  | { kind: "no-hold"; heldOn: number[] }
  | { kind: "nothing-to-cancel"; what: "approval" | "lgtm" | "preview" }
  | PreviewRefusal
  | { kind: "not-a-cluster-issue" }
  /** `threads` are those of the clusters that it names. */
  | { kind: "not-on-dashboard"; threads: number[] }
  | { kind: "no-thread"; cluster: string }
  | { kind: "other-base"; branch: string }
  | { kind: "closed" }
  | { kind: "locked-since"; cluster: string; by: string }
  | { kind: "still-running"; cluster: string };
