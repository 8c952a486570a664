import { OBJECTS, type ObjectChange } from "./cloud.ts";
import { ON_CALL } from "./emergencies.ts";
import { planCommentsOn, type Thread } from "./github.ts";
import type { Job, Machine } from "./runner.ts";
import { clusterOf, DEPENDENT_STAGE, READING_STAGE } from "./specs.ts";
import type { World } from "./world.ts";

/** Who approves what a rule with `plan` lets through. */
export const BY_RULE = "the policy";

/** A command as somebody typed it. */
export interface TypedCommand {
  thread: Thread;
  by: string;
  at: number;
  /** None means all. */
  clusters: string[];
}

/** An `/approve` or an `/lgtm`. */
export interface SignOff extends TypedCommand {
  /** The commit that the comment named. */
  commit: string;
  allowDestroy: boolean;
  cancelledAt?: number;
}

/** A change that somebody saw in a plan and agreed to. */
export interface Allowance {
  change: ObjectChange;
  /** Its stage was deferred, so the plan showed neither the object nor its values. */
  deferred?: boolean;
  allowDestroy: boolean;
  /** It comes from an approval, or else from the prompt of the CLI on this machine. */
  approval?: SignOff;
  terminal?: Machine;
  spent?: { at: number; machine: Machine };
}

interface StagePlan {
  cluster: string;
  changes: ObjectChange[];
  /** It makes the cluster that later stages run on. */
  createsCluster: boolean;
}

export function isFor({ clusters }: TypedCommand, cluster: string): boolean {
  return clusters.length === 0 || clusters.includes(cluster);
}

/** What people were shown, and what they typed. */
export class Transcript {
  readonly approvals: SignOff[] = [];
  readonly lgtms: SignOff[] = [];
  readonly allowances: Allowance[] = [];
  /** What plan comments showed when it counted: at their thread's merge, or at an approval that came later. */
  readonly onScreen: (Allowance & { thread: Thread })[] = [];
  readonly applies: TypedCommand[] = [];
  readonly unlocks: TypedCommand[] = [];
  readonly holds: { thread: Thread; from: number; until?: number }[] = [];
  /** The engine's plans as JSON, by the number in the note that is shown with each. */
  private readonly plans: string[] = [];

  constructor(private readonly world: World) {}

  /** Gives the note by which a plan can be recognised wherever it is shown. */
  notePlan(plan: StagePlan): string {
    const json = JSON.stringify(plan);
    if (!this.plans.includes(json)) this.plans.push(json);
    return `shown${this.plans.indexOf(json)}`;
  }

  recordCommand(thread: Thread, by: string, line: string): void {
    const at = this.world.scheduler.now;
    const [command, ...words] = line.split(" ");
    const clusters = words.map(clusterOf).filter((word) => this.world.clusters.includes(word));
    const typed = { thread, by, at, clusters };
    const allowDestroy = words.includes("--allow-destroy");
    if (line === "/approve cancel") {
      for (const one of this.approvals) if (one.thread === thread && one.by === by) one.cancelledAt ??= at;
    } else if (words.includes("--emergency")) {
      for (const kind of by === ON_CALL ? ["/approve", "/lgtm"] : []) this.recordSignOff(kind, typed, allowDestroy);
    } else if (command === "/approve" || command === "/lgtm") {
      if (by !== thread.pull?.author) this.recordSignOff(command, typed, allowDestroy);
    } else if (command === "/apply" || command === "/retry") this.recordApply(typed);
    else if (command === "/unlock") this.unlocks.push(typed);
    else if (command === "/hold") this.holds.push({ thread, from: at });
    else if (command === "/unhold") for (const hold of this.holds) if (hold.thread === thread) hold.until ??= at;
  }

  /** Before the merge, `/apply` accepts the plan on show as a merge does. */
  private recordApply(typed: TypedCommand): void {
    this.applies.push(typed);
    if (this.world.reservations.isOn && typed.thread.pull?.state === "open") this.recordScreen(typed.thread);
  }

  /** Notes what a thread's plan comment shows now. */
  recordScreen(thread: Thread): void {
    const shown = planCommentsOn(thread).flatMap(({ body }) => this.changesIn(body));
    // A plan that made way for another pull request's reservation stands as it was approved.
    for (const [, name] of (planCommentsOn(thread)[0]?.body ?? "").matchAll(/Cluster (\w+) is reserved by/g)) {
      const isHidden = ({ approval, change }: Allowance) =>
        approval?.thread === thread && change.key.startsWith(clusterOf(name));
      shown.push(...this.allowances.filter(isHidden).map(({ change, deferred }) => ({ change, deferred })));
    }
    this.onScreen.push(...shown.map((one) => ({ ...one, allowDestroy: true, thread })));
  }

  /** The policy approves these changes by itself, whatever a comment shows. */
  recordRuleMatch(thread: Thread, cluster: string, commit: string, changes: ObjectChange[]): void {
    const at = this.world.scheduler.now;
    const approval = { thread, by: BY_RULE, at, clusters: [cluster], commit, allowDestroy: false };
    const allowances = changes.map((change) => ({ change, allowDestroy: false, approval, thread }));
    this.approvals.push(approval);
    this.allowances.push(...allowances);
    this.onScreen.push(...allowances);
  }

  /** Somebody said yes to the plan that the CLI showed. */
  recordConfirmation({ machine }: Job, shown: string, allowDestroy: boolean): void {
    this.allowances.push(...this.changesIn(shown).map((one) => ({ ...one, allowDestroy, terminal: machine })));
  }

  private recordSignOff(command: string, typed: TypedCommand, allowDestroy: boolean): void {
    const { reservations } = this.world;
    const isAsked = reservations.isOn && reservations.askedAt(typed.thread) !== undefined;
    if (command === "/approve" && (typed.thread.pull?.state !== "open" || isAsked)) this.recordScreen(typed.thread);
    for (const { body } of planCommentsOn(typed.thread)) {
      const named = / of `(c\d{6})/.exec(body);
      if (!named) continue;
      const approval = { ...typed, allowDestroy, commit: this.world.git.get(named[1]).id };
      (command === "/lgtm" ? this.lgtms : this.approvals).push(approval);
      if (command === "/lgtm") continue;
      const changes = this.changesIn(body).filter(({ change }) => isFor(approval, change.key.split("/")[0]));
      this.allowances.push(...changes.map((one) => ({ ...one, allowDestroy, approval })));
    }
  }

  /** A deferred stage stands for any creation in it, and for any update if the same plan makes its cluster. */
  private changesIn(text: string): Pick<Allowance, "change" | "deferred">[] {
    const notes = [...new Set(text.match(/(?<=shown)\d+/g))];
    const plans = notes.map((note) => JSON.parse(this.plans[Number(note)]) as StagePlan);
    const shown = plans.flatMap(({ changes }) => changes.map((change) => ({ change })));
    const isNew = plans.some(({ cluster, createsCluster }) => createsCluster && DEPENDENT_STAGE.startsWith(cluster));
    const allOf = (stage: string, action: ObjectChange["action"]) =>
      OBJECTS.map((name) => ({ key: `${stage}/${name}`, action }));
    const defersApps = /\bapps\b.*\bdeferred\b/.test(text);
    const changes = [
      ...(defersApps ? allOf(DEPENDENT_STAGE, "create") : []),
      ...(defersApps && isNew ? allOf(DEPENDENT_STAGE, "update") : []),
      ...(/Stage infra of bb\d? is \*\*deferred/.test(text) ? allOf(READING_STAGE, "create") : []),
    ];
    return [...shown, ...changes.map((change) => ({ change, deferred: true }))];
  }
}
