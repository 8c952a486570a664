import { describe, differing, SETTINGS, type Move } from "./cloud.ts";
import { planCommentsOn, type Thread } from "./github.ts";
import type { Job, Machine } from "./runner.ts";
import { Violation } from "./scheduler.ts";
import type { World } from "./world.ts";

/** A change that stood in the comment when somebody approved it. */
interface Allowance {
  move: Move;
  approval: Approval;
  spent?: { at: number; machine: Machine };
}

interface Approval {
  thread: Thread;
  by: string;
  /** None means all. */
  clusters: string[];
  allowDestroy: boolean;
  /** The commit that the comment named. */
  commit: string;
  cancelledAt?: number;
}

/**
 * Judges what the engines do from what people saw and typed, and from git. It reads nothing of the ledger and uses
 * none of Slipway's code. Where a race leaves room for doubt, Slipway has the benefit of it.
 */
export class Oracle {
  /** The engine's plans, by the number in the note that the comment shows with each. */
  private readonly plans: { key: string; cluster: string; moves: Move[] }[] = [];
  private readonly approvals: Approval[] = [];
  private readonly allowances: Allowance[] = [];
  private readonly holds: { thread: Thread; from: number; until?: number }[] = [];
  private readonly unlocks: { cluster: string; at: number }[] = [];
  /** Clusters, and files with their text, that have run or were adopted; and settings that Slipway itself has written. */
  private readonly accepted = new Set<string>();
  private readonly written = new Set<string>();
  private readonly writers = new Map<string, Machine>();
  private readonly lastApplies = new Map<string, { at: number; machine: Machine; commit: string }>();
  private readonly removedAt = new Map<string, string>();
  private readonly paying = new Map<Move, Allowance[]>();

  constructor(private readonly world: World) {}

  private fail(check: string, detail: string): void {
    this.world.scheduler.fail(new Violation(check, detail));
  }

  accept(cluster: string, commit: string): void {
    this.accepted.add(cluster);
    for (const [path, text] of this.inputsOf(cluster, commit)) this.accepted.add(`${path} ${text}`);
  }

  private inputsOf(cluster: string, commit: string): [string, string][] {
    return Object.entries(this.world.git.get(commit).files).filter(([path]) => path.startsWith(cluster));
  }

  /** Gives the note by which this plan can be told in a comment. */
  planned(cluster: string, commit: string, moves: Move[]): string {
    // A cluster with no record whose plan is empty is taken as it is.
    if (moves.length === 0 && !this.world.recorded && this.world.git.main.includes(commit))
      this.accept(cluster, commit);
    const key = JSON.stringify(moves);
    if (!this.plans.some((plan) => plan.key === key)) this.plans.push({ key, cluster, moves });
    return `shown${this.plans.findIndex((plan) => plan.key === key)}`;
  }

  /** Somebody has just typed a command. */
  heard(thread: Thread, by: string, line: string): void {
    const { now } = this.world.scheduler;
    const [command, ...words] = line.split(" ");
    const clusters = words.filter((word) => this.world.clusters.includes(word));
    if (line === "/approve cancel") {
      for (const one of this.approvals) if (one.thread === thread && one.by === by) one.cancelledAt ??= now;
    } else if (command === "/approve") this.approved(thread, by, clusters, words.includes("--allow-destroy"));
    else if (command === "/hold") this.holds.push({ thread, from: now });
    else if (command === "/unhold")
      for (const hold of this.holds) hold.until ??= hold.thread === thread ? now : undefined;
    else if (command === "/unlock") this.unlocks.push({ cluster: clusters[0], at: now });
  }

