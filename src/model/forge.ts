import { Problem } from "./problem.ts";

/* Times are GitHub's own, in milliseconds since the epoch. Logins are lower-case. */

export interface PullRequest {
  number: number;
  state: "open" | "merged" | "closed";
  author: string;
  head: string;
  baseBranch: string;
  /** In one of GitHub's stacks: the branch that the whole stack merges into. */
  trunk?: string;
  /** Its branch lies in another repository. */
  fork: boolean;
  draft?: boolean;
  labels: string[];
  /** Only where it was asked for by its number. */
  commentCount?: number;
  mergedAt?: number;
  mergeCommit?: string;
}

/** It is neither open against `branch` nor merged into it. */
export function isClosedOrRetargeted({ state, baseBranch }: PullRequest, branch: string): boolean {
  return state === "closed" || baseBranch !== branch;
}

export interface Issue {
  number: number;
  open: boolean;
  body: string;
}

export interface Comment {
  id: number;
  author: string;
  bot: boolean;
  body: string;
  createdAt: number;
  updatedAt: number;
}

export interface Review {
  id: number;
  author: string;
  bot: boolean;
  state: "approved" | "changes-requested" | "dismissed" | "commented";
  submittedAt: number;
}

export interface Status {
  state: "pending" | "success" | "failure" | "error";
  description: string;
  url?: string;
}

export type Reaction = "+1" | "confused" | "eyes" | "rocket";

export interface RunId {
  run: number;
  attempt: number;
}

/** The token may not write: it is a fork's or Dependabot's, or the workflow grants too little. */
export class ReadOnlyToken extends Problem {
  constructor(
    what: string,
    needed = "write access to contents, issues, pull-requests and statuses, and read to actions",
  ) {
    super({
      what,
      fix: `Grant the token ${needed}: under the job's "permissions", or for a GitHub App in its settings.`,
    });
  }
}

/**
 * GitHub. Every call retries transient errors by itself, and throws when it cannot find out: an error is never read
 * as "none" or "ended". No call creates a thing twice, even when the reply to a write is lost.
 */
export interface Forge {
  defaultBranch(): Promise<string>;
  pull(number: number): Promise<PullRequest>;
  /**
   * The merged pull request that brought a commit to `branch`, as far as GitHub knows yet. With `orElsewhere`, failing
   * that, one whose base has another name, as it has after `branch` was renamed.
   */
  pullOf(commit: string, branch: string, options?: { orElsewhere: boolean }): Promise<PullRequest | undefined>;
  /** The numbers of the hundred open pull requests that were updated last. */
  activePulls(): Promise<number[]>;
  /** Recent pushes to a branch, newest first. */
  pushes(branch: string): Promise<{ before: string; after: string; by: string }[]>;
  /** Oldest first. */
  comments(thread: number): Promise<Comment[]>;
  /** The hundred newest comments on any thread. With `since`, all that were written or edited from then on. */
  newestComments(since?: number): Promise<(Comment & { thread: number })[]>;
  /** Submitted ones, oldest first. */
  reviews(pull: number): Promise<Review[]>;
  /** `body` must differ from every other comment's, by a hidden marker if need be: that is how a lost reply is found. */
  createComment(thread: number, body: string): Promise<Comment>;
  /** Nothing when the comment was deleted. */
  editComment(id: number, body: string): Promise<Comment | undefined>;
  deleteComment(id: number): Promise<void>;
  react(comment: number, reaction: Reaction): Promise<void>;
  commitMessage(commit: string): Promise<string>;
  /** The latest `slipway/gate`. */
  status(commit: string): Promise<Status | undefined>;
  /** Sets `slipway/gate`. */
  setStatus(commit: string, status: Status): Promise<void>;
  label(thread: number, change: { add: string[]; remove: string[] }): Promise<void>;
  canWrite(login: string): Promise<boolean>;
  /** The collaborators with write access. In an organisation, a job's token is not shown those who come through a team. */
  writers(): Promise<string[]>;
  /** A user owns the repository, so there are no teams, and `writers` is complete. */
  isPersonalRepository(): Promise<boolean>;
  /** `team` is `@org/slug`. */
  teamMembers(team: string): Promise<string[] | "unreadable">;
  hasEnded(run: RunId): Promise<boolean>;
  issue(number: number): Promise<Issue>;
  /** `body` must be unique, as for a comment. */
  createIssue(issue: { title: string; body: string }): Promise<Issue>;
  /** The open issues that bots have opened. */
  botIssues(): Promise<(Issue & { createdAt: number })[]>;
  editIssue(number: number, change: { title?: string; body?: string; open?: true }): Promise<void>;
  closeIssue(number: number): Promise<void>;
  /** The open pull request from `head` into `base`, opened now if there is none. */
  ensurePull(pull: { head: string; base: string; title: string; body: string }): Promise<number>;
}
