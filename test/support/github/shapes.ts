// The state as GitHub's JSON, for replies and event payloads alike.
import type { Activity, Comment, PullThread, Review, Run, State, Status, Thread } from "./state.ts";

export const time = (seconds?: number) =>
  seconds === undefined ? null : new Date(seconds * 1000).toISOString().replace(".000", "");

const api = (state: State, path = "") => `${state.url}/api/v3/repos/${state.fullName}${path}`;
const web = (state: State, path = "") => `${state.url}/${state.fullName}${path}`;
const ids = (id: number) => ({ id, node_id: `N_${id}` });
const each = (names: string, entry: (name: string) => [string, unknown]) =>
  Object.fromEntries(names.split(/\s+/).map(entry));
const urls = (base: string, names: string) => each(names, (name) => [`${name}_url`, `${base}/${name}`]);
const zeros = (names: string) => each(names, (name) => [name, 0]);

export function user(state: State, name: string) {
  const { id, login } = state.user(name);
  const url = `${state.url}/api/v3/users/${encodeURIComponent(login)}`;
  return {
    ...ids(id),
    ...urls(
      url,
      "avatar events followers following gists html organizations received_events repos starred subscriptions",
    ),
    url,
    login,
    type: login.endsWith("[bot]") ? "Bot" : "User",
    gravatar_id: "",
    site_admin: false,
  };
}

const LEVELS = ["none", "read", "triage", "write", "maintain", "admin"];

export function collaborator(state: State, login: string) {
  const { permission } = state.user(login);
  const has = (level: string) => LEVELS.indexOf(permission) >= LEVELS.indexOf(level);
  return {
    ...user(state, login),
    role_name: permission,
    permissions: {
      pull: has("read"),
      triage: has("triage"),
      push: has("write"),
      maintain: has("maintain"),
      admin: has("admin"),
    },
  };
}

const association = (state: State, login: string) =>
  state.user(login).permission === "none" ? "NONE" : "COLLABORATOR";

export function repository(state: State, owner = state.settings.owner) {
  const { repo, defaultBranch } = state.settings;
  const fork = owner !== state.settings.owner;
  const url = `${state.url}/api/v3/repos/${owner}/${repo}`;
  const html_url = `${state.url}/${owner}/${repo}`;
  return {
    ...ids(state.user(owner).id + 1_000_000),
    ...urls(
      url,
      `archive assignees blobs branches collaborators comments commits compare contents contributors deployments
      downloads events forks git_commits git_refs git_tags git hooks issue_comment issue_events issues keys labels
      languages merges milestones notifications pulls releases ssh stargazers statuses subscribers subscription svn
      tags teams trees`,
    ),
    ...zeros(
      `forks forks_count network_count open_issues open_issues_count size stargazers_count subscribers_count
      watchers watchers_count`,
    ),
    ...each("description homepage language license mirror_url", (name) => [name, null]),
    ...each("archived disabled has_discussions has_downloads has_pages has_projects has_wiki", (name) => [name, false]),
    ...each("created_at updated_at pushed_at", (name) => [name, time(state.createdAt)]),
    url,
    html_url,
    clone_url: `${html_url}.git`,
    name: repo,
    full_name: `${owner}/${repo}`,
    owner: { ...user(state, owner), type: fork || state.settings.personal ? "User" : "Organization" },
    private: true,
    fork,
    has_issues: true,
    default_branch: defaultBranch,
  };
}

export function label(state: State, name: string) {
  const url = api(state, `/labels/${encodeURIComponent(name)}`);
  return {
    ...ids(1),
    url,
    name,
    description: "",
    color: "ededed",
    default: false,
    archived_by: null,
    archived_at: null,
  };
}

function thread(state: State, { number, title, body, author, labels, createdAt, closedAt }: Thread) {
  return {
    ...ids(number),
    number,
    title,
    body: body || null,
    user: user(state, author),
    author_association: association(state, author),
    labels: labels.map((name) => label(state, name)),
    state: closedAt ? "closed" : "open",
    comments: state.commentsOn(number).length,
    locked: false,
    assignee: null,
    milestone: null,
    created_at: time(createdAt),
    updated_at: time(closedAt ?? createdAt),
    closed_at: time(closedAt),
  };
}

export function issue(state: State, of: Thread) {
  const url = api(state, `/issues/${of.number}`);
  const pullUrl = api(state, `/pulls/${of.number}`);
  const merged_at = time(of.pull?.merged && of.closedAt);
  return {
    ...thread(state, of),
    ...urls(url, "comments events labels"),
    url,
    html_url: web(state, `/${of.pull ? "pull" : "issues"}/${of.number}`),
    repository_url: api(state),
    ...(of.pull && { pull_request: { url: pullUrl, ...urls(pullUrl, "diff html patch"), merged_at } }),
  };
}

