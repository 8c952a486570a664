import { describe, fileOf, SETTINGS, type ObjectChange } from "./cloud.ts";
import { drawEdits } from "./edits.ts";
import { editsBetween } from "./git.ts";
import { planCommentsOn, type Thread } from "./github.ts";
import { isPreview } from "./preview-oracle.ts";
import type { Random } from "./random.ts";
import type { Job } from "./runner.ts";
import { Violation } from "./scheduler.ts";
import { clusterOf, readSpec } from "./specs.ts";
import type { World } from "./world.ts";

const OUTLIVES = "no reservation outlives its pull request";
const ROLLBACK = "nothing is rolled back unasked";
const EXCLUSIVE = "nothing else is applied while it is reserved";
const GATE = "the gate waits for the apply";

/** `apply: before-merge`: what people do on open pull requests, and what may be applied from them and after them. */
export class Reservations {
  /** Every head that a pull request has had. */
  private readonly heads = new Map<string, Thread>();
  /** When each was last closed, and reopened. */
  private readonly closes: { thread: Thread; from: number; until?: number }[] = [];
  private readonly typed: { thread: Thread; line: string; at: number }[] = [];
  /** By cluster: the last target of a pull request that began to be applied. */
  private readonly holders = new Map<string, { thread: Thread; commit: string }>();
  /** By object: the target of the pull request whose own edit it was last changed for. */
  private readonly ahead = new Map<string, { thread: Thread; commit: string; at: number; live: string }>();

  /** With no `random`, the policy has no such rule. */
  constructor(
    private readonly world: World,
    private readonly random?: Random,
  ) {}

  get isOn(): boolean {
    return this.random !== undefined;
  }

  /** In place of `apply: manual`. Now and then one cluster is left to the merge. */
  withRules(rules: object[]): object[] {
    const { random, world } = this;
    if (!random) return rules;
    const only = random.chance(0.25) ? { clusters: `${random.pick(world.clusters)}*` } : {};
    return [...rules.map((rule) => ({ ...rule, apply: undefined })), { ...only, apply: "before-merge" }];
  }

  onPush(thread: Thread): void {
    this.heads.set(thread.pull!.head, thread);
  }

  onCommand(thread: Thread, line: string): void {
    this.typed.push({ thread, line, at: this.world.scheduler.now });
  }

  /** The pull request that a commit which is on no branch merges. */
  pullOf(commit: string): Thread | undefined {
    const { git } = this.world;
    return this.isOn && !git.wasOnMain(commit) ? this.heads.get(git.get(commit).parents[1]) : undefined;
  }

  /** When somebody first typed `/apply` there. */
  askedAt(thread: Thread): number | undefined {
    return this.typed.find((one) => one.thread === thread && /^\/(apply|retry)/.test(one.line))?.at;
  }

  /** What people do between the approval and the merge. Gives whether the pull request is still to be merged. */
  async act(thread: Thread): Promise<boolean> {
    const { random, world } = this;
    if (!random?.chance(0.85)) return true;
    const { people } = world;
    const name = () => world.nameOf(random.pick(world.clusters));
    const apply = () => people.comment(thread, "alice", random.chance(0.15) ? `/apply ${name()}` : "/apply");
    if (random.chance(0.7)) people.approve(thread);
    apply();
    for (let steps = random.between(1, 3); steps > 0; steps--) {
      await people.pause(random.pick([20, 200, 400]));
      const step = random.pick(["apply", "apply", "fix", "fix", "approve", "unlock", "close", "close", "wait", "undo"]);
      if (step === "fix") await people.pushAndApprove(thread, drawEdits(world, thread.pull!.head));
      if (step === "undo") await this.takeBack(thread, random.pick(world.clusters));
      if (step === "approve" || (step === "fix" && random.chance(0.5))) people.approve(thread);
      if (step === "apply" || step === "fix" || step === "approve" || step === "undo") apply();
      if (step === "unlock") people.comment(thread, "bob", `/unlock ${name()}`);
      if (step === "close" && !(await this.closeForAWhile(thread))) return false;
    }
    await people.pause(random.pick([20, 300]));
    return random.chance(0.9);
  }

