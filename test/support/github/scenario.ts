import { NO_COMMIT, type TreeFiles } from "./bare.ts";
import * as events from "./events.ts";
import type { GitHubEvent } from "./events.ts";
import { addLabels } from "./labels.ts";
import { markMerged, type MergeMethod, prepareMerge } from "./merges.ts";
import * as shape from "./shapes.ts";
import { GitHubAdmin } from "./admin.ts";
import type { PullThread, Review } from "./state.ts";

const SOMEONE = "alice";

interface By {
  by?: string;
}

interface CommitOptions extends By {
  message?: string;
  /** The commit to build on, in place of the tip. Unless it is the tip, the push is forced. */
  onto?: string;
}

interface PullOptions extends CommitOptions {
  title?: string;
  body?: string;
  branch?: string;
  base?: string;
  /** Makes it a layer of a stack that merges into this branch. */
  trunk?: string;
  fork?: boolean;
  draft?: boolean;
}

/** What people do on GitHub. Each action gives the event that GitHub would deliver for it. */
export class GitHub extends GitHubAdmin {
  /** A new branch starts from the default branch. */
  push(files: TreeFiles, options: CommitOptions & { branch?: string } = {}): GitHubEvent {
    const { branch = this.defaultBranch, by = SOMEONE } = options;
    const commit = this.commit(this.tip(`refs/heads/${branch}`) ?? this.tip(), files, { ...options, by });
    return events.pushEvent(this.state, this.state.moveBranch(branch, commit, by));
  }

  forcePush(to: string, { branch = this.defaultBranch, by = SOMEONE } = {}): GitHubEvent {
    return events.pushEvent(this.state, this.state.moveBranch(branch, this.state.bare.commitOf(to), by));
  }

  deleteBranch(branch: string, { by = SOMEONE }: By = {}): GitHubEvent {
    return events.pushEvent(this.state, this.state.moveBranch(branch, NO_COMMIT, by));
  }

  openPull(files: TreeFiles, options: PullOptions = {}): GitHubEvent {
    const { by = SOMEONE, title = "Change the clusters", body = "", base = this.defaultBranch } = options;
    const { branch = `change-${this.state.threads.length + 1}`, fork = false, draft = false, trunk } = options;
    const head = this.commit(this.tip(`refs/heads/${base}`), files, { message: title, ...options, by });
    if (!fork) this.state.moveBranch(branch, head, by);
    const thread = this.state.addPull({ title, body, author: by }, { branch, base, head, fork, draft, trunk });
    return events.pullEvent(this.state, thread, by, { action: "opened" });
  }

  pushToPull(number: number, files: TreeFiles, options: CommitOptions = {}): GitHubEvent {
    const thread = this.state.pull(number);
    const { by = thread.author } = options;
    return this.synchronize(thread, this.commit(thread.pull.head, files, { ...options, by }), by);
  }

  /** The "Update branch" button. */
  updatePull(number: number, { method = "merge", by }: By & { method?: "merge" | "rebase" } = {}): GitHubEvent {
    const thread = this.state.pull(number);
    const { bare } = this.state;
    const { head, base, branch } = thread.pull;
    const [tip, at, actor] = [bare.commitOf(`refs/heads/${base}`), this.state.tick(), by ?? thread.author];
    if (method === "rebase") return this.synchronize(thread, bare.rebase(tip, head, at), actor);
    const tree = bare.mergedTree(head, tip);
    if (!tree) throw new Error(`#${number} conflicts with ${base}.`);
    const message = `Merge branch '${base}' into ${branch}`;
    return this.synchronize(thread, bare.commitTree(tree, [head, tip], { message, by: actor, at }), actor);
  }

  /** A new base is the activity `edited`, with `changes.base` (github/docs, webhook-events-and-payloads). */
  retarget(number: number, base: string, { by = SOMEONE }: By = {}): GitHubEvent {
    const thread = this.state.pull(number);
    const changes = { base: { ref: { from: thread.pull.base }, sha: { from: thread.pull.baseCommit } } };
    thread.pull.base = base;
    this.state.movePull(thread, thread.pull.head);
    return events.pullEvent(this.state, thread, by, { action: "edited", changes });
  }

  retitle(number: number, title: string, { by = SOMEONE }: By = {}): GitHubEvent {
    const thread = this.state.pull(number);
    const changes = { title: { from: thread.title } };
    thread.title = title;
    return events.pullEvent(this.state, thread, by, { action: "edited", changes });
  }

  /** Gives the `push`. For the `closed` event that comes with it, call `pullEvent`. */
  merge(number: number, { method = "merge", by = SOMEONE }: By & { method?: MergeMethod } = {}): GitHubEvent {
    const thread = this.state.pull(number);
    const landing = prepareMerge(this.state, thread, this.tip(`refs/heads/${thread.pull.base}`), method);
    markMerged(this.state, landing, by);
    return {
      ...events.pushEvent(this.state, this.state.moveBranch(thread.pull.base, landing.commit, by, "pr_merge")),
      number,
    };
  }

