import { describeEdits, drawEdits, drawHookEdit, drawRename, toggleIgnore } from "./edits.ts";
import { forcePush } from "./force-push.ts";
import { editsBetween, type Edits } from "./git.ts";
import { commandsNamedIn, planCommentsOn, type Thread } from "./github.ts";
import { SECOND } from "./scheduler.ts";
import { readRules, readSpec, specPath } from "./specs.ts";
import type { World } from "./world.ts";

const PEOPLE = { name: "people" };

/** `dev` writes the changes, and merges them whatever the gate says. `alice` and `bob` review. */
export class People {
  constructor(private readonly world: World) {}

  /** Starts everybody's day. Each goes on at their own pace. */
  begin(): void {
    const { random, odds, runner, operator, recorded } = this.world;
    const pulls = random.pick([1, 2, 2, 2, 3]);
    for (let count = 0; count < pulls; count++) this.spawn(() => this.pullRequest(drawEdits(this.world)));
    if (random.chance(0.2)) this.spawn(() => this.directPush());
    if (random.chance(odds.manualChange)) this.spawn(() => operator.changeByHand());
    if (random.chance(odds.rename)) this.spawn(() => this.rename());
    if (random.chance(odds.ignore)) this.spawn(() => this.editIgnore());
    if (random.chance(odds.closeIssue)) this.spawn(() => this.closeIssues());
    if (random.chance(odds.forcePush)) this.spawn(() => this.pause(500).then(() => forcePush(this.world)));
    if (this.world.timed && random.chance(0.6)) this.spawn(() => this.freeze());
    if (this.world.timed) this.spawn(() => this.runSchedule());
    if (this.world.dashboard.isOn) this.spawn(() => this.world.dashboard.visit());
    // With no ledger on the remote, the CLI keeps records of its own.
    if (recorded && random.chance(odds.breakGlass)) this.spawn(() => operator.applyInEmergency());
    if (recorded && random.chance(odds.driftRepair)) this.spawn(() => operator.repairDrift());
    if (random.chance(0.15)) this.spawn(() => this.pause(300).then(() => runner.deliver({ kind: "sweep" })));
  }

  spawn(act: () => Promise<unknown>): void {
    this.pause(90)
      .then(act)
      .catch((error: Error) => this.world.scheduler.fail(error));
  }

  pause(seconds: number): Promise<void> {
    const { scheduler, random } = this.world;
    return scheduler.clockOf(PEOPLE).sleep(random.between(100, seconds * SECOND));
  }

  comment(thread: Thread, by: string, ...lines: string[]): void {
    const { github, oracle, runner, scheduler } = this.world;
    scheduler.log(by, `types ${lines.join(" and ")} on #${thread.number}`);
    for (const line of lines) oracle.onCommand(thread, by, line);
    for (const line of lines) this.world.previews.oracle.onCommand(thread, by, line);
    for (const line of lines) this.world.timing.onCommand(line);
    for (const line of lines) this.world.emergencies.onCommand(thread, by, line);
    for (const line of lines) this.world.reservations.onCommand(thread, line);
    const comment = github.comment(thread, by, lines.join("\n"));
    runner.deliver({ kind: "comment", number: thread.number, onPull: !thread.issue, comment, edited: false });
  }

  review(thread: Thread, by: string, state: "approved" | "changes-requested"): void {
    const { github, oracle, runner, scheduler } = this.world;
    scheduler.log(by, `reviews #${thread.number}: ${state}`);
    oracle.onCommand(thread, by, state === "approved" ? "/approve" : "/approve cancel");
    github.review(thread, by, state);
    runner.deliver({ kind: "review", number: thread.number, readOnly: false, head: thread.pull!.head });
  }

  /** As the comment says; with none there yet, blindly. */
  approve(thread: Thread): void {
    const { random } = this.world;
    const named = commandsNamedIn(planCommentsOn(thread)[0]?.body ?? "").filter((line) => line.startsWith("/approve"));
    if (thread.pull?.state === "open" && random.chance(0.15)) this.review(thread, "alice", "approved");
    else this.comment(thread, random.chance(0.04) ? "dev" : "alice", ...(named.length > 0 ? named : ["/approve"]));
    if (this.hasRule("requireLgtm") && random.chance(0.7))
      this.comment(thread, random.chance(0.1) ? "dev" : "bob", "/lgtm");
  }

  private hasRule(key: "apply" | "requireLgtm"): boolean {
    const { git, clusters } = this.world;
    return clusters.some((cluster) => readRules(git.get(git.tip).files, cluster).some((rule) => rule[key]));
  }

  private async rename(): Promise<void> {
    await this.pause(200);
    const isAlone = this.world.github.threads.every(({ pull }) => pull?.state !== "open");
    this.world.count(isAlone ? "rename" : "rename beside an open pull request");
    await this.pullRequest(drawRename(this.world), { mayRevert: false });
  }

