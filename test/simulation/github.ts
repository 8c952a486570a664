import { memoize } from "../../src/lib/memoize.ts";
import type { Comment, Forge, Issue, PullRequest, Reaction, Review, Status } from "../../src/model/forge.ts";
import type { Job } from "./runner.ts";
import type { World } from "./world.ts";

export const WRITERS = ["alice", "bob", "dev"];
const PLAN_MARKER = "<!-- slipway:plan -->";

export interface Thread {
  number: number;
  pull?: PullRequest;
  issue?: Issue & { title: string; createdAt: number };
  comments: Comment[];
  reviews: Review[];
  /** The commits that its merge put on the default branch, and when GitHub begins to say so. */
  landed?: { commits: string[]; knownAt: number };
}

export function planCommentsOn({ comments }: Thread): Comment[] {
  return comments.filter(({ bot, body }) => bot && body.includes(PLAN_MARKER));
}

/** It asks for the review of an emergency or a break-glass, and only a person closes it. */
export function isReviewIssue({ issue }: Pick<Thread, "issue">): boolean {
  return issue?.title.startsWith("Review the ") ?? false;
}

export class GitHub {
  readonly threads: Thread[] = [];
  /** Newest first. */
  readonly pushes: { before: string; after: string; by: string }[] = [];
  readonly writers = new Set(WRITERS);
  /** Members by `@org/slug`. The token cannot read any other team. */
  readonly teams = new Map<string, string[]>();
  /** `slipway/gate`, by commit. */
  readonly statuses = new Map<string, Status>();
  /** By comment. */
  readonly reactions = new Map<number, Reaction[]>();
  /** By commit. Only a merge may have one. */
  readonly messages = new Map<string, string>();
  private readonly labelNames = new Map<string, string>();
  private ids = 100;

  constructor(private readonly world: Pick<World, "scheduler" | "runner">) {}

  thread(number: number): Thread {
    return this.threads[number - 1];
  }

  open(parts: (number: number) => Partial<Thread>): Thread {
    const number = this.threads.length + 1;
    this.threads.push({ number, comments: [], reviews: [], ...parts(number) });
    return this.thread(number);
  }

  comment(thread: Thread, author: string, body: string): Comment {
    const { now } = this.world.scheduler;
    const comment = { id: ++this.ids, author, bot: isBot(author), body, createdAt: now, updatedAt: now };
    thread.comments = [...thread.comments, comment];
    return comment;
  }

  review(thread: Thread, author: string, state: Review["state"]): Review {
    const review = { id: ++this.ids, author, bot: isBot(author), state, submittedAt: this.world.scheduler.now };
    thread.reviews = [...thread.reviews, review];
    return review;
  }

  /** Names ignore case, and a label keeps the spelling that it was made with. */
  label({ pull }: Thread, { add, remove = [] }: { add: string[]; remove?: string[] }): void {
    const spell = (name: string) => memoize(this.labelNames, name.toLowerCase(), () => name);
    const [added, removed] = [add.map(spell), remove.map(spell)];
    if (pull) pull.labels = [...new Set([...pull.labels, ...added])].filter((label) => !removed.includes(label));
  }

  threadWithComment(id: number): Thread | undefined {
    return this.threads.find(({ comments }) => comments.some((comment) => comment.id === id));
  }

  /** Nothing when the comment was deleted. */
  editComment(id: number, body: string): Comment | undefined {
    const thread = this.threadWithComment(id);
    if (!thread) return undefined;
    const updatedAt = this.world.scheduler.now;
    thread.comments = thread.comments.map((one) => (one.id === id ? { ...one, body, updatedAt } : one));
    return thread.comments.find((one) => one.id === id);
  }

  deleteComment(id: number): void {
    const thread = this.threadWithComment(id);
    if (thread) thread.comments = thread.comments.filter((comment) => comment.id !== id);
  }

