// Comments, reviews, labels and issues.
import type { Forge } from "../model/forge.ts";
import { type Client, PAGE_SIZE, type RepoName } from "./client.ts";
import { unlessMissing } from "./failure.ts";
import { toComment, toIssue, toReviews } from "./replies.ts";

type Conversation = Pick<
  Forge,
  | "comments"
  | "createComment"
  | "editComment"
  | "deleteComment"
  | "react"
  | "reviews"
  | "label"
  | "issue"
  | "createIssue"
  | "botIssues"
  | "closeIssue"
>;

export function conversation(client: Client, at: RepoName): Conversation {
  const { issues, pulls, reactions } = client.rest;

  async function comments(thread: number) {
    const all = await client.list(`read the comments of #${thread}`, (paging) =>
      issues.listComments({ ...at, issue_number: thread, ...paging }),
    );
    return all.map(toComment);
  }

  async function newestIssues() {
    const { data } = await client.send("list the issues", () =>
      issues.listForRepo({ ...at, state: "all", sort: "created", direction: "desc", per_page: PAGE_SIZE }),
    );
    return data.filter((issue) => !issue.pull_request).map(toIssue);
  }

  return {
    comments,

    createComment: (thread, body) =>
      client.create(
        `comment on #${thread}`,
        async () => toComment((await issues.createComment({ ...at, issue_number: thread, body })).data),
        async () => (await comments(thread)).find(says(body)),
      ),

    async editComment(id, body) {
      const reply = await unlessMissing(
        client.send("edit a comment", () => issues.updateComment({ ...at, comment_id: id, body })),
      );
      return reply && toComment(reply.data);
    },

    async deleteComment(id) {
      await unlessMissing(client.send("delete a comment", () => issues.deleteComment({ ...at, comment_id: id })));
    },

    async react(comment, content) {
      await unlessMissing(
        client.send("react to a comment", () =>
          reactions.createForIssueComment({ ...at, comment_id: comment, content }),
        ),
      );
    },

    async reviews(pull) {
      return toReviews(
        await client.list(`read the reviews of #${pull}`, (paging) =>
          pulls.listReviews({ ...at, pull_number: pull, ...paging }),
        ),
      );
    },

    async label(thread, { add, remove }) {
      const on = { ...at, issue_number: thread };
      for (const name of remove) {
        await unlessMissing(client.send(`remove a label from #${thread}`, () => issues.removeLabel({ ...on, name })));
      }
      if (add.length > 0) await client.send(`label #${thread}`, () => issues.addLabels({ ...on, labels: add }));
    },

    async issue(number) {
      return toIssue((await client.send(`read #${number}`, () => issues.get({ ...at, issue_number: number }))).data);
    },

    createIssue: ({ title, body }) =>
      client.create(
        "open an issue",
        async () => toIssue((await issues.create({ ...at, title, body })).data),
        async () => (await newestIssues()).find(says(body)),
      ),

    async botIssues() {
      const open = await client.list("list the open issues", (paging) =>
        issues.listForRepo({ ...at, state: "open", ...paging }),
      );
      return open
        .filter(({ pull_request, user }) => !pull_request && user?.type === "Bot")
        .map((issue) => ({ ...toIssue(issue), createdAt: Date.parse(issue.created_at) }));
    },

    async closeIssue(number) {
      await client.send(`close #${number}`, () => issues.update({ ...at, issue_number: number, state: "closed" }));
    },
  };
}

/** Line ends and outer white space are not relied on to come back as they were sent. */
function says(body: string): (written: { body: string }) => boolean {
  const plain = (text: string) => text.replaceAll("\r\n", "\n").trim();
  return (written) => plain(written.body) === plain(body);
}
