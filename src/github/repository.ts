// Branches, commits, pull requests and workflow runs.
import type { Forge } from "../model/forge.ts";
import { type Client, PAGE_SIZE, type RepoName } from "./client.ts";
import { Refused } from "./failure.ts";
import { remember } from "../system/remember.ts";
import { loginOf, toPull } from "./replies.ts";

const GATE = "slipway/gate";
const DESCRIPTION_LIMIT = 140;

type Repository = Pick<Forge, "defaultBranch" | "pull" | "pullOf" | "ensurePull" | "pushes" | "setStatus" | "hasEnded">;

export function repository(client: Client, at: RepoName, knownDefault?: string): Repository {
  const { actions, pulls, repos } = client.rest;

  const defaultBranch = remember(
    async () =>
      knownDefault ?? (await client.send("read the repository", () => repos.get({ ...at }))).data.default_branch,
  );

  async function openPull(head: string, base: string) {
    const { data } = await client.send("list the pull requests", () =>
      pulls.list({ ...at, state: "open", head: `${at.owner}:${head}`, base }),
    );
    return data[0]?.number;
  }

  async function currentGate(commit: string) {
    const newestFirst = await client.list("read a commit's statuses", (paging) =>
      repos.listCommitStatusesForRef({ ...at, ref: commit, ...paging }),
    );
    return newestFirst.find(({ context }) => context === GATE);
  }

  return {
    defaultBranch: () => defaultBranch(),

    async pull(number) {
      return toPull((await client.send(`read #${number}`, () => pulls.get({ ...at, pull_number: number }))).data);
    },

    async pullOf(commit, branch) {
      const associated = await client.list(`find the pull request of ${commit.slice(0, 7)}`, (paging) =>
        repos.listPullRequestsAssociatedWithCommit({ ...at, commit_sha: commit, ...paging }),
      );
      const merged = associated
        .filter(({ merged_at, base }) => merged_at && base.ref === branch && isRepo(base.repo.full_name, at))
        .sort((a, b) => Date.parse(a.merged_at ?? "") - Date.parse(b.merged_at ?? ""));
      // Of a rebase, only the last commit is the merge commit.
      const bringer = merged.find((pull) => pull.merge_commit_sha === commit) ?? merged[0];
      return bringer && toPull(bringer);
    },

    async ensurePull({ head, base, title, body }) {
      const find = () => openPull(head, base);
      const open = async () => (await pulls.create({ ...at, head, base, title, body })).data.number;
      try {
        return (await find()) ?? (await client.create("open a pull request", open, find));
      } catch (error) {
        const openedMeanwhile = error instanceof Refused && error.status === 422 ? await find() : undefined;
        if (openedMeanwhile === undefined) throw error;
        return openedMeanwhile;
      }
    },

    async pushes(branch) {
      const { data } = await client.send(`list the pushes to ${branch}`, () =>
        repos.listActivities({ ...at, ref: `refs/heads/${branch}`, direction: "desc", per_page: PAGE_SIZE }),
      );
      return data
        .filter((activity) => activity.activity_type !== "branch_deletion")
        .map(({ before, after, actor }) => ({ before, after, by: loginOf(actor) }));
    },

    async setStatus(commit, { state, url, ...status }) {
      const description = fitDescription(status.description);
      await client.create<unknown>(
        `set ${GATE}`,
        () => repos.createCommitStatus({ ...at, sha: commit, context: GATE, state, description, target_url: url }),
        async () => {
          const gate = await currentGate(commit);
          const same = gate?.state === state && gate.description === description && gate.target_url === (url ?? null);
          return same ? gate : undefined;
        },
      );
    },

    async hasEnded({ run, attempt }) {
      const { data } = await client.send(`read attempt ${attempt} of workflow run ${run}`, () =>
        actions.getWorkflowRunAttempt({ ...at, run_id: run, attempt_number: attempt, exclude_pull_requests: true }),
      );
      return data.status === "completed";
    },
  };
}

function isRepo(fullName: string, { owner, repo }: RepoName): boolean {
  return fullName.toLowerCase() === `${owner}/${repo}`.toLowerCase();
}

/** GitHub refuses a description that is too long, or has a character of four bytes. */
function fitDescription(description: string): string {
  const text = description.replace(/[\u{10000}-\u{10ffff}]/gu, "\ufffd");
  return text.length > DESCRIPTION_LIMIT ? `${text.slice(0, DESCRIPTION_LIMIT - 1)}…` : text;
}
