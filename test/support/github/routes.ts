// What each REST operation does, by its ID in GitHub's API description.
import { addLabels } from "./labels.ts";
import * as shape from "./shapes.ts";
import { ACTIONS_BOT, type State } from "./state.ts";

export interface Call {
  state: State;
  login: string;
  /* eslint-disable @typescript-eslint/no-explicit-any -- both are checked against the description */
  params: Record<string, any>;
  body: any;
  /* eslint-enable @typescript-eslint/no-explicit-any */
}

/** A list is cut into pages by the server. */
export type Reply = [status: number, body?: unknown];

export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly errors?: object[],
  ) {
    super(message);
  }
}

export const notAccessible = () => new Refusal(403, "Resource not accessible by integration");
const invalid = (resource: string, message: string) =>
  new Refusal(422, "Validation Failed", [{ resource, code: "custom", message }]);

function found<T>(thing: T | undefined, message = "Not Found"): T {
  if (!thing) throw new Refusal(404, message);
  return thing;
}

const threadOf = ({ state, params }: Call) => found(state.threads[params.issue_number - 1]);
const pullOf = ({ state, params }: Call) => found(state.pulls().find(({ number }) => number === params.pull_number));
const commentOf = ({ state, params }: Call) => found(state.comments.get(params.comment_id));
const labelsOf = (call: Call) => threadOf(call).labels.map((name) => shape.label(call.state, name));
const inState = (wanted: string) => (thread) => wanted === "all" || (wanted === "closed") === Boolean(thread.closedAt);

function commitOf(state: State, ref: string): string {
  const commit = state.bare.resolve(ref);
  if (!commit) throw new Refusal(422, `No commit found for SHA: ${ref}`);
  return commit;
}

function checkedBody(resource: string, body = ""): string {
  if ([...body].length > 65_536) throw invalid(resource, "Body is too long (maximum is 65536 characters)");
  if (resource === "IssueComment" && body.trim() === "") throw invalid(resource, "Body cannot be blank");
  return body;
}

