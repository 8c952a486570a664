// Comments, reviews, labels and issues.
import type { Forge } from "../model/forge.ts";
import { type GitHubClient, PAGE_SIZE, type RepoName } from "./client.ts";
import { unlessNotFound } from "./errors.ts";
import { toComment, toIssue, toReviews } from "./responses.ts";

type ThreadsApi = Pick<
  Forge,
  | "comments"
  | "newestComments"
  | "createComment"
  | "editComment"
  | "deleteComment"
  | "react"
  | "reviews"
  | "label"
  | "issue"
  | "createIssue"
  | "botIssues"
  | "editIssue"
  | "closeIssue"
>;

export function createThreadsApi(client: GitHubClient, repoName: RepoName): ThreadsApi {
  const { issues, pulls, reactions } = client.rest;

  async function comments(thread: number) {
    const all = await client.list(`read the comments of #${thread}`, (paging) =>
      issues.listComments({ ...repoName, issue_number: thread, ...paging }),
    );
    return all.map(toComment);
  }

  async function listNewestIssues() {
    const { data } = await client.send("list the issues", () =>
      issues.listForRepo({ ...repoName, state: "all", sort: "created", direction: "desc", per_page: PAGE_SIZE }),
    );
    return data.filter((issue) => !issue.pull_request).map(toIssue);
  }

  return {
    comments,

    async newestComments(since?: number) {
      const operation = "list the newest comments";
      const query = { ...repoName, sort: "created", direction: "desc", per_page: PAGE_SIZE } as const;
      const data =
        since === undefined
          ? (await client.send(operation, () => issues.listCommentsForRepo(query))).data
          : await client.list(operation, (paging) =>
              issues.listCommentsForRepo({
                ...query,
                since: new Date(since).toISOString().replace(/\.\d+/, ""),
                ...paging,
              }),
            );
      return data.map((one) => ({ ...toComment(one), thread: Number(one.issue_url.split("/").at(-1)) }));
    },

    createComment: (thread, body) =>
      client.create(
        `comment on #${thread}`,
        async () => toComment((await issues.createComment({ ...repoName, issue_number: thread, body })).data),
        async () => (await comments(thread)).find(hasBody(body)),
      ),

    async editComment(id, body) {
      const response = await unlessNotFound(
        client.send("edit a comment", () => issues.updateComment({ ...repoName, comment_id: id, body })),
      );
      return response && toComment(response.data);
    },

    async deleteComment(id) {
      await unlessNotFound(
        client.send("delete a comment", () => issues.deleteComment({ ...repoName, comment_id: id })),
      );
    },

    async react(comment, content) {
      await unlessNotFound(
        client.send("react to a comment", () =>
          reactions.createForIssueComment({ ...repoName, comment_id: comment, content }),
        ),
      );
    },

    async reviews(pull) {
      return toReviews(
        await client.list(`read the reviews of #${pull}`, (paging) =>
          pulls.listReviews({ ...repoName, pull_number: pull, ...paging }),
        ),
      );
    },

    async label(thread, { add, remove }) {
      const on = { ...repoName, issue_number: thread };
      for (const name of remove) {
        await unlessNotFound(client.send(`remove a label from #${thread}`, () => issues.removeLabel({ ...on, name })));
      }
      if (add.length > 0) await client.send(`label #${thread}`, () => issues.addLabels({ ...on, labels: add }));
    },

    async issue(number) {
      return toIssue(
        (await client.send(`read #${number}`, () => issues.get({ ...repoName, issue_number: number }))).data,
      );
    },

    createIssue: ({ title, body }) =>
      client.create(
        "open an issue",
        async () => toIssue((await issues.create({ ...repoName, title, body })).data),
        async () => (await listNewestIssues()).find(hasBody(body)),
      ),

    async botIssues() {
      const open = await client.list("list the open issues", (paging) =>
        issues.listForRepo({ ...repoName, state: "open", ...paging }),
      );
      return open
        .filter(({ pull_request, user }) => !pull_request && user?.type === "Bot")
        .map((issue) => ({ ...toIssue(issue), createdAt: Date.parse(issue.created_at) }));
    },

    async editIssue(number, { title, body, open }) {
      await client.send(`update #${number}`, () =>
        issues.update({ ...repoName, issue_number: number, title, body, state: open && "open" }),
      );
    },

    async closeIssue(number) {
      await client.send(`close #${number}`, () =>
        issues.update({ ...repoName, issue_number: number, state: "closed" }),
      );
    },
  };
}

/** Ignores line endings and surrounding white space, which GitHub may change. */
function hasBody(body: string): (written: { body: string }) => boolean {
  const normalise = (text: string) => text.replaceAll("\r\n", "\n").trim();
  return (written) => normalise(written.body) === normalise(body);
}
