import { tempDir } from "../temp.ts";
import { BareRepository, type LogEntry, type TreeFiles } from "./bare.ts";
import type { GitHubEvent } from "./events.ts";
import type { Fault } from "./faults.ts";
import { LFS_STORAGE, lfsOid, lfsPointer } from "./lfs.ts";
import { addPushRule, removePushRules, type PushRule } from "./push-rules.ts";
import { API_PREFIX } from "./rest.ts";
import type { LoggedRequest, Server } from "./server.ts";
import { ACTIONS_BOT, type Comment, type Permission, type Run, type State, type Status, type Thread } from "./state.ts";
import { throwViolations } from "./violations.ts";

/** The stand-in as its administrator sees it: addresses, settings, faults, and all that it holds. */
export class GitHubAdmin {
  readonly owner: string;
  readonly repo: string;
  readonly defaultBranch: string;
  readonly serverUrl: string;
  readonly apiUrl: string;
  readonly cloneUrl: string;
  /** The bare repository. */
  readonly dir: string;
  readonly token: string;
  readonly readOnlyToken: string;
  /** Oldest first. Set its length to 0 to count afresh. */
  readonly requests: LoggedRequest[];

  constructor(
    readonly state: State,
    private readonly server: Server,
  ) {
    ({ owner: this.owner, repo: this.repo, defaultBranch: this.defaultBranch } = state.settings);
    this.serverUrl = state.url;
    this.apiUrl = state.url + API_PREFIX;
    this.cloneUrl = `${state.url}/${state.fullName}.git`;
    this.dir = state.bare.dir;
    this.token = this.tokenFor(ACTIONS_BOT);
    this.readOnlyToken = this.tokenFor(ACTIONS_BOT, { readOnly: true });
    this.requests = server.requests;
  }

  /** Stops the server, and throws if anything broke the API description. */
  stop(): void {
    this.server.close();
    throwViolations();
  }

  /** The server's time, in milliseconds. */
  now(): number {
    return this.state.now * 1000;
  }

  advance(seconds: number): void {
    this.state.now += Math.ceil(seconds);
  }

  tokenFor(login: string, { readOnly = false } = {}): string {
    return this.state.issueToken({ login: this.state.user(login).login, readOnly });
  }

  setUser(login: string, permission: Permission): void {
    this.state.user(login).permission = permission;
  }

  /** `team` is `@org/slug`. */
  setTeam(team: string, members: string[], { readable = true } = {}): void {
    this.state.teams.set(team.toLowerCase(), { members, readable });
  }

  /** Refuses pushes over HTTP to `branch`, or to `*`. The scenario's own pushes and merges still go through. */
  protect(branch: string, by: PushRule = "protection"): void {
    addPushRule(this.state.bare, branch, by);
  }

  unprotect(branch: string): void {
    removePushRules(this.state.bare, branch);
  }

  /** Turns on "Allow GitHub Actions to create and approve pull requests". */
  allowActionsToOpenPulls(): void {
    this.state.actionsMayOpenPulls = true;
  }

  /** Another repository of this server, with one commit. */
  async addRepository(name: string, files: TreeFiles, { isPrivate = false } = {}) {
    const bare = new BareRepository(await tempDir());
    bare.git(["init", "--quiet", "--bare", "--template=", "--initial-branch=main"]);
    const commit = bare.commitFiles(undefined, files, { message: "Start", by: "alice", at: this.state.now });
    bare.setRef("refs/heads/main", commit);
    this.state.otherRepositories.set(name, { dir: bare.dir, isPrivate });
    return { url: `${this.serverUrl}/${name}.git`, dir: bare.dir, commit };
  }

  /** Gives the pointer to commit. The content is downloaded from `storage`. */
  storeInLfs(content: string, storage: GitHubAdmin = this): string {
    const oid = lfsOid(content);
    const href = storage.serverUrl + LFS_STORAGE + oid;
    this.state.lfsObjects.set(oid, { href });
    storage.state.lfsObjects.set(oid, { href, content });
    return lfsPointer(content);
  }