/** As lists give it: without `merged` and the counts. */
export function listedPull(state: State, of: PullThread) {
  const { pull } = of;
  const url = api(state, `/pulls/${of.number}`);
  const side = (owner: string, ref: string, sha: string) => {
    return { label: `${owner}:${ref}`, ref, sha, repo: repository(state, owner), user: user(state, owner) };
  };
  const links = "comments commits statuses html issue review_comments review_comment self";
  return {
    ...thread(state, of),
    ...urls(url, "comments commits diff issue patch review_comment review_comments statuses"),
    _links: each(links, (name) => [name, { href: `${url}/${name}` }]),
    url,
    html_url: web(state, `/pull/${of.number}`),
    base: side(state.settings.owner, pull.base, pull.baseCommit),
    head: side(pull.fork ? of.author : state.settings.owner, pull.branch, pull.head),
    draft: pull.draft,
    // github/docs, stacked-pull-requests-apis-and-webhooks.md
    ...(pull.trunk && { stack: { base: { ref: pull.trunk, sha: state.bare.commitOf(`refs/heads/${pull.trunk}`) } } }),
    auto_merge: null,
    merge_commit_sha: pull.merged?.commit ?? pull.testMerge ?? null,
    merged_at: time(pull.merged && of.closedAt),
  };
}

export function pull(state: State, of: PullThread) {
  const { merged, testMerge } = of.pull;
  return {
    ...listedPull(state, of),
    ...zeros("additions deletions changed_files commits review_comments"),
    merged: Boolean(merged),
    merged_by: merged ? user(state, merged.by) : null,
    mergeable: of.closedAt ? null : Boolean(testMerge),
    mergeable_state: testMerge ? "clean" : "dirty",
    maintainer_can_modify: false,
  };
}

export function gitCommit(state: State, sha: string) {
  const url = api(state, `/git/commits/${sha}`);
  const author = { name: "GitHub", email: "noreply@github.com", date: time(state.now) };
  return {
    sha,
    node_id: sha,
    url,
    html_url: web(state, `/commit/${sha}`),
    author,
    committer: author,
    message: state.bare.git(["log", "-1", "--format=%B", sha]),
    tree: { sha, url },
    parents: [],
    verification: { verified: false, reason: "unsigned", signature: null, payload: null, verified_at: null },
  };
}

export function comment(state: State, of: Comment) {
  return {
    ...ids(of.id),
    url: api(state, `/issues/comments/${of.id}`),
    html_url: web(state, `/issues/${of.thread}#issuecomment-${of.id}`),
    issue_url: api(state, `/issues/${of.thread}`),
    body: of.body,
    user: user(state, of.author),
    author_association: association(state, of.author),
    created_at: time(of.createdAt),
    updated_at: time(of.updatedAt),
  };
}

export function reaction(state: State, { id, by, content }: Comment["reactions"][number]) {
  return { ...ids(id), user: user(state, by), content, created_at: time(state.now) };
}

export function review(state: State, number: number, of: Review) {
  const html_url = web(state, `/pull/${number}#pullrequestreview-${of.id}`);
  const pull_request_url = api(state, `/pulls/${number}`);
  return {
    ...ids(of.id),
    _links: { html: { href: html_url }, pull_request: { href: pull_request_url } },
    html_url,
    pull_request_url,
    user: user(state, of.author),
    author_association: association(state, of.author),
    body: of.body,
    state: of.state,
    commit_id: of.commit,
    ...(of.state !== "PENDING" && { submitted_at: time(of.submittedAt) }),
  };
}

export function status(state: State, of: Status) {
  return {
    ...ids(of.id),
    url: api(state, `/statuses/${of.commit}`),
    avatar_url: null,
    context: of.context,
    state: of.state,
    description: of.description ?? null,
    target_url: of.url ?? null,
    creator: user(state, of.by),
    created_at: time(of.at),
    updated_at: time(of.at),
  };
}

export function run(state: State, of: Run) {
  const url = api(state, `/actions/runs/${of.run}`);
  return {
    ...ids(of.run),
    ...urls(url, "artifacts cancel check_suite jobs logs rerun workflow"),
    url,
    html_url: web(state, `/actions/runs/${of.run}`),
    run_number: 1,
    run_attempt: of.attempt,
    event: of.event,
    status: of.status,
    conclusion: of.conclusion ?? null,
    display_title: "Slipway",
    path: ".github/workflows/slipway.yml",
    workflow_id: 1,
    head_branch: null,
    head_sha: of.commit,
    head_commit: null,
    head_repository: repository(state),
    repository: repository(state),
    pull_requests: [],
    created_at: time(state.createdAt),
    updated_at: time(state.now),
  };
}

export function activity(state: State, { id, before, after, ref, at, type, by }: Activity) {
  return { ...ids(id), before, after, ref, timestamp: time(at), activity_type: type, actor: user(state, by) };
}