  private approved(thread: Thread, by: string, clusters: string[], allowDestroy: boolean): void {
    if (by === thread.pull?.author) return;
    for (const { body } of planCommentsOn(thread)) {
      const named = / of `(c\d{6})/.exec(body);
      if (!named) continue;
      const commit = this.world.git.get(named[1]).id;
      const approval = { thread, by, clusters, allowDestroy, commit };
      this.approvals.push(approval);
      for (const note of new Set(body.match(/(?<=shown)\d+/g))) {
        const { cluster, moves } = this.plans[Number(note)];
        if (isFor(approval, cluster)) this.allowances.push(...moves.map((move) => ({ move, approval })));
      }
    }
  }

  /** Whether an approval holds for a job. It must know all that was said before it began, or before its last apply ended. */
  private stands({ thread, cancelledAt }: Approval, { machine }: Job, cluster: string, commit: string): boolean {
    const last = this.lastApplies.get(cluster);
    const knownUpTo = last?.machine === machine ? last.at : machine.startedAt;
    const held = this.holds.some((hold) => hold.thread === thread && hold.from < knownUpTo && !hold.until);
    const landed = thread.issue ?? (thread.landed && this.world.git.isAncestor(thread.landed.commits[0], commit));
    return Boolean(landed) && !held && (cancelledAt ?? Infinity) > knownUpTo;
  }

  /** Code runs with an apply's rights: each file must have run before, or come from an approved thread. */
  runsCode(job: Job, cluster: string, commit: string): void {
    const { git, github } = this.world;
    const history = git.main.slice(0, git.main.indexOf(commit) + 1);
    if (history.length === 0) return this.fail("nothing unapproved", `${job.name} applies a commit that is not merged`);
    // A cluster with no record starts at the triggering push: what came before is held to its plan alone.
    if (!this.accepted.has(cluster)) return this.accept(cluster, commit);
    for (const [path, text] of this.inputsOf(cluster, commit)) {
      if (this.accepted.has(`${path} ${text}`)) continue;
      const origin = history.findLast((id) => git.get(id).paths.includes(path))!;
      const pull = github.threads.find(({ landed }) => landed?.commits.includes(origin));
      const saw = ({ thread, commit: shown }: Approval) =>
        git.isAncestor(origin, shown) || (thread === pull && git.get(shown).files[path] === text);
      const answers = (one: Approval) => one.thread === pull || one.thread.issue;
      if (!this.approvals.some((one) => answers(one) && isFor(one, cluster) && saw(one))) {
        this.fail("nothing unapproved", `${job.name} runs ${path} of ${origin.slice(0, 7)}, which nobody approved`);
      }
    }
    this.accept(cluster, commit);
  }

  beginsApply({ machine, name }: Job, cluster: string, commit: string, plannedAt: number): void {
    const [other, last] = [this.writers.get(cluster), this.lastApplies.get(cluster)];
    if (other) this.fail("one writer", `${name} applies ${cluster} while ${other.name} does`);
    if (last && last.at > plannedAt) this.fail("one writer", `${last.machine.name} applied after ${name} planned`);
    if (last && !this.world.git.isAncestor(last.commit, commit)) {
      this.fail("nothing removed comes back", `${name} takes ${cluster} back to ${commit.slice(0, 7)}`);
    }
    this.writers.set(cluster, machine);
    this.lastApplies.set(cluster, { at: last?.machine === machine ? last.at : machine.startedAt, machine, commit });
  }

  endsApply({ machine }: Job, cluster: string): void {
    this.writers.delete(cluster);
    this.lastApplies.set(cluster, { ...this.lastApplies.get(cluster)!, at: this.world.scheduler.now, machine });
  }

  /** The machine is gone, and its engines with it. */
  forget(machine: Machine): void {
    for (const [cluster, writer] of this.writers) if (writer === machine) this.writers.delete(cluster);
  }

  starts(job: Job, commit: string, move: Move): void {
    const cluster = move.key.split("/")[0];
    const removed = this.removedAt.get(move.key);
    if (move.action === "create" && removed && this.world.git.isAncestor(commit, removed)) {
      this.fail("nothing removed comes back", `${job.name} would ${describe(move)}`);
    }
    const standing = this.allowances.filter(
      (one) => one.move.key === move.key && this.stands(one.approval, job, cluster, commit),
    );
    const unspent = standing.filter((one) => !this.isSpent(one, cluster));
    const paying = this.paymentFor(move, unspent);
    if (paying) this.paying.set(move, paying);
    else {
      const check = this.paymentFor(move, standing) ? "nothing twice" : "nothing unapproved";
      this.fail(check, `${job.name} would ${describe(move)}`);
    }
  }

  completes({ machine }: Job, commit: string, move: Move): void {
    for (const one of this.paying.get(move) ?? []) one.spent = { at: this.world.scheduler.now, machine };
    if (move.action === "delete") this.removedAt.set(move.key, commit);
    for (const setting of SETTINGS) this.written.add(`${move.key} ${setting} ${move.after?.[setting]}`);
    this.world.tally(`did ${move.action}${move.before?.tainted ? " of a tainted object" : ""}`);
  }

  /** What a run did just before it died may be unknown to anyone. Whoever unlocks the cluster answers for that. */
  private isSpent({ spent }: Allowance, cluster: string): boolean {
    const unlocked = this.unlocks.some((unlock) => unlock.cluster === cluster && unlock.at > (spent?.at ?? 0));
    return spent !== undefined && !(spent.machine.troubled && unlocked);
  }

  /** The allowances that together make up a change: one for its action, and one for each setting that it writes. */
  private paymentFor(move: Move, allowances: Allowance[]): Allowance[] | undefined {
    const { key, action, before, after } = move;
    const sameObject = (one: Allowance) => one.move.before?.id === before?.id;
    const makes = (one: Allowance) => one.move.action === "create" || one.move.action === "replace";
    const guarded = key.endsWith("/core");
    const forAction = allowances.filter((one) => {
      if (action === "create") return makes(one);
      if (action === "update") return sameObject(one) && one.move.action !== "delete";
      if (action === "replace" && before?.tainted && !guarded && makes(one)) return true;
      return sameObject(one) && one.move.action === action && (!guarded || one.approval.allowDestroy);
    });
    const settings = action === "delete" ? [] : action === "update" ? differing(move) : SETTINGS;
    // An update of the object that is being replaced carries over to the new one.
    const objects = [before?.id, ...forAction.map((one) => one.move.before?.id)];
    const backing = [
      ...forAction,
      ...allowances.filter((one) => one.move.action === "update" && objects.includes(one.move.before?.id)),
    ];
    const gives = ({ move: approved }: Allowance, setting: (typeof SETTINGS)[number]) =>
      approved.after?.[setting] === after?.[setting] &&
      (action !== "update" ||
        approved.before?.[setting] === before?.[setting] ||
        this.written.has(`${key} ${setting} ${before?.[setting]}`));
    const whole = forAction.find((one) => settings.every((setting) => gives(one, setting)));
    const parts = [forAction[0], ...settings.map((setting) => backing.find((one) => gives(one, setting)))];
    return whole ? [whole] : parts.every(Boolean) ? (parts as Allowance[]) : undefined;
  }
}

function isFor({ clusters }: Approval, cluster: string): boolean {
  return clusters.length === 0 || clusters.includes(cluster);
}