  /** A pull request ignores a file, and rewrites it once it is approved. Later ones edit it, or end the `ignore`. */
  private async editIgnore(): Promise<void> {
    const { world } = this;
    world.count("ignore edited");
    const afterApproval = world.random.chance(0.6) ? drawHookEdit(world) : undefined;
    await this.pullRequest(toggleIgnore(world), { mayRevert: false, afterApproval });
    if (world.random.chance(0.5)) this.pushToMain(drawHookEdit(world));
    await this.pullRequest(world.random.chance(0.4) ? toggleIgnore(world) : drawEdits(world), { mayRevert: false });
  }

  /** On whichever thread comes to hand. */
  private async freeze(): Promise<void> {
    const { random, github, clusters } = this.world;
    await this.pause(120);
    if (github.threads.length === 0) return;
    const named = random.chance(0.5) ? [random.pick(clusters)] : [];
    const length = random.chance(0.3) ? ["--for", `${random.between(2, 15)}m`] : [];
    this.comment(random.pick(github.threads), "alice", ["/freeze", ...named, ...length, "holidays"].join(" "));
    if (random.chance(0.4)) return;
    await this.pause(600);
    this.comment(random.pick(github.threads), "bob", random.pick(["/unfreeze", `/unfreeze ${random.pick(clusters)}`]));
  }

  private async runSchedule(): Promise<void> {
    for (let runs = 0; runs < 2; runs++) {
      await this.pause(700);
      this.world.runner.deliver({ kind: "sweep" });
    }
  }

  /** Tidying up, which starts no run. */
  private async closeIssues(): Promise<void> {
    await this.pause(900);
    for (const { issue } of this.world.github.threads) {
      if (!issue?.open) continue;
      issue.open = false;
      this.world.count("issue closed by hand", `by hand, #${issue.number} is closed`);
    }
  }

  commit(parent: string, edits: Edits, as: string): string {
    const id = this.world.git.add([parent], edits);
    this.world.scheduler.log("dev", `${as} (${id.slice(0, 7)}): ${describeEdits(edits)}`);
    return id;
  }

  private async pullRequest(edits: Edits, options: { mayRevert?: boolean; afterApproval?: Edits } = {}): Promise<void> {
    const { git, github, odds, random } = this.world;
    const { mayRevert = true, afterApproval } = options;
    const head = this.commit(git.tip, edits, `opens #${github.threads.length + 1}`);
    const thread = github.open((number) => ({
      pull: { number, state: "open", author: "dev", head, baseBranch: "main", fork: false, labels: [] },
    }));
    this.onPushed(thread);
    for (let waits = 0; waits < 4 && (waits === 0 || planCommentsOn(thread).length === 0); waits++)
      await this.pause(60);
    const replaces = random.chance(odds.replace);
    if (replaces) {
      this.world.count("--replace");
      this.comment(thread, "dev", `/plan aa --replace ${this.world.cloud.addressOf("x")}`);
      await this.pause(120);
    }
    const { emergencies, parts, planRules } = this.world;
    if (parts.mayAsk(thread, 0.5)) await this.pause(150);
    const isLeftAlone = emergencies.mayDeclare(thread, 0.4) || planRules.skipsReview();
    if (random.chance(0.85) && !isLeftAlone) this.approve(thread);
    if (replaces && random.chance(0.5)) {
      await this.pause(60);
      this.world.count("--replace withdrawn");
      this.comment(thread, "dev", "/plan");
      await this.pause(120);
    }
    if (afterApproval || random.chance(0.15)) {
      await this.pause(30);
      if (afterApproval) this.world.count("ignored file edited after the approval");
      await this.pushAndApprove(thread, afterApproval ?? drawEdits(this.world, head));
    }
    if (random.chance(0.25)) this.spawn(() => this.holdOrCancel(thread));
    await this.pause(60);
    if (this.world.reservations.isOn && !(await this.world.reservations.act(thread))) return;
    // Too early: it is refused, unless its run starts only after the merge.
    if (this.hasRule("apply") && random.chance(0.1)) this.comment(thread, "alice", "/apply");
    await this.pause(5);
    const before = git.tip;
    if (random.chance(0.05) || !this.merge(thread)) return;
    const undo = editsBetween(git.get(git.tip).files, git.get(before).files);
    if (mayRevert && random.chance(0.12)) this.spawn(() => this.revert(undo));
    if (this.hasRule("apply") && random.chance(0.6)) {
      await this.pause(40);
      this.comment(thread, "alice", random.pick(["/apply", "/apply", "/retry"]));
    }
    if (random.chance(0.25)) await this.followUp(thread);
    await this.hurryUp(thread);
  }

