// Converts GitHub's JSON responses to the model's types.
import type { Comment, Issue, PullRequest, Review } from "../model/forge.ts";

type GitHubAccount = { login: string; type?: string } | null;

interface PullResponse {
  number: number;
  state: string;
  draft?: boolean;
  merged_at: string | null;
  merge_commit_sha?: string | null;
  stack?: { base: { ref: string } } | null;
  user: GitHubAccount;
  /** `repo` is null once a fork is deleted. */
  head: { sha: string; repo: { id: number } | null };
  base: { ref: string; repo: { id: number } };
  labels: { name: string }[];
  comments?: number;
}

/** GitHub shows a deleted account as "ghost". */
export const loginOf = (account: GitHubAccount): string => account?.login.toLowerCase() ?? "ghost";

const authorOf = (account: GitHubAccount) => ({ author: loginOf(account), bot: account?.type === "Bot" });

export function toPull(pull: PullResponse): PullRequest {
  const unmerged = pull.state === "open" ? "open" : "closed";
  return {
    number: pull.number,
    state: pull.merged_at ? "merged" : unmerged,
    author: loginOf(pull.user),
    head: pull.head.sha,
    baseBranch: pull.base.ref,
    fork: pull.head.repo?.id !== pull.base.repo.id,
    labels: pull.labels.map(({ name }) => name),
    commentCount: pull.comments,
    ...(pull.merged_at
      ? { mergedAt: Date.parse(pull.merged_at), mergeCommit: pull.merge_commit_sha ?? undefined }
      : {}),
    ...(pull.draft ? { draft: true } : {}),
    ...(pull.stack ? { trunk: pull.stack.base.ref } : {}),
  };
}

export function toIssue(issue: { number: number; state: string; body?: string | null }): Issue {
  return { number: issue.number, open: issue.state === "open", body: issue.body ?? "" };
}

export function toComment(comment: {
  id: number | bigint;
  user: GitHubAccount;
  body?: string;
  created_at: string;
  updated_at: string;
}): Comment {
  return {
    id: Number(comment.id),
    ...authorOf(comment.user),
    body: comment.body ?? "",
    createdAt: Date.parse(comment.created_at),
    updatedAt: Date.parse(comment.updated_at),
  };
}

const REVIEW_STATES: Record<string, Review["state"]> = {
  APPROVED: "approved",
  CHANGES_REQUESTED: "changes-requested",
  DISMISSED: "dismissed",
};

/** Drafts are left out. GitHub lists reviews by when they were begun, not by when they were submitted. */
export function toReviews(
  reviews: { id: number | bigint; user: GitHubAccount; state: string; submitted_at?: string }[],
): Review[] {
  return reviews
    .flatMap(({ id, user, state, submitted_at: submitted }): Review[] => {
      if (!submitted || state === "PENDING") return [];
      const submittedAt = Date.parse(submitted);
      return [{ id: Number(id), ...authorOf(user), state: REVIEW_STATES[state] ?? "commented", submittedAt }];
    })
    .sort((a, b) => a.submittedAt - b.submittedAt);
}