  fail(fault: Fault): void {
    this.server.faults.add(fault);
  }

  /** The next look-ups of a commit's pull request find none, as just after a merge. */
  delayPullOf(times = 1): void {
    this.fail({ on: "repos/list-pull-requests-associated-with-commit", with: "not-yet-known", times });
  }

  /** Every later reply, REST's and git's, takes this much longer. */
  setLatency(ms: number): void {
    this.server.latencyMs = ms;
  }

  /** The requests since the last call. `bytes` are git's. */
  takeTraffic(): { rest: number; git: number; pushes: number; listings: number; bytes: number } {
    const all = this.requests.splice(0);
    const git = all.filter(({ operation }) => /^git\/(?:refs|fetch|push)$/.test(operation));
    return {
      rest: all.filter(({ path }) => path.startsWith(API_PREFIX)).length,
      git: git.length,
      pushes: git.filter(({ operation }) => operation === "git/push").length,
      listings: git.filter(({ listsRefs }) => listsRefs).length,
      bytes: git.reduce((sum, { bytes = 0 }) => sum + bytes, 0),
    };
  }

  clearFaults(): void {
    this.server.faults.clear();
  }

  /** With `rerun`, the next attempt of that run. */
  startRun(event?: GitHubEvent, rerun?: { run: number }): Run {
    const { runs } = this.state;
    const run = rerun?.run ?? this.state.newId();
    const attempt = runs.filter((other) => other.run === run).length + 1;
    const commit = event?.sha ?? this.tip();
    runs.push({ run, attempt, event: event?.name ?? "push", commit, status: "in_progress" });
    return runs.at(-1);
  }

  endRun(id: { run: number; attempt: number }, conclusion = "success"): void {
    const run = this.state.runs.find(({ run, attempt }) => run === id.run && attempt === id.attempt);
    Object.assign(run, { status: "completed", conclusion });
  }

  comments(thread: number): Comment[] {
    return structuredClone(this.state.commentsOn(thread));
  }

  /** What bots wrote on a thread, oldest first. */
  botComments(thread: number): string[] {
    return this.comments(thread)
      .filter(({ author }) => author.endsWith("[bot]"))
      .map(({ body }) => body);
  }

  reactions(comment: number): string[] {
    return this.state.comments.get(comment).reactions.map(({ content }) => content);
  }

  labels(thread: number): string[] {
    return this.state.thread(thread).labels.toSorted();
  }

  /** Of a pull request's head, or of a ref or commit. Oldest first. */
  statuses(of: number | string): Status[] {
    const id = typeof of === "number" ? this.state.pull(of).pull.head : this.state.bare.commitOf(of);
    return this.state.statuses.filter(({ commit }) => commit === id);
  }

  gate(of: number | string): Status | undefined {
    return this.statuses(of).findLast(({ context }) => context === "slipway/gate");
  }

  issues(): (Thread & { open: boolean })[] {
    return this.threads().filter(({ pull }) => !pull);
  }

  pulls(): (Thread & { open: boolean })[] {
    return this.threads().filter(({ pull }) => pull);
  }

  private threads() {
    return this.state.threads.map((thread) => ({ ...structuredClone(thread), open: !thread.closedAt }));
  }

  tip(ref = this.defaultBranch): string | undefined {
    return this.state.bare.resolve(ref);
  }

  paths(ref = this.defaultBranch): string[] {
    return this.state.bare.paths(ref);
  }

  file(path: string, ref = this.defaultBranch): string {
    return this.bytes(path, ref).toString();
  }

  bytes(path: string, ref = this.defaultBranch): Buffer {
    return this.state.bare.bytes(ref, path);
  }

  files(ref = this.defaultBranch): Record<string, string> {
    return Object.fromEntries(this.paths(ref).map((path) => [path, this.file(path, ref)]));
  }

  /** First parents, newest first. */
  log(ref = this.defaultBranch): LogEntry[] {
    return this.state.bare.log("--first-parent", ref);
  }

  git(...args: string[]): string {
    return this.state.bare.git(args);
  }
}
