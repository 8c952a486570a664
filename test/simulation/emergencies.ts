import type { ObjectChange } from "./cloud.ts";
import { commandsNamedIn, isReviewIssue, planCommentsOn, type Thread } from "./github.ts";
import type { Random } from "./random.ts";
import type { Job, Machine } from "./runner.ts";
import { Violation } from "./scheduler.ts";
import { clusterOf } from "./specs.ts";
import type { World } from "./world.ts";

/** The author of every change. */
export const ON_CALL = "dev";
const REVIEWED = "overrides are reviewed";

interface Declared {
  thread: Thread;
  cluster: string;
  at: number;
  /** The run whose apply could go by it. One that met a fault may be resumed under it. */
  usedBy?: Machine;
}

/** Declares emergencies, judges which are in force, and sees that they and each `--break-glass` get their review. */
export class Emergencies {
  private readonly declared: Declared[] = [];
  /** As `MACHINE CLUSTER`, the applies that only an emergency let start. */
  private readonly passed = new Set<string>();
  private readonly toReview: { title: string; cluster: string; address: string }[] = [];

  /** With no `random`, nobody is on call. */
  constructor(
    private readonly world: World,
    private readonly random?: Random,
  ) {}

  drawRules(): object[] {
    return this.random ? [{ emergency: [ON_CALL] }] : [];
  }

  /** Now and then by somebody who is not on call. Gives whether anybody did. */
  mayDeclare(thread: Thread, odds: number): boolean {
    const { random, world } = this;
    if (!random?.chance(odds)) return false;
    const named = commandsNamedIn(planCommentsOn(thread)[0]?.body ?? "").filter((line) => line.startsWith("/approve"));
    const flags = named.join(" ").includes("--allow-destroy") ? " --allow-destroy" : "";
    const clusters = random.chance(0.5) ? world.clusters : [random.pick(world.clusters)];
    const lines = clusters.map((cluster) => `/approve ${world.nameOf(cluster)}${flags} --emergency outage`);
    world.people.comment(thread, random.chance(0.1) ? "bob" : ON_CALL, ...lines);
    return true;
  }

  onCommand(thread: Thread, by: string, line: string): void {
    if (by !== ON_CALL || !line.includes("--emergency")) return;
    this.declared.push({ thread, cluster: clusterOf(line.split(" ")[1]), at: this.world.scheduler.now });
  }

  /** An apply starts. Gives whether an emergency is in force for it, and uses up those that its run must have seen. */
  onStart({ machine }: Job, cluster: string, commit: string): boolean {
    this.passed.delete(`${machine.name} ${cluster}`);
    const inForce = this.declared.filter(
      ({ thread, usedBy, ...one }) =>
        one.cluster === cluster && this.world.answersFor(thread, commit) && (!usedBy || usedBy.hadFault),
    );
    for (const one of inForce) if (one.at < machine.startedAt) one.usedBy = machine;
    return inForce.length > 0;
  }

  onWaitPassed({ machine }: Job, cluster: string): void {
    this.world.count("start in an emergency");
    this.passed.add(`${machine.name} ${cluster}`);
  }

  onChangeDone({ machine, cli }: Job, cluster: string, { key }: ObjectChange): void {
    if (!cli && !this.passed.has(`${machine.name} ${cluster}`)) return;
    const title = `Review the ${cli ? "break-glass apply" : "emergency"}`;
    this.toReview.push({ title, cluster, address: this.world.cloud.addressOf(key) });
  }

  checkReviews(): void {
    const issues = this.world.github.threads.filter(isReviewIssue).map(({ issue }) => issue!);
    // One that was closed before its run could record it is opened anew.
    const markers = issues.filter(({ open }) => open).map(({ body }) => /slipway:review \S+/.exec(body)?.[0]);
    if (new Set(markers).size < markers.length) throw new Violation(REVIEWED, "two issues ask for the same review");
    for (const { title, cluster, address } of this.toReview) {
      if (!issues.some((one) => one.title.startsWith(`${title} in ${cluster}`) && one.body.includes(` ${address}`)))
        throw new Violation(REVIEWED, `no issue "${title} in ${cluster}" names ${address}`);
      this.world.count(`change listed under "${title}"`);
    }
  }
}
