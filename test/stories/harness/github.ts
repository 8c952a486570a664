import type { Trigger } from "../../../src/event/trigger.ts";
import type { Comment, Review } from "../../../src/model/forge.ts";
import { editsBetween, type Git } from "../../simulation/git.ts";
import type { GitHub } from "../../simulation/github.ts";
import { SECOND, type Scheduler } from "../../simulation/scheduler.ts";

/** Text by path. `null` deletes the file. */
export type Changes = Record<string, string | null>;

/** What starts a run. `id` is that of the comment or review. */
export type StoryEvent = Trigger & { number?: number; id?: number };

/** What people do and see on GitHub, under the names that the HTTP stand-in has. Each action gives its event. */
export class StoryGitHub {
  constructor(
    private readonly scheduler: Scheduler,
    private readonly git: Git,
    private readonly state: GitHub,
  ) {}

  advance(seconds: number): void {
    this.scheduler.now += seconds * SECOND;
  }

  setUser(login: string, access: "write" | "read"): void {
    if (access === "write") this.state.writers.add(login);
    else this.state.writers.delete(login);
  }

  setTeam(team: string, members: string[], { readable = true } = {}): void {
    if (readable) this.state.teams.set(team, members);
    else this.state.teams.delete(team);
  }

  /** With `onto`, the push is forced. */
  push(changes: Changes, { by = "alice", onto = this.git.tip } = {}): StoryEvent {
    return this.moveMain([this.commit(onto, changes)], by, onto);
  }

  /** The run of a fork's pull request can write, as under `pull_request_target`. With `trunk`, it is in a stack. */
  openPull(changes: Changes, { by = "alice", fork = false, base = "main", trunk = undefined } = {}): StoryEvent {
    const pull = { state: "open", author: by, head: this.commit(this.git.tip, changes), baseBranch: base, fork, trunk };
    return this.pullEvent(this.state.open((number) => ({ pull: { number, ...pull, labels: [] } })).number, by);
  }

  /** An issue of a person's. It starts no run. */
  openIssue(): { number: number } {
    const issue = { open: true, title: "A question", body: "", createdAt: this.scheduler.now };
    return { number: this.state.open((number) => ({ issue: { number, ...issue } })).number };
  }

  pushToPull(number: number, changes: Changes, { by = "alice" } = {}): StoryEvent {
    this.pull(number).head = this.commit(this.head(number), changes);
    return this.pullEvent(number, by);
  }

  retarget(number: number, base: string): StoryEvent {
    this.pull(number).baseBranch = base;
    return this.pullEvent(number);
  }

  /** The "Update branch" button. */
  updatePull(number: number, { method = "merge" } = {}): StoryEvent {
    const { git } = this;
    const [head, merged] = [this.head(number), this.mergeInto(git.tip, number, "squash")];
    const edits = editsBetween(git.get(head).files, git.get(merged).files);
    this.pull(number).head = method === "rebase" ? merged : git.add([head, git.tip], edits);
    return this.pullEvent(number);
  }

  /** For `namedAfter` seconds, GitHub does not say which pull request the commit came from. */
  merge(number: number, { method = "merge", by = "alice", namedAfter = 0, message = "" } = {}): StoryEvent {
    const event = this.enqueue([number], { method }).land(by);
    this.state.thread(number).landed.knownAt += namedAfter * SECOND;
    this.state.messages.set(this.git.tip, message);
    return { ...event, number };
  }

  /** The pull request's own event that comes with a merge or a close. */
  closed(number: number, { by = "alice" } = {}): StoryEvent {
    return { kind: "closed", number, readOnly: false, dependabot: by === "dependabot[bot]" };
  }

  /** Gives the last pull request's merge group, whose `land` merges the whole batch in one push. */
  enqueue(numbers: number[], { method = "merge" } = {}) {
    let sha = this.git.tip;
    const landed = numbers.map((number) => {
      const own = method === "rebase" ? this.rebaseOnto(sha, number) : [this.mergeInto(sha, number, method)];
      sha = own.at(-1);
      return own;
    });
    const land = (by = "github-merge-queue[bot]") => {
      const event = this.moveMain(landed.flat(), by);
      numbers.forEach((number, index) => {
        const mergeCommit = landed[index].at(-1);
        Object.assign(this.pull(number), { state: "merged", mergedAt: this.scheduler.now, mergeCommit });
        this.state.thread(number).landed = { commits: landed[index], knownAt: this.scheduler.now };
      });
      return event;
    };
    return { kind: "queue" as const, number: numbers.at(-1), commit: sha, sha, land };
  }

  close(number: number): void {
    const { pull, issue } = this.state.thread(number);
    if (pull) pull.state = "closed";
    else issue.open = false;
  }

