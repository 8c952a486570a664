// Branches, commits, pull requests and workflow runs.
import { memoizeAsyncFunction } from "../lib/memoize.ts";
import type { Forge, Status } from "../model/forge.ts";
import { type GitHubClient, PAGE_SIZE, type RepoName } from "./client.ts";
import { GitHubRejection } from "./errors.ts";
import { loginOf, toPull } from "./responses.ts";

const GATE_CONTEXT = "slipway/gate";
const DESCRIPTION_LIMIT = 140;

type RepositoryApi = Pick<
  Forge,
  | "defaultBranch"
  | "pull"
  | "pullOf"
  | "activePulls"
  | "ensurePull"
  | "pushes"
  | "commitMessage"
  | "status"
  | "setStatus"
  | "hasEnded"
>;

export function createRepositoryApi(client: GitHubClient, repoName: RepoName, knownDefault?: string): RepositoryApi {
  const { actions, git, pulls, repos } = client.rest;

  const defaultBranch = memoizeAsyncFunction(
    async () =>
      knownDefault ?? (await client.send("read the repository", () => repos.get({ ...repoName }))).data.default_branch,
  );

  async function findOpenPull(head: string, base: string) {
    const { data } = await client.send("list the pull requests", () =>
      pulls.list({ ...repoName, state: "open", head: `${repoName.owner}:${head}`, base }),
    );
    return data[0]?.number;
  }

  async function readGateStatus(commit: string) {
    const newestFirst = await client.list("read a commit's statuses", (paging) =>
      repos.listCommitStatusesForRef({ ...repoName, ref: commit, ...paging }),
    );
    return newestFirst.find(({ context }) => context.toLowerCase() === GATE_CONTEXT);
  }

  return {
    defaultBranch,

    async pull(number) {
      return toPull((await client.send(`read #${number}`, () => pulls.get({ ...repoName, pull_number: number }))).data);
    },

    async pullOf(commit, branch, options) {
      const associated = await client.list(`find the pull request of ${commit.slice(0, 7)}`, (paging) =>
        repos.listPullRequestsAssociatedWithCommit({ ...repoName, commit_sha: commit, ...paging }),
      );
      const anywhere = associated
        .filter(({ merged_at, base }) => merged_at && isRepo(base.repo.full_name, repoName))
        .sort((a, b) => Date.parse(a.merged_at ?? "") - Date.parse(b.merged_at ?? ""));
      const onBranch = anywhere.filter(({ base }) => base.ref === branch);
      const merged = onBranch.length === 0 && options?.orElsewhere ? anywhere : onBranch;
      // After a rebase merge, only the last commit is the `merge_commit_sha`.
      const origin = merged.find((pull) => pull.merge_commit_sha === commit) ?? merged[0];
      return origin && toPull(origin);
    },

    async activePulls() {
      const { data } = await client.send("list the open pull requests", () =>
        pulls.list({ ...repoName, state: "open", sort: "updated", direction: "desc", per_page: PAGE_SIZE }),
      );
      return data.map(({ number }) => number);
    },

    async ensurePull({ head, base, title, body }) {
      const find = () => findOpenPull(head, base);
      const open = async () => (await pulls.create({ ...repoName, head, base, title, body })).data.number;
      try {
        return (await find()) ?? (await client.create("open a pull request", open, find));
      } catch (error) {
        const openedMeanwhile = error instanceof GitHubRejection && error.status === 422 ? await find() : undefined;
        if (openedMeanwhile === undefined) throw error;
        return openedMeanwhile;
      }
    },

    async pushes(branch) {
      const { data } = await client.send(`list the pushes to ${branch}`, () =>
        repos.listActivities({ ...repoName, ref: `refs/heads/${branch}`, direction: "desc", per_page: PAGE_SIZE }),
      );
      return data
        .filter((activity) => activity.activity_type !== "branch_deletion")
        .map(({ before, after, actor }) => ({ before, after, by: loginOf(actor) }));
    },

    async commitMessage(commit) {
      const read = () => git.getCommit({ ...repoName, commit_sha: commit });
      return (await client.send(`read the commit ${commit.slice(0, 7)}`, read)).data.message;
    },

    async status(commit) {
      const gate = await readGateStatus(commit);
      if (!gate) return undefined;
      const { state, description, target_url: url } = gate;
      return { state: state as Status["state"], description: description ?? "", url: url ?? undefined };
    },

    async setStatus(commit, { state, url, ...status }) {
      const description = fitDescription(status.description);
      await client.create<unknown>(
        `set ${GATE_CONTEXT}`,
        () =>
          repos.createCommitStatus({
            ...repoName,
            sha: commit,
            context: GATE_CONTEXT,
            state,
            description,
            target_url: url,
          }),
        async () => {
          const gate = await readGateStatus(commit);
          const same = gate?.state === state && gate.description === description && gate.target_url === (url ?? null);
          return same ? gate : undefined;
        },
      );
    },

    async hasEnded({ run, attempt }) {
      const { data } = await client.send(`read attempt ${attempt} of workflow run ${run}`, () =>
        actions.getWorkflowRunAttempt({
          ...repoName,
          run_id: run,
          attempt_number: attempt,
          exclude_pull_requests: true,
        }),
      );
      return data.status === "completed";
    },
  };
}

function isRepo(fullName: string, { owner, repo }: RepoName): boolean {
  return fullName.toLowerCase() === `${owner}/${repo}`.toLowerCase();
}

/** GitHub rejects a description that is too long, or has a four-byte UTF-8 character such as an emoji. */
function fitDescription(description: string): string {
  const text = description.replace(/[\u{10000}-\u{10ffff}]/gu, "\ufffd");
  return text.length > DESCRIPTION_LIMIT ? `${text.slice(0, DESCRIPTION_LIMIT - 1)}…` : text;
}
