import { isDashboard, tableRows } from "../support/dashboard.ts";
import { describe } from "./cloud.ts";
import type { Thread } from "./github.ts";
import { isPreview } from "./preview-oracle.ts";
import { randomOf, type Random } from "./random.ts";
import { SECOND, Violation } from "./scheduler.ts";
import { sitOutWaits } from "./waits-end.ts";
import type { World } from "./world.ts";

const DASHBOARD_ODDS = 0.04;
const RIGHT = "the dashboard is right";
const SETTLED = ["Applied", "Retired"];
/** A cluster can have several things in its way, and so can the one that it comes after. */
const MAX_ROUNDS = 10;

/** Whether the policy has `dashboard: true`, what people do there, and whether it tells the truth. */
export class Dashboard {
  readonly isOn: boolean;
  private readonly random: Random;
  /** An edit by hand may have taken the marker away. */
  private readonly vandalised = new Set<number>();

  constructor(
    private readonly world: World,
    seed: number,
  ) {
    this.random = randomOf(seed ^ 0x5da5b0a2);
    this.isOn = this.random.chance(world.options.odds?.dashboard ?? DASHBOARD_ODDS);
  }

  is({ issue }: Pick<Thread, "issue">): boolean {
    return issue !== undefined && (isDashboard(issue) || this.vandalised.has(issue.number));
  }

  private findOpen(): Thread[] {
    return this.world.github.threads.filter((thread) => thread.issue?.open && this.is(thread));
  }

  /** Somebody looks in a few times while runs are going, and comments, edits it or closes it. */
  async visit(): Promise<void> {
    const { world, random } = this;
    for (let visits = 0; visits < 3; visits++) {
      await world.people.pause(300);
      const [thread, other] = this.findOpen();
      if (!thread || other) continue;
      const name = world.nameOf(random.pick(world.clusters));
      const act = random.pick(["edited", "closed", "/status", "/retry", "/approve"]);
      world.count(`dashboard ${act}`, `on the dashboard, #${thread.number}: ${act}`);
      if (act === "closed") thread.issue!.open = false;
      else if (act !== "edited") world.people.comment(thread, "alice", `${act} ${name}`);
      else {
        // One that lost its marker before the ledger knew of it is anybody's issue.
        if (world.ledger.storage.snapshot().dashboard().issue === thread.number) this.vandalised.add(thread.number);
        const forged = `| **${name}** | Applied |  |  | \`/approve ${name}\` |`;
        thread.issue!.body = this.vandalised.has(thread.number) ? forged : `${forged}\n${thread.issue!.body}`;
      }
    }
  }

  /** For when no run is going, and the last one had no fault. */
  check() {
    const { world } = this;
    const [thread, ...others] = this.findOpen();
    if (!thread || others.length > 0) throw new Violation(RIGHT, `${this.findOpen().length} are open`);
    const rows = tableRows(thread.issue!.body);
    const names = world.clusters.map((cluster) => world.nameOf(cluster));
    const listed = Object.keys(rows).sort();
    const isUnlisted = (key: string) => !listed.includes(key.split("/")[0]);
    if (
      listed.filter((name) => !isPreview(name)).join() !== names.join() ||
      world.previews.oracle.listOwnObjects().some(isUnlisted)
    )
      throw new Violation(RIGHT, `it has rows for ${Object.keys(rows).join(", ")}`);
    for (const cluster of world.clusters) {
      const [{ state }, left] = [rows[world.nameOf(cluster)], world.changesLeft(cluster)];
      if (state === "Applying" || (SETTLED.includes(state) && left.length > 0))
        throw new Violation(RIGHT, `it says that ${cluster} is "${state}". Left: ${left.map(describe).join("; ")}`);
    }
    return { thread, unsettled: Object.values(rows).filter(({ state }) => !SETTLED.includes(state)) };
  }

  /** In half of the schedules, people go by the dashboard alone. */
  async followAdvice(): Promise<void> {
    const { scheduler, people, github, runner } = this.world;
    const follows = this.random.chance(0.5);
    for (let round = 0; ; round++) {
      const { thread, unsettled } = this.check();
      if (!follows || unsettled.every(({ state }) => state === "Preview")) return;
      const advice = unsettled.flatMap(({ waits }) => [
        ...(waits.split("→")[1] ?? "").matchAll(/`(\/[^`]+)`((?: on #\d+)?(?:(?:,| and) #\d+)*)/g),
      ]);
      // A run does not return to a cluster that it found locked, so one can be left to the schedule.
      const isDue = advice.length === 0 && unsettled.some(({ state }) => state === "Due");
      if ((advice.length === 0 && !isDue) || round === MAX_ROUNDS)
        throw new Violation("the dashboard's commands free a cluster", JSON.stringify(unsettled));
      scheduler.now += 60 * SECOND;
      if (isDue) runner.deliver({ kind: "sweep" });
      for (const [, line, on] of advice) {
        const threads = on.match(/\d+/g)?.map((number) => github.thread(Number(number))) ?? [thread];
        this.world.count(on ? "freed as the dashboard says" : "freed on the dashboard");
        for (const one of threads) people.comment(one, "alice", line);
      }
      await scheduler.drain();
      await sitOutWaits(this.world);
    }
  }

  /** Every cluster matches by now. */
  async checkAtRest(): Promise<void> {
    const { scheduler, runner } = this.world;
    const { thread, unsettled } = this.check();
    if (unsettled.length > 0) throw new Violation(RIGHT, `all matches, but it says ${JSON.stringify(unsettled)}`);
    const from = scheduler.trace.length;
    runner.deliver({ kind: "sweep" });
    await scheduler.drain();
    if (scheduler.trace.slice(from).some((line) => line.endsWith(`issue #${thread.number}`)))
      throw new Violation("the dashboard is edited only when it changes", "a run with nothing to do edited it");
    this.world.count("dashboard right at the end");
  }
}