  setDraft(number: number, draft = true): void {
    this.pull(number).draft = draft;
  }

  reopen(number: number): StoryEvent {
    this.pull(number).state = "open";
    return this.pullEvent(number);
  }

  addLabel(number: number, name: string): StoryEvent {
    this.state.label(this.state.thread(number), { add: [name] });
    return this.pullEvent(number);
  }

  removeLabel(number: number, name: string): void {
    this.state.label(this.state.thread(number), { add: [], remove: [name] });
  }

  comment(number: number, by: string, body: string): StoryEvent {
    this.advance(1);
    return this.commentEvent(number, this.state.comment(this.state.thread(number), by, body));
  }

  editComment(id: number, body: string): StoryEvent {
    this.advance(1);
    return this.commentEvent(this.state.threadWithComment(id).number, this.state.editComment(id, body));
  }

  deleteComment(id: number): StoryEvent {
    const { number, comments } = this.state.threadWithComment(id);
    const deleted = comments.find((comment) => comment.id === id);
    this.state.deleteComment(id);
    return this.commentEvent(number, deleted);
  }

  review(number: number, by: string, verdict = "approved"): StoryEvent {
    this.advance(1);
    const { id } = this.state.review(this.state.thread(number), by, verdict.replace("_", "-") as Review["state"]);
    return { kind: "review", number, id, readOnly: false, reviewer: by };
  }

  dismissReview(id: number): StoryEvent {
    const thread = this.state.threads.find(({ reviews }) => reviews.some((review) => review.id === id));
    thread.reviews = thread.reviews.map((review) => (review.id === id ? { ...review, state: "dismissed" } : review));
    return { kind: "review", number: thread.number, id, readOnly: false };
  }

  schedule(): StoryEvent {
    return { kind: "sweep" };
  }

  now = () => this.scheduler.now;
  tip = () => this.git.tip;
  branches = () => [...this.git.branches.keys()];
  keptBy = (branch: string) => this.git.keeps.get(this.git.branches.get(branch));
  head = (number: number) => this.pull(number).head;
  /** The default branch's files. */
  files = () => this.git.get(this.git.tip).files;
  comments = (number: number) => this.state.thread(number).comments;
  botComments = (number: number) =>
    this.comments(number).flatMap(({ author, body }) => (author === "github-actions[bot]" ? body : []));
  labels = (number: number) => [...this.pull(number).labels];
  reactions = (id: number) => this.state.reactions.get(id) ?? [];
  issues = () => this.state.threads.flatMap(({ issue }) => issue ?? []);
  /** The status of a pull request's head, or of a commit. */
  gate = (of: number | string) => this.state.statuses.get(typeof of === "number" ? this.head(of) : of);

  private pull(number: number) {
    return this.state.thread(number).pull;
  }

  private commit(parent: string, changes: Changes): string {
    this.advance(1);
    const edits = Object.entries(changes).map(([path, text]) => [path, text ?? undefined]);
    return this.git.add([parent], Object.fromEntries(edits));
  }

  private mergeInto(base: string, number: number, method: string): string {
    const { git } = this;
    const merged = git.merge(base, this.head(number));
    if ("conflicts" in merged) throw new Error(`#${number} conflicts in ${merged.conflicts.join(", ")}.`);
    const edits = editsBetween(git.get(base).files, git.get(merged.commit).files);
    return git.add(method === "merge" ? [base, this.head(number)] : [base], edits);
  }

  private rebaseOnto(base: string, number: number): string[] {
    const { git } = this;
    return git.history({ since: base, tip: this.head(number) }).map(({ id, parents }) => {
      return (base = git.add([base], editsBetween(git.get(parents[0]).files, git.get(id).files)));
    });
  }

  private moveMain(commits: string[], by: string, onto = this.git.tip): StoryEvent {
    const { main, tip } = this.git;
    const push = { before: tip, after: commits.at(-1), by, forced: onto !== tip };
    this.advance(1);
    main.splice(main.indexOf(onto) + 1, Infinity, ...commits);
    this.state.pushes.unshift(push);
    return { kind: "push", push };
  }

  private pullEvent(number: number, by = "alice"): StoryEvent {
    const { state, baseBranch, head } = this.pull(number);
    const toPlan = state === "open" && baseBranch === "main" ? head : undefined;
    return { kind: "pull", number, readOnly: false, dependabot: by === "dependabot[bot]", head: toPlan };
  }

  private commentEvent(number: number, comment: Comment): StoryEvent {
    const edited = comment.updatedAt !== comment.createdAt;
    return { kind: "comment", number, id: comment.id, onPull: this.pull(number) !== undefined, comment, edited };
  }
}
