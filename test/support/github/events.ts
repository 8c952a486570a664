import { NO_COMMIT } from "./bare.ts";
import * as shape from "./shapes.ts";
import type { Activity, Comment, PullThread, Review, State } from "./state.ts";

/** What GitHub hands a workflow. */
export interface GitHubEvent {
  name: string;
  // eslint-disable-next-line @typescript-eslint/no-explicit-any
  payload: Record<string, any>;
  /** GITHUB_SHA, GITHUB_REF and GITHUB_ACTOR. */
  sha: string;
  ref: string;
  actor: string;
  /** The issue or pull request that it is about. */
  number?: number;
  /** The comment or review that it is about. */
  id?: number;
  /** GitHub would give this run a token that cannot write. */
  readOnly?: boolean;
}

/** An event whose workflow runs on the default branch's tip. */
export function event(state: State, name: string, actor: string, payload: object): GitHubEvent {
  const ref = `refs/heads/${state.settings.defaultBranch}`;
  const common = { repository: shape.repository(state), sender: shape.user(state, actor) };
  return { name, actor, ref, sha: state.bare.commitOf(ref), payload: { ...payload, ...common } };
}

/** An event whose workflow runs on the pull request's test merge. */
function onTestMerge(base: GitHubEvent, { number, pull }: PullThread): GitHubEvent {
  // Dependabot's token is read-only only by default: `permissions` raises it (github/docs, dependabot-on-actions.md).
  const readOnly = pull.fork;
  if (pull.merged) return { ...base, number, readOnly, ref: `refs/heads/${pull.base}`, sha: pull.merged.commit };
  return { ...base, number, readOnly, ref: `refs/pull/${number}/merge`, sha: pull.testMerge ?? pull.head };
}

export function pullEvent(state: State, thread: PullThread, actor: string, fields: object): GitHubEvent {
  const payload = { ...fields, number: thread.number, pull_request: shape.pull(state, thread) };
  return onTestMerge(event(state, "pull_request", actor, payload), thread);
}

export function asTarget(state: State, { actor, payload, number }: GitHubEvent): GitHubEvent {
  // Here the same page goes by the author, and says that the token is read-only.
  const readOnly = payload.pull_request.user.login === "dependabot[bot]";
  return { ...event(state, "pull_request_target", actor, payload), number, readOnly };
}

export function reviewEvent(state: State, thread: PullThread, review: Review, actor: string): GitHubEvent {
  const payload = {
    action: review.state === "DISMISSED" ? "dismissed" : "submitted",
    // Unlike the API, a payload has the state in lower case.
    review: { ...shape.review(state, thread.number, review), state: review.state.toLowerCase() },
    pull_request: shape.listedPull(state, thread),
  };
  return { ...onTestMerge(event(state, "pull_request_review", actor, payload), thread), id: review.id };
}

export function commentEvent(state: State, comment: Comment, actor: string, fields: object): GitHubEvent {
  const issue = shape.issue(state, state.thread(comment.thread));
  const payload = { ...fields, issue, comment: shape.comment(state, comment) };
  return { ...event(state, "issue_comment", actor, payload), number: comment.thread, id: comment.id };
}

export function pushEvent(state: State, { ref, before, after, by, type }: Activity): GitHubEvent {
  const [created, deleted] = [before === NO_COMMIT, after === NO_COMMIT];
  const log = (...range: string[]) => state.bare.log(...range).map((commit) => pushedCommit(state, commit));
  const base = event(state, "push", by, {
    ref,
    before,
    after,
    created,
    deleted,
    forced: type === "force_push",
    base_ref: null,
    compare: `${state.url}/${state.fullName}/compare/${before.slice(0, 12)}...${after.slice(0, 12)}`,
    commits: deleted ? [] : log("--reverse", created ? after : `${before}..${after}`),
    head_commit: deleted ? null : log("-1", after)[0],
    pusher: { name: by, email: `${by}@example.com` },
  });
  return deleted ? base : { ...base, ref, sha: after };
}

export function pushedCommit(
  state: State,
  { id, message, author: name }: { id: string; message: string; author: string },
) {
  const author = { name, email: `${name}@example.com`, username: name };
  const url = `${state.url}/${state.fullName}/commit/${id}`;
  return { id, message, url, author, committer: author, distinct: true, timestamp: shape.time(state.now) };
}