  private async takeBack(thread: Thread, cluster: string): Promise<void> {
    const undo = this.editsOf(thread, thread.pull!.head, cluster, true);
    // Half a rename would leave the specs broken.
    if (undo.length === 0 || undo.some(([path]) => path.endsWith(".yaml"))) return;
    this.world.count("edits to a cluster taken back");
    await this.world.people.pushAndApprove(thread, Object.fromEntries(undo));
  }

  /** What one of a pull request's heads does to a cluster's files, or what would take that back. */
  private editsOf(thread: Thread, head: string, cluster: string, reversed = false) {
    const { git } = this.world;
    const [first] = [...this.heads].find(([, one]) => one === thread)!;
    const [base, own] = [git.get(git.get(first).parents[0]).files, git.get(head).files];
    const edits = reversed ? editsBetween(own, base) : editsBetween(base, own);
    return Object.entries(edits).filter(([path]) => path.startsWith(cluster));
  }

  private async closeForAWhile(thread: Thread): Promise<boolean> {
    const { people, runner, scheduler } = this.world;
    const close = this.close(thread);
    runner.deliver({ kind: "closed", number: thread.number, readOnly: false });
    if (this.random!.chance(0.7)) return false;
    await people.pause(200);
    thread.pull!.state = "open";
    close.until = scheduler.now;
    this.world.count("pull request reopened", `#${thread.number} is reopened`);
    runner.deliver({ kind: "pull", number: thread.number, readOnly: false });
    return true;
  }

  private close(thread: Thread) {
    thread.pull!.state = "closed";
    this.world.previews.oracle.onEnd(thread.number);
    this.world.count("pull request closed", `#${thread.number} is closed`);
    this.closes.push({ thread, from: this.world.scheduler.now });
    return this.closes.at(-1)!;
  }

  private fail(check: string, detail: string): void {
    this.world.scheduler.fail(new Violation(check, detail));
  }

  /** An apply's code runs. Its job must know all that happened before it began. */
  onCodeRun({ machine, name, cli }: Job, cluster: string, commit: string): void {
    if (!this.isOn || cli) return;
    const thread = this.pullOf(commit);
    const what = `${name} applies ${commit.slice(0, 7)} to ${cluster}`;
    const holder = this.holders.get(cluster);
    if (holder && holder.thread !== thread && this.surelyHolds(holder.thread, cluster))
      this.fail(EXCLUSIVE, `${what}, which #${holder.thread.number} holds`);
    if (!thread) return void this.holders.delete(cluster);
    const wasClosed = this.closes.some((one) => one.thread === thread && one.from < machine.startedAt && !one.until);
    if (wasClosed || (thread.pull!.mergedAt ?? Infinity) < machine.startedAt)
      this.fail(OUTLIVES, `${what}, after the end of #${thread.number}`);
    if (this.askedAt(thread) === undefined) this.fail("nothing unapproved", `${what}, with no /apply`);
    this.holders.set(cluster, { thread, commit });
  }

  private surelyHolds(thread: Thread, cluster: string): boolean {
    const ends = ({ line }: { line: string }) =>
      /^\/unlock|--emergency/.test(line) && clusterOf(line.split(" ")[1]) === cluster;
    const { git } = this.world;
    const isNoEdit = ([path, text]) =>
      path.endsWith("hook.tf") ||
      [...git.main, ...git.dropped].some((id) => git.get(id).files[path] === (text ?? undefined));
    const isEmpty = ([head, one]) => one === thread && this.editsOf(thread, head, cluster).every(isNoEdit);
    const brokeGlass = this.world.runner.machines.some(({ name }) => name.startsWith("cli"));
    if ([...this.heads].some(isEmpty) || (brokeGlass && this.world.nameOf(cluster) !== cluster)) return false;
    return thread.pull!.state === "open" && !this.closes.some((one) => one.thread === thread) && !this.typed.some(ends);
  }

  private filesOf(key: string, commit: string): string {
    return JSON.stringify(SETTINGS.map((setting) => this.world.git.get(commit).files[fileOf(key, setting)]));
  }