  /** Gives the last pull request's `merge_group`, whose `land` merges the whole batch in one push. */
  enqueue(
    numbers: number[],
    { method = "merge" }: { method?: MergeMethod } = {},
  ): GitHubEvent & { land(): GitHubEvent } {
    const { state } = this;
    const by = "github-merge-queue[bot]";
    const { base } = state.pull(numbers[0]).pull;
    let tip = this.tip(`refs/heads/${base}`);
    const landings = numbers.map((number) => {
      const landing = prepareMerge(state, state.pull(number), tip, method);
      tip = landing.commit;
      return landing;
    });
    const { thread, onto } = landings.at(-1);
    const ref = `refs/heads/gh-readonly-queue/${base}/pr-${thread.number}-${onto}`;
    state.bare.setRef(ref, tip);
    const head_commit = events.pushedCommit(state, this.log(tip)[0]);
    const merge_group = { head_sha: tip, head_ref: ref, base_sha: onto, base_ref: `refs/heads/${base}`, head_commit };
    const land = () => {
      for (const landing of landings) markMerged(state, landing, by);
      state.bare.setRef(ref, undefined);
      return events.pushEvent(state, state.moveBranch(base, tip, by, "merge_queue_merge"));
    };
    return {
      ...events.event(state, "merge_group", SOMEONE, { action: "checks_requested", merge_group }),
      ref,
      sha: tip,
      land,
    };
  }

  /** Closes an issue, or a pull request without merging it. */
  close(number: number, { by = SOMEONE }: By = {}): GitHubEvent {
    this.state.thread(number).closedAt = this.state.tick();
    return this.threadEvent(number, by, { action: "closed" });
  }

  reopen(number: number, { by = SOMEONE }: By = {}): GitHubEvent {
    this.state.thread(number).closedAt = undefined;
    return this.threadEvent(number, by, { action: "reopened" });
  }

  openIssue({ title = "A question", body = "", by = SOMEONE } = {}): GitHubEvent {
    return this.threadEvent(this.state.addThread({ title, body, author: by }).number, by, { action: "opened" });
  }

  addLabel(number: number, name: string, { by = SOMEONE }: By = {}): GitHubEvent {
    addLabels(this.state, this.state.thread(number), [name]);
    return this.threadEvent(number, by, { action: "labeled", label: shape.label(this.state, name) });
  }

  removeLabel(number: number, name: string, { by = SOMEONE }: By = {}): GitHubEvent {
    const thread = this.state.thread(number);
    thread.labels = thread.labels.filter((other) => other !== name);
    return this.threadEvent(number, by, { action: "unlabeled", label: shape.label(this.state, name) });
  }

  comment(number: number, by: string, body: string): GitHubEvent {
    const comment = this.state.addComment(this.state.thread(number).number, by, body);
    return events.commentEvent(this.state, comment, by, { action: "created" });
  }

  editComment(id: number, body: string, { by }: By = {}): GitHubEvent {
    const comment = this.state.comments.get(id);
    const changes = { body: { from: comment.body } };
    Object.assign(comment, { body, updatedAt: this.state.tick() });
    return events.commentEvent(this.state, comment, by ?? comment.author, { action: "edited", changes });
  }

  deleteComment(id: number, { by }: By = {}): GitHubEvent {
    const comment = this.state.comments.get(id);
    this.state.comments.delete(id);
    return events.commentEvent(this.state, comment, by ?? comment.author, { action: "deleted" });
  }

  review(number: number, by: string, verdict: Lowercase<Review["state"]> = "approved", body = ""): GitHubEvent {
    const thread = this.state.pull(number);
    const state = verdict.toUpperCase() as Review["state"];
    const review = {
      id: this.state.newId(),
      author: by,
      state,
      body,
      commit: thread.pull.head,
      submittedAt: this.state.tick(),
    };
    thread.pull.reviews.push(review);
    return events.reviewEvent(this.state, thread, review, by);
  }

  dismissReview(id: number, { by = SOMEONE }: By = {}): GitHubEvent {
    const thread = this.state.pulls().find(({ pull }) => pull.reviews.some((review) => review.id === id));
    const review = thread.pull.reviews.find((review) => review.id === id);
    review.state = "DISMISSED";
    return events.reviewEvent(this.state, thread, review, by);
  }

  /** A `pull_request` event for the pull request as it is now. Nothing changes. */
  pullEvent(number: number, action: string, { by = SOMEONE }: By = {}): GitHubEvent {
    return events.pullEvent(this.state, this.state.pull(number), by, { action });
  }

  /** The `pull_request_target` that GitHub delivers beside a `pull_request`. */
  asTarget(event: GitHubEvent): GitHubEvent {
    return events.asTarget(this.state, event);
  }

  schedule(cron = "17 4 * * *"): GitHubEvent {
    return events.event(this.state, "schedule", SOMEONE, { schedule: cron });
  }

  dispatch({ inputs = {}, by = SOMEONE, branch = this.defaultBranch } = {}): GitHubEvent {
    const ref = `refs/heads/${branch}`;
    const payload = { inputs, ref, workflow: ".github/workflows/slipway.yml" };
    return { ...events.event(this.state, "workflow_dispatch", by, payload), ref, sha: this.state.bare.commitOf(ref) };
  }

  private commit(
    tip: string | undefined,
    files: TreeFiles,
    { onto, message = "Change files", by }: CommitOptions,
  ): string {
    const { bare } = this.state;
    return bare.commitFiles(onto ? bare.commitOf(onto) : tip, files, { message, by, at: this.state.tick() });
  }

  private synchronize(thread: PullThread, after: string, by: string): GitHubEvent {
    const before = thread.pull.head;
    if (thread.pull.fork) this.state.movePull(thread, after);
    else this.state.moveBranch(thread.pull.branch, after, by);
    return events.pullEvent(this.state, thread, by, { action: "synchronize", before, after });
  }

  private threadEvent(number: number, by: string, fields: object): GitHubEvent {
    const thread = this.state.thread(number);
    if (thread.pull) return events.pullEvent(this.state, thread as PullThread, by, fields);
    return { ...events.event(this.state, "issues", by, { ...fields, issue: shape.issue(this.state, thread) }), number };
  }
}