export const routes: Record<string, (call: Call) => Reply> = {
  "repos/get": ({ state }) => [200, shape.repository(state)],

  "repos/list-activities"({ state, params: { ref } }) {
    const matching = state.activity.filter((push) => !ref || [ref, `refs/heads/${ref}`].includes(push.ref));
    return [200, matching.toReversed().map((push) => shape.activity(state, push))];
  },

  "repos/list-collaborators"({ state }) {
    // A job's token is not shown those whose access comes through a team (actions/runner#2519).
    if (!state.settings.personal) return [200, []];
    const collaborators = [...state.users.values()].filter(({ permission }) => permission !== "none");
    return [200, collaborators.map(({ login }) => shape.collaborator(state, login))];
  },

  "repos/get-collaborator-permission-level"({ state, params: { username } }) {
    const { login, permission: role } = found(state.users.get(username.toLowerCase()), `${username} is not a user`);
    const permission = { maintain: "write", triage: "read" }[role] ?? role;
    return [200, { permission, role_name: role, user: shape.collaborator(state, login) }];
  },

  "teams/list-members-in-org"({ state, params }) {
    const team = found(state.teams.get(`@${params.org}/${params.team_slug}`.toLowerCase()));
    if (!team.readable) throw notAccessible();
    return [200, team.members.map((login) => shape.user(state, login))];
  },

  "actions/get-workflow-run-attempt"({ state, params }) {
    const run = state.runs.find(({ run, attempt }) => run === params.run_id && attempt === params.attempt_number);
    return [200, shape.run(state, found(run))];
  },

  "repos/create-commit-status"({ state, login, params, body }) {
    const { context = "default", description, target_url: url } = body;
    if (description?.length > 140) throw invalid("Status", "description is too long (maximum is 140 characters)");
    const commit = commitOf(state, params.sha);
    const status = {
      id: state.newId(),
      commit,
      context,
      state: body.state,
      description,
      url,
      by: login,
      at: state.tick(),
    };
    state.statuses.push(status);
    return [201, shape.status(state, status)];
  },

  "git/get-commit"({ state, params }) {
    return [200, shape.gitCommit(state, commitOf(state, params.commit_sha))];
  },

  "repos/list-commit-statuses-for-ref"({ state, params }) {
    const id = commitOf(state, params.ref);
    const statuses = state.statuses.filter(({ commit }) => commit === id);
    return [200, statuses.toReversed().map((status) => shape.status(state, status))];
  },

  "repos/list-pull-requests-associated-with-commit"({ state, params }) {
    const commit = commitOf(state, params.commit_sha);
    const landed = state.bare.isAncestor(commit, `refs/heads/${state.settings.defaultBranch}`);
    const associated = state
      .pulls()
      .filter(({ pull, closedAt }) =>
        closedAt ? pull.merged?.brought.includes(commit) : !landed && state.bare.isAncestor(commit, pull.head),
      );
    return [200, associated.map((thread) => shape.listedPull(state, thread))];
  },

  "pulls/get": (call) => [200, shape.pull(call.state, pullOf(call))],

  "pulls/list"({ state, params: { state: wanted, head, base } }) {
    const listed = state
      .pulls()
      .filter(inState(wanted))
      .toReversed()
      .map((thread) => shape.listedPull(state, thread));
    // A head without its owner filters nothing.
    return [
      200,
      listed.filter((pull) => (!head?.includes(":") || pull.head.label === head) && (!base || pull.base.ref === base)),
    ];
  },

  "pulls/create"({ state, login, body: { title, body, head: branch, base } }) {
    // In the words of peter-evans/create-pull-request#3979.
    if (login === ACTIONS_BOT && !state.actionsMayOpenPulls) {
      throw new Refusal(403, "GitHub Actions is not permitted to create or approve pull requests.");
    }
    const [head, baseCommit] = [branch, base].map((name) => state.bare.resolve(`refs/heads/${name}`));
    if (!head || !baseCommit) throw invalid("PullRequest", `${head ? "base" : "head"} is invalid`);
    if (
      state
        .pulls()
        .some(({ closedAt, pull }) => !closedAt && !pull.fork && pull.branch === branch && pull.base === base)
    ) {
      throw invalid("PullRequest", `A pull request already exists for ${state.settings.owner}:${branch}.`);
    }
    if (state.bare.isAncestor(head, baseCommit))
      throw invalid("PullRequest", `No commits between ${base} and ${branch}`);
    const thread = { title, body: checkedBody("PullRequest", body), author: login };
    return [201, shape.pull(state, state.addPull(thread, { branch, base, head, fork: false, draft: false }))];
  },

  "pulls/list-reviews"(call) {
    const { number, pull } = pullOf(call);
    return [200, pull.reviews.map((review) => shape.review(call.state, number, review))];
  },

  "issues/get": (call) => [200, shape.issue(call.state, threadOf(call))],

  "issues/list-for-repo"({ state, params }) {
    return [
      200,
      state.threads
        .filter(inState(params.state))
        .toReversed()
        .map((thread) => shape.issue(state, thread)),
    ];
  },

  "issues/create"({ state, login, body: { title, body } }) {
    if (title.length > 256) throw invalid("Issue", "title is too long (maximum is 256 characters)");
    return [201, shape.issue(state, state.addThread({ title, body: checkedBody("Issue", body), author: login }))];
  },

  "issues/update"(call) {
    const thread = threadOf(call);
    const { title = thread.title, body = thread.body, state } = call.body;
    Object.assign(thread, { title, body: checkedBody("Issue", body) });
    if (state) thread.closedAt = state === "closed" ? (thread.closedAt ?? call.state.tick()) : undefined;
    return [200, shape.issue(call.state, thread)];
  },

  "issues/add-labels"(call) {
    const thread = threadOf(call);
    addLabels(call.state, thread, call.body.labels);
    return [200, labelsOf(call)];
  },

  "issues/remove-label"(call) {
    const thread = threadOf(call);
    const isNamed = (name: string) => name.toLowerCase() === call.params.name.toLowerCase();
    found(thread.labels.some(isNamed), "Label does not exist");
    thread.labels = thread.labels.filter((name) => !isNamed(name));
    return [200, labelsOf(call)];
  },

  "issues/list-comments"(call) {
    return [200, call.state.commentsOn(threadOf(call).number).map((comment) => shape.comment(call.state, comment))];
  },

  "issues/list-comments-for-repo"({ state, params: { sort, direction, since } }) {
    const oldestFirst = [...state.comments.values()]
      .map((comment) => shape.comment(state, comment))
      .filter(({ updated_at }) => since === undefined || Date.parse(updated_at) >= Date.parse(String(since)));
    return [200, sort && direction === "desc" ? oldestFirst.reverse() : oldestFirst];
  },

  "issues/create-comment"(call) {
    const { state, login, body } = call;
    return [
      201,
      shape.comment(state, state.addComment(threadOf(call).number, login, checkedBody("IssueComment", body.body))),
    ];
  },

  "issues/update-comment"(call) {
    const edit = { body: checkedBody("IssueComment", call.body.body), updatedAt: call.state.tick() };
    return [200, shape.comment(call.state, Object.assign(commentOf(call), edit))];
  },

  "issues/delete-comment"(call) {
    call.state.comments.delete(commentOf(call).id);
    return [204];
  },

  "reactions/create-for-issue-comment"(call) {
    const { state, login, body } = call;
    const { reactions } = commentOf(call);
    const given = reactions.find(({ by, content }) => by === login && content === body.content);
    if (given) return [200, shape.reaction(state, given)];
    reactions.push({ id: state.newId(), by: login, content: body.content });
    return [201, shape.reaction(state, reactions.at(-1))];
  },
};
