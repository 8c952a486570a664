import type { Digest } from "../../lib/digest.ts";
import type { Blocker, Refusal } from "../../model/approval.ts";
import type { PullRequest } from "../../model/forge.ts";
import type { ClusterRecord, LedgerSnapshot } from "../../model/ledger.ts";
import type { Edits } from "../../model/plan-record.ts";
import type { Finding } from "../../model/problem.ts";
import type { ThreadRecord } from "../../model/thread.ts";
import { wasTampered } from "../../state/revisions.ts";
import type { ReviewContext } from "../approvals.ts";

/** What is true of a thread when its commands are run. An open cluster issue counts as "merged". */
export interface CommandContext extends ReviewContext {
  snapshot: LedgerSnapshot;
  state: PullRequest["state"];
  head?: string;
  /** The plan comment was edited by hand, or deleted. */
  tampered: boolean;
  /** Clusters whose pending work is reported on this thread. */
  clusters: string[];
  /** Known on a merged pull request, when a command needs it. */
  waiting?: WaitingClusters;
  /** Known on an open pull request, when a command would reserve clusters. */
  openPull?: OpenPullFacts;
  /** Clusters that are locked by a run which has not ended. */
  running: string[];
  prefix: string;
}

/** A pull request as GitHub has it now, and the tip that it would be merged with. */
export interface OpenPullFacts extends Required<Pick<PullRequest, "head" | "fork" | "draft">> {
  isOpen: boolean;
  base: string;
  conflicts: string[];
  clusters: Map<string, TargetFacts>;
  /** For `/preview`: the templates of that merge, those that the pull request edits, and what is wrong with its specs. */
  templates?: { known: string[]; edited: string[]; findings: Finding[] };
}

/** What that merge comes to for one cluster. */
export interface TargetFacts {
  edits: Edits;
  inputs: Digest;
  /** Where its unapplied commits begin, and what its record said of that. */
  since?: string;
  recordedSince?: string;
  /** The merged pull requests that would go along, but are unapproved or on hold. */
  blockedOn: number[];
  /** Why its cluster issue must be approved first. */
  cause?: Blocker;
}

/** The clusters that commands on a merged pull request can still act on. */
export interface WaitingClusters {
  /** Its commits are not applied to these yet. */
  unapplied: string[];
  /** Those, and the clusters that may be waiting for a command here for another reason. */
  resumable: string[];
}

/** A cluster, with why a commenter is not one of its approvers, if they are not. */
export interface ClusterRights {
  name: string;
  /** With its former one. */
  names: string[];
  /** Of a template: the names of its previews. */
  previews?: string[];
  refusal?: Refusal;
}

/** Who typed a command, and when by GitHub's clock. */
export interface CommandOrigin {
  by: string;
  at: number;
}

export interface CommandResult {
  /** The thread's record after the command. */
  thread?: ThreadRecord;
  /** The records of the clusters whose reservation it changed. */
  clusters?: ClusterRecord[];
  refusals?: Refusal[];
  /** The cluster to unlock. */
  unlock?: string;
}

export function refuseCommand(...refusals: Refusal[]): CommandResult {
  return { refusals };
}

/** A cluster's name as it is spelt, in whatever letter case it was typed. */
export function resolveName(known: string[], typed: string): string {
  const [only, other] = known.filter((name) => name.toLowerCase() === typed.toLowerCase());
  return only !== undefined && other === undefined ? only : typed;
}

export function refuseUnknownClusters(clusters: string[], known: string[]): CommandResult | undefined {
  const unknown = clusters.filter((cluster) => !known.includes(cluster));
  if (unknown.length === 0) return undefined;
  return refuseCommand(...unknown.map((cluster): Refusal => ({ kind: "unknown-cluster", cluster, known })));
}

/** What a command approves must be what Slipway wrote. */
export function isCommentTampered({ thread, tampered }: CommandContext, at: number): boolean {
  return tampered || wasTampered(thread, at);
}