  /** To undo what an unmerged pull request applied takes an approval on an issue, or an emergency. */
  onChangeStart({ name, cli }: Job, commit: string, change: ObjectChange): void {
    const { git } = this.world;
    const { key, before } = change;
    const left = this.ahead.get(key);
    if (!left || cli || left.thread === this.pullOf(commit) || left.thread.pull!.state === "merged") return;
    const wasOnMainToo = [...git.main, ...git.dropped].some(
      (id) => this.filesOf(key, id) === this.filesOf(key, left.commit),
    );
    if (wasOnMainToo || JSON.stringify(before) !== left.live) return;
    const asks = ({ thread, line, at }) =>
      line.includes("--emergency") || (thread.issue && line.startsWith("/approve") && at > left.at);
    if (!this.typed.some(asks)) this.fail(ROLLBACK, `${name} would ${describe(change)}, after #${left.thread.number}`);
    this.world.count("rolled back when asked");
  }

  onChangeDone(commit: string, { key }: ObjectChange): void {
    const { git, cloud, scheduler } = this.world;
    const thread = this.pullOf(commit);
    this.ahead.delete(key);
    if (!thread) return;
    this.world.count("applied before the merge");
    if (this.filesOf(key, commit) !== this.filesOf(key, git.get(commit).parents[0]))
      this.ahead.set(key, { thread, commit, at: scheduler.now, live: JSON.stringify(cloud.objects.get(key)) });
  }

  /** After a scheduled run with no fault. Then what is still open is closed, and no run starts for that. */
  async finish(): Promise<void> {
    const { github, runner, scheduler } = this.world;
    const open = github.threads.filter(({ pull }) => pull?.state === "open");
    this.checkRecords();
    for (const thread of open) this.checkOpenPull(thread);
    if (open.length === 0) return;
    for (const thread of open) this.close(thread);
    runner.deliver({ kind: "sweep" });
    await scheduler.drain();
    this.checkRecords();
  }

  private holderInLedger(name: string): number | undefined {
    return this.world.ledger.storage.snapshot().cluster(name)?.reservation?.pull;
  }

  private checkRecords(): void {
    for (const name of this.world.ledger.storage.snapshot().clusterNames()) {
      if (isPreview(name)) continue;
      const number = this.holderInLedger(name);
      if (number !== undefined && this.world.github.thread(number).pull!.state !== "open")
        throw new Violation(OUTLIVES, `#${number} still holds ${name}`);
    }
  }

  private checkOpenPull(thread: Thread): void {
    const { git, github } = this.world;
    const { number, head } = thread.pull!;
    const body = planCommentsOn(thread)[0]?.body ?? "";
    // A head or a reopening whose run was dropped is planned at the next command.
    if (!body.includes(`of \`${head.slice(0, 7)}\``) || this.closes.some((one) => one.thread === thread)) return;
    for (const [, name, holder] of body.matchAll(/Cluster (\w+) is reserved by #(\d+)/g)) {
      if (![name, clusterOf(name)].some((one) => this.holderInLedger(one) === Number(holder)))
        throw new Violation(OUTLIVES, `#${number} still says that #${holder} holds ${name}`);
      this.world.count("told of a reservation");
    }
    if (github.statuses.get(head)?.state !== "success") return;
    for (const cluster of /\*\*Applied to ([\w ]+)\*\*/.exec(body)?.[1].split(" and ").map(clusterOf) ?? []) {
      // No code runs for a cluster that is gone already.
      if (readSpec(git.get(git.tip).files, cluster).state === "absent") continue;
      const holder = this.holders.get(cluster);
      const [base, applied] = holder?.thread === thread ? git.get(holder.commit).parents : [];
      const differing = applied && Object.keys(editsBetween(git.get(applied).files, git.get(head).files));
      const isInput = (path: string) => path.startsWith(cluster) && !path.endsWith("hook.tf");
      if (
        !differing ||
        differing.some((path) => isInput(path) && git.get(head).files[path] !== git.get(base).files[path])
      )
        throw new Violation(GATE, `#${number} is green, and ${cluster} does not have its edits`);
      this.world.count("green after its apply");
    }
  }
}