  private onPushed(thread: Thread): void {
    this.world.reservations.onPush(thread);
    this.world.runner.deliver({ kind: "pull", number: thread.number, readOnly: false });
  }

  async pushAndApprove(thread: Thread, edits: Edits): Promise<void> {
    thread.pull!.head = this.commit(thread.pull!.head, edits, `pushes to #${thread.number}`);
    this.onPushed(thread);
    await this.pause(90);
    if (this.world.random.chance(0.6)) this.approve(thread);
  }

  /** After a merge or a push, somebody asks for a part of what is left, or declares an emergency. */
  private async hurryUp(thread: Thread): Promise<void> {
    const { emergencies, parts } = this.world;
    if (parts.mayAsk(thread, 0.25)) {
      await this.pause(150);
      this.approve(thread);
    }
    emergencies.mayDeclare(thread, 0.3);
  }

  private async revert(undo: Edits): Promise<void> {
    const { git, clusters, random } = this.world;
    // An old spec would take back a rename that was merged since, and so leave the cluster with no spec.
    if (
      clusters.some((one) => specPath(one) in undo) &&
      clusters.some((one) => readSpec(git.get(git.tip).files, one).name !== one)
    )
      return;
    this.world.count("revert");
    return random.chance(0.7) ? this.pullRequest(undo, { mayRevert: false }) : this.directPush(undo);
  }

  private async holdOrCancel(thread: Thread): Promise<void> {
    const { random } = this.world;
    const command = random.pick(["/hold", "/hold", "/approve cancel", "/approve cancel", "/plan"]);
    this.world.count(command);
    if (command === "/approve cancel" && thread.pull?.state === "open" && random.chance(0.3)) {
      return this.review(thread, "alice", "changes-requested");
    }
    this.comment(thread, command === "/hold" ? "bob" : "alice", command);
    if (command !== "/hold" || random.chance(0.5)) return;
    await this.pause(120);
    this.comment(thread, "bob", "/unhold");
  }

  /** Somebody looks in while runs may still be going, and does what the newest comment says. */
  private async followUp(thread: Thread): Promise<void> {
    await this.pause(150);
    const named = commandsNamedIn(thread.comments.findLast(({ bot }) => bot)?.body ?? "");
    const line = named.length > 0 ? this.world.random.pick(named) : "/apply";
    // Whoever ends a reservation cannot approve the way back.
    this.comment(thread, this.world.reservations.isOn && line.startsWith("/unlock") ? "bob" : "alice", line);
  }

  merge(thread: Thread): boolean {
    const { git, random, scheduler, odds } = this.world;
    const pull = thread.pull!;
    const merged = git.merge(git.tip, pull.head);
    if ("conflicts" in merged) return false;
    const edits = Object.entries(editsBetween(git.get(git.tip).files, git.get(merged.commit).files));
    const method = random.pick(["merge", "squash", "rebase"]);
    const parts = method === "rebase" && edits.length > 1 ? edits.map((edit) => [edit]) : [edits];
    const commits: string[] = [];
    for (const part of parts) {
      const parents = [commits.at(-1) ?? git.tip, ...(method === "merge" ? [pull.head] : [])];
      commits.push(git.add(parents, Object.fromEntries(part)));
    }
    pull.state = "merged";
    pull.mergedAt = scheduler.now;
    pull.mergeCommit = commits.at(-1);
    thread.landed = { commits, knownAt: scheduler.now + (random.chance(odds.late) ? 6 * SECOND : 0) };
    scheduler.log("dev", `merges #${thread.number} by ${method} as ${commits.map((id) => id.slice(0, 7)).join(", ")}`);
    this.world.oracle.onMerge(thread);
    this.land(commits);
    return true;
  }

  pushToMain(edits: Edits): void {
    this.land([this.commit(this.world.git.tip, edits, "pushes to main")]);
  }

  private async directPush(edits = drawEdits(this.world)): Promise<void> {
    const { github, random } = this.world;
    this.world.count("direct push");
    this.pushToMain(edits);
    if (random.chance(0.5)) return;
    await this.pause(150);
    const issue = github.threads.findLast((thread) => thread.issue?.open && !this.world.dashboard.is(thread));
    if (issue) this.approve(issue);
    if (issue) await this.hurryUp(issue);
  }

  /** With `onto`, the push is forced. */
  land(commits: string[], onto = this.world.git.tip): void {
    const { git, github, runner, landedAt, scheduler } = this.world;
    const push = { before: git.tip, after: commits.at(-1) ?? onto, by: "dev", forced: onto !== git.tip };
    for (const id of git.main.splice(git.main.indexOf(onto) + 1, Infinity, ...commits)) git.dropped.add(id);
    for (const commit of commits) landedAt.set(commit, scheduler.now);
    github.pushes.unshift(push);
    runner.deliver({ kind: "push", push });
  }
}
