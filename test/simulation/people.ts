import { fileOf, OBJECTS, SETTINGS, textOf, type Move } from "./cloud.ts";
import { editsBetween, type Edits } from "./git.ts";
import { commandsNamedIn, planCommentsOn, type Thread } from "./github.ts";
import { SECOND } from "./scheduler.ts";
import type { World } from "./world.ts";

const PEOPLE = { name: "people" };

/** `dev` writes the changes, and merges them whatever the gate says. `alice` and `bob` review. */
export class People {
  constructor(private readonly world: World) {}

  /** Starts everybody's day. Each goes on at their own pace. */
  begin(): void {
    const { random, odds, runner } = this.world;
    const pulls = random.pick([1, 2, 2, 2, 3]);
    for (let count = 0; count < pulls; count++) this.spawn(() => this.pullRequest(this.someEdits()));
    if (random.chance(0.2)) this.spawn(() => this.directPush());
    if (random.chance(odds.meddle)) this.spawn(() => this.meddle());
    if (random.chance(0.15)) this.spawn(() => this.pause(300).then(() => runner.deliver({ kind: "sweep" })));
  }

  private spawn(act: () => Promise<void>): void {
    this.pause(90)
      .then(act)
      .catch((error: Error) => this.world.scheduler.fail(error));
  }

  private pause(seconds: number): Promise<void> {
    const { scheduler, random } = this.world;
    return scheduler.clockOf(PEOPLE).sleep(random.between(100, seconds * SECOND));
  }

  say(thread: Thread, by: string, ...lines: string[]): void {
    const { github, oracle, runner, scheduler } = this.world;
    scheduler.log(by, `types ${lines.join(" and ")} on #${thread.number}`);
    for (const line of lines) oracle.heard(thread, by, line);
    const comment = github.comment(thread, by, lines.join("\n"));
    runner.deliver({ kind: "comment", number: thread.number, onPull: !thread.issue, comment, edited: false });
  }

  private review(thread: Thread, by: string, state: "approved" | "changes-requested"): void {
    const { github, oracle, runner, scheduler } = this.world;
    scheduler.log(by, `reviews #${thread.number}: ${state}`);
    oracle.heard(thread, by, state === "approved" ? "/approve" : "/approve cancel");
    github.review(thread, by, state);
    runner.deliver({ kind: "review", number: thread.number, readOnly: false });
  }

  /** As the comment says; with none there yet, blindly. */
  private approve(thread: Thread): void {
    const { random } = this.world;
    const named = commandsNamedIn(planCommentsOn(thread)[0]?.body ?? "").filter((line) => line.startsWith("/approve"));
    if (thread.pull?.state === "open" && random.chance(0.15)) this.review(thread, "alice", "approved");
    else this.say(thread, random.chance(0.04) ? "dev" : "alice", ...(named.length > 0 ? named : ["/approve"]));
  }

  private someEdits(): Edits {
    const { random, git, stages } = this.world;
    const edits: Edits = {};
    if (random.chance(0.04)) {
      const spec = `${this.world.clusters.at(-1)}.slipway.yaml`;
      this.world.tally("teardown");
      return { [spec]: JSON.stringify({ ...JSON.parse(git.get(git.tip).files[spec]), state: "absent" }) };
    }
    for (let count = random.pick([1, 2, 2, 3]); count > 0; count--) {
      const stage = random.pick(stages);
      const key = `${stage}/${random.pick(OBJECTS)}`;
      const declared = fileOf(key, "size") in git.get(git.tip).files;
      // A hook shows in no plan.
      if (random.chance(0.08)) edits[`${stage}/hook.tf`] = textOf(random.between(1, 9));
      else if (declared && random.chance(0.2)) edits[fileOf(key, "size")] = undefined;
      else edits[fileOf(key, declared ? random.pick(SETTINGS) : "size")] = textOf(random.between(2, 4));
    }
    return edits;
  }

  private commit(parent: string, edits: Edits, as: string): string {
    const id = this.world.git.add([parent], edits);
    const said = Object.entries(edits).map(
      ([path, text]) => `${path} ${text?.match(/^# (\d)|(absent)/)?.at(0) ?? (text ? "restored" : "removed")}`,
    );
    this.world.scheduler.log("dev", `${as} (${id.slice(0, 7)}): ${said.join(", ")}`);
    return id;
  }

