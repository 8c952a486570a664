import { randomBytes } from "node:crypto";
import { type BareRepository, NO_COMMIT } from "./bare.ts";

export const ACTIONS_BOT = "github-actions[bot]";

export type Permission = "admin" | "maintain" | "write" | "triage" | "read" | "none";

export interface User {
  id: number;
  login: string;
  permission: Permission;
}

export interface Token {
  login: string;
  readOnly: boolean;
  /** By default it has them all. */
  permissions?: Record<string, "read" | "write">;
  expiresAt?: number;
  /** Before this, GitHub knows the token, but not yet what it may do. */
  grantedAt?: number;
}

/* Times are the server's, in whole seconds. */

export interface Comment {
  id: number;
  thread: number;
  author: string;
  body: string;
  createdAt: number;
  updatedAt: number;
  reactions: { id: number; by: string; content: string }[];
}

export interface Review {
  id: number;
  author: string;
  state: "APPROVED" | "CHANGES_REQUESTED" | "COMMENTED" | "DISMISSED" | "PENDING";
  body: string;
  commit: string;
  submittedAt: number;
}

export interface Pull {
  branch: string;
  base: string;
  baseCommit: string;
  head: string;
  fork: boolean;
  draft: boolean;
  reviews: Review[];
  testMerge?: string;
  merged?: { commit: string; by: string; brought: string[] };
}

/** An issue, or a pull request: they share their numbers, comments and labels. */
export interface Thread {
  number: number;
  title: string;
  body: string;
  author: string;
  labels: string[];
  createdAt: number;
  closedAt?: number;
  pull?: Pull;
}

export type PullThread = Thread & { pull: Pull };

export interface Status {
  id: number;
  commit: string;
  context: string;
  state: string;
  description?: string;
  url?: string;
  by: string;
  at: number;
}

export interface Run {
  run: number;
  attempt: number;
  event: string;
  commit: string;
  status: "queued" | "waiting" | "in_progress" | "completed";
  conclusion?: string;
}

export interface Activity {
  id: number;
  ref: string;
  before: string;
  after: string;
  by: string;
  at: number;
  type: "push" | "force_push" | "branch_creation" | "branch_deletion" | "pr_merge" | "merge_queue_merge";
}

export interface Settings {
  owner: string;
  repo: string;
  /** A user owns it, and added each collaborator. Otherwise an organisation does, and they come through a team. */
  personal: boolean;
  defaultBranch: string;
  /** The seconds that each write takes. Time passes in no other way, so a slow machine changes no result. */
  tick: number;
}

/** All that GitHub knows. The API and the scenario both work on it. */
export class State {
  url = "";
  /** Off in a new repository (github/docs, managing-github-actions-settings-for-a-repository.md). */
  actionsMayOpenPulls = false;
  now = Math.floor(Date.now() / 1000);
  readonly createdAt = this.now;
  readonly users = new Map<string, User>();
  readonly tokens = new Map<string, Token>();
  readonly teams = new Map<string, { members: string[]; readable: boolean }>();
  /** The server's other repositories, by `owner/name`. They have git, and no API. */
  readonly otherRepositories = new Map<string, { dir: string; isPrivate: boolean }>();
  /** By their ID. One with no `content` is stored on another server. */
  readonly lfsObjects = new Map<string, { href?: string; content?: string }>();
  readonly threads: Thread[] = [];
  readonly comments = new Map<number, Comment>();
  readonly statuses: Status[] = [];
  readonly runs: Run[] = [];
  readonly activity: Activity[] = [];
  /** Above 2^32, as GitHub's are. */
  private lastId = 5_000_000_000;

  constructor(
    readonly settings: Settings,
    readonly bare: BareRepository,
  ) {}

  get fullName(): string {
    return `${this.settings.owner}/${this.settings.repo}`;
  }

  newId(): number {
    return ++this.lastId;
  }

  tick(): number {
    return (this.now += this.settings.tick);
  }

  /** Whoever is named for the first time is an outsider. */
  user(login: string): User {
    const key = login.toLowerCase();
    if (!this.users.has(key)) this.users.set(key, { id: this.newId(), login, permission: "none" });
    return this.users.get(key);
  }

  issueToken(token: Token): string {
    const secret = `ghs_${randomBytes(18).toString("hex")}`;
    this.tokens.set(secret, token);
    return secret;
  }

  thread(number: number): Thread {
    const thread = this.threads[number - 1];
    if (!thread) throw new Error(`There is no issue or pull request #${number}.`);
    return thread;
  }

  pull(number: number): PullThread {
    const thread = this.thread(number);
    if (!thread.pull) throw new Error(`#${number} is not a pull request.`);
    return thread as PullThread;
  }

  pulls(): PullThread[] {
    return this.threads.filter((thread) => thread.pull) as PullThread[];
  }

  commentsOn(thread: number): Comment[] {
    return [...this.comments.values()].filter((comment) => comment.thread === thread);
  }

  addThread(thread: Pick<Thread, "title" | "body" | "author" | "pull">): Thread {
    this.threads.push({ ...thread, number: this.threads.length + 1, labels: [], createdAt: this.tick() });
    return this.threads.at(-1);
  }

  addPull(thread: Pick<Thread, "title" | "body" | "author">, pull: Omit<Pull, "baseCommit" | "reviews">): PullThread {
    const added = this.addThread({ ...thread, pull: { ...pull, baseCommit: "", reviews: [] } }) as PullThread;
    this.movePull(added, pull.head);
    return added;
  }

  addComment(thread: number, author: string, body: string): Comment {
    const at = this.tick();
    const comment = { id: this.newId(), thread, author, body, createdAt: at, updatedAt: at, reactions: [] };
    this.comments.set(comment.id, comment);
    return comment;
  }

  movePull({ number, pull }: PullThread, head: string): void {
    const baseCommit = this.bare.commitOf(`refs/heads/${pull.base}`);
    const tree = this.bare.mergedTree(baseCommit, head);
    const authorship = { message: `Merge ${head} into ${baseCommit}`, by: "GitHub", at: this.now };
    Object.assign(pull, {
      head,
      baseCommit,
      testMerge: tree && this.bare.commitTree(tree, [baseCommit, head], authorship),
    });
    this.bare.setRef(`refs/pull/${number}/head`, head);
    this.bare.setRef(`refs/pull/${number}/merge`, pull.testMerge);
  }

  moveBranch(branch: string, after: string, by: string, type?: Activity["type"]): Activity {
    const ref = `refs/heads/${branch}`;
    const before = this.bare.resolve(ref) ?? NO_COMMIT;
    this.bare.setRef(ref, after === NO_COMMIT ? undefined : after);
    return this.notePush({ ref, before, after, by }, type);
  }

  /** Records a ref that has moved, and moves the open pull requests of that branch with it. */
  notePush(push: Pick<Activity, "ref" | "before" | "after" | "by">, type = this.kindOf(push)): Activity {
    const activity = { ...push, type, id: this.newId(), at: this.tick() };
    this.activity.push(activity);
    for (const thread of this.pulls()) {
      if (thread.closedAt || thread.pull.fork || `refs/heads/${thread.pull.branch}` !== push.ref) continue;
      if (push.after === NO_COMMIT) thread.closedAt = this.now;
      else this.movePull(thread, push.after);
    }
    return activity;
  }

  private kindOf({ before, after }: Pick<Activity, "before" | "after">): Activity["type"] {
    if (before === NO_COMMIT) return "branch_creation";
    if (after === NO_COMMIT) return "branch_deletion";
    return this.bare.isAncestor(before, after) ? "push" : "force_push";
  }
}