  forgeOf(job: Job): Forge {
    const { scheduler, runner } = this.world;
    const call = <T>(label: string, effect: () => T) => job.call(`github: ${label}`, effect);
    return {
      defaultBranch: async () => "main",
      pull: (number) =>
        call(`pull #${number}`, () => {
          const { pull, comments } = this.thread(number);
          return { ...pull!, commentCount: comments.length };
        }),
      pullOf: (commit) =>
        call(`pull of ${commit.slice(0, 7)}`, () => {
          const thread = this.threads.find(({ landed }) => landed?.commits.includes(commit));
          return thread && thread.landed!.knownAt <= scheduler.now ? { ...thread.pull! } : undefined;
        }),
      activePulls: () =>
        call("open pulls", () => this.threads.flatMap(({ pull }) => (pull?.state === "open" ? pull.number : []))),
      newestComments: (since) =>
        call("newest comments", () =>
          this.threads
            .flatMap(({ number, comments }) => comments.map((comment) => ({ ...comment, thread: number })))
            .sort((a, b) => b.id - a.id)
            .filter(({ updatedAt }, index) => (since === undefined ? index < 100 : updatedAt >= since)),
        ),
      pushes: () => call("pushes", () => [...this.pushes]),
      comments: (number) => call(`comments of #${number}`, () => this.thread(number).comments),
      reviews: (number) => call(`reviews of #${number}`, () => this.thread(number).reviews),
      createComment: (number, body) =>
        call(`comment on #${number}`, () => {
          const comment = this.comment(this.thread(number), "github-actions[bot]", body);
          job.log(`writes comment ${comment.id} on #${number}: ${gist(body)}`);
          return comment;
        }),
      editComment: (id, body) =>
        call(`edit comment ${id}`, () => {
          const thread = this.threadWithComment(id);
          if (thread) job.log(`edits comment ${id} on #${thread.number}: ${gist(body)}`);
          return this.editComment(id, body);
        }),
      deleteComment: (id) =>
        call(`delete comment ${id}`, () => {
          this.deleteComment(id);
          job.log(`deletes comment ${id}`);
        }),
      react: (id, reaction) =>
        call(`react to ${id}`, () => {
          this.reactions.set(id, [...new Set([...(this.reactions.get(id) ?? []), reaction])]);
        }),
      setStatus: (commit, status) => call("set the status", () => void this.statuses.set(commit, status)),
      status: (commit) => call("read the status", () => this.statuses.get(commit)),
      commitMessage: (commit) => call("read a commit", () => this.messages.get(commit) ?? ""),
      label: (number, change) => call(`label #${number}`, () => this.label(this.thread(number), change)),
      // Rights change only between runs, so asking is no step.
      canWrite: async (login) => this.writers.has(login),
      isPersonalRepository: async () => false,
      writers: async () => [...this.writers],
      teamMembers: async (team) => this.teams.get(team) ?? "unreadable",
      hasEnded: (run) => call(`has run ${run.run} ended`, () => runner.hasEnded(run)),
      issue: (number) => call(`issue #${number}`, () => ({ ...this.thread(number).issue! })),
      createIssue: ({ title, body }) =>
        call(`open "${title}"`, () => {
          const { issue } = this.open((number) => ({
            issue: { number, open: true, title, body, createdAt: scheduler.now },
          }));
          job.log(`opens issue #${issue!.number}: ${title}`);
          return { ...issue! };
        }),
      botIssues: () =>
        call("open issues", () => this.threads.flatMap(({ issue }) => (issue?.open ? { ...issue } : []))),
      editIssue: (number, change) =>
        call(`edit #${number}`, () => {
          Object.assign(this.thread(number).issue!, change);
          job.log(`${change.open ? "keeps open" : "edits"} issue #${number}`);
        }),
      closeIssue: (number) =>
        call(`close #${number}`, () => {
          this.thread(number).issue!.open = false;
          job.log(`closes issue #${number}`);
        }),
      ensurePull: () => Promise.reject(new Error("No branch is protected here.")),
    };
  }
}

function isBot(login: string): boolean {
  return login.endsWith("[bot]");
}

/** The commands that a text tells its reader to type. */
export function commandsNamedIn(body: string): string[] {
  // A refusal begins by quoting the command that it refuses.
  const advice = body.replace(/\*\*`.*?\*\*/g, "");
  return [...new Set(advice.match(/(?<=`)\/(?!help)[a-z][^`]*(?=`)/g))];
}

function gist(body: string): string {
  return [body.slice(0, body.indexOf("\n")).slice(0, 120), ...(body.match(/shown\d+/g) ?? []), ...commandsNamedIn(body)]
    .join(" · ")
    .replace(/^#+ /, "");
}