  private async pullRequest(edits: Edits, isRevert = false): Promise<void> {
    const { git, github, random, runner } = this.world;
    const head = this.commit(git.tip, edits, `opens #${github.threads.length + 1}`);
    const thread = github.open((number) => ({
      pull: { number, state: "open", author: "dev", head, baseBranch: "main", fork: false, labels: [] },
    }));
    const pushed = () => runner.deliver({ kind: "pull", number: thread.number, readOnly: false });
    pushed();
    for (let looks = 0; looks < 4 && (looks === 0 || planCommentsOn(thread).length === 0); looks++)
      await this.pause(60);
    if (random.chance(0.06)) {
      this.world.tally("--replace");
      this.say(thread, "dev", `/plan aa --replace ${this.world.cloud.addressOf("x")}`);
      await this.pause(120);
    }
    if (random.chance(0.85)) this.approve(thread);
    if (random.chance(0.15)) {
      await this.pause(30);
      thread.pull!.head = this.commit(head, this.someEdits(), `pushes to #${thread.number}`);
      pushed();
      await this.pause(90);
      if (random.chance(0.6)) this.approve(thread);
    }
    if (random.chance(0.25)) this.spawn(() => this.secondThoughts(thread));
    await this.pause(60);
    const before = git.tip;
    if (random.chance(0.05) || !this.merge(thread)) return;
    const undo = editsBetween(git.get(git.tip).files, git.get(before).files);
    if (!isRevert && random.chance(0.12)) this.spawn(() => this.revert(undo));
    if (random.chance(0.25)) await this.followUp(thread);
  }

  private async revert(undo: Edits): Promise<void> {
    this.world.tally("revert");
    return this.world.random.chance(0.7) ? this.pullRequest(undo, true) : this.directPush(undo);
  }

  private async secondThoughts(thread: Thread): Promise<void> {
    const { random } = this.world;
    const thought = random.pick(["/hold", "/hold", "/approve cancel", "/approve cancel", "/plan"]);
    this.world.tally(thought);
    if (thought === "/approve cancel" && thread.pull?.state === "open" && random.chance(0.3)) {
      return this.review(thread, "alice", "changes-requested");
    }
    this.say(thread, thought === "/hold" ? "bob" : "alice", thought);
    if (thought !== "/hold" || random.chance(0.5)) return;
    await this.pause(120);
    this.say(thread, "bob", "/unhold");
  }

  /** Somebody looks in while runs may still be going, and does what the newest comment says. */
  private async followUp(thread: Thread): Promise<void> {
    await this.pause(150);
    const named = commandsNamedIn(thread.comments.findLast(({ bot }) => bot)?.body ?? "");
    this.say(thread, "alice", named.length > 0 ? this.world.random.pick(named) : "/apply");
  }

  private merge(thread: Thread): boolean {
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
    thread.landed = { commits, knownAt: scheduler.now + (random.chance(odds.late) ? 6 * SECOND : 0) };
    scheduler.log("dev", `merges #${thread.number} by ${method} as ${commits.map((id) => id.slice(0, 7)).join(", ")}`);
    this.land(commits);
    return true;
  }

  private async directPush(edits = this.someEdits()): Promise<void> {
    const { git, github, random } = this.world;
    this.world.tally("direct push");
    this.land([this.commit(git.tip, edits, "pushes to main")]);
    if (random.chance(0.5)) return;
    await this.pause(150);
    const issue = github.threads.findLast((thread) => thread.issue?.open);
    if (issue) this.approve(issue);
  }

  private land(commits: string[]): void {
    const { git, github, runner } = this.world;
    const push = { before: git.tip, after: commits.at(-1)!, by: "dev", forced: false };
    git.main.push(...commits);
    github.pushes.unshift(push);
    runner.deliver({ kind: "push", push });
  }

  /** A change by hand, outside git. */
  private async meddle(): Promise<void> {
    const { cloud, random } = this.world;
    await this.pause(120);
    if (cloud.objects.size === 0) return;
    const [key, live] = random.pick([...cloud.objects]);
    this.byHand(key, random.chance(0.3) ? undefined : { ...live, [random.pick(["size", "label"])]: "9" });
  }

  /** An operator may take back what an apply did before it failed, which a retry must not simply do again. */
  mayUndo(done: Move[]): void {
    const move = done.find(({ action }) => action === "update" || action === "create");
    if (move && this.world.random.chance(this.world.odds.meddle * 2)) this.byHand(move.key, move.before);
  }

  private byHand(key: string, live: Move["before"]): void {
    const { cloud, runner } = this.world;
    // What is changed under a running engine is between that engine and its state.
    if (runner.machines.some(({ applying, dead }) => !dead && applying.size > 0)) return;
    if (live) cloud.objects.set(key, live);
    else cloud.objects.delete(key);
    this.world.tally("change by hand", `by hand, ${key} becomes ${JSON.stringify(live) ?? "gone"}`);
  }
}
