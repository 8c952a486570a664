import { breakGlass } from "./break-glass.ts";
import type { ObjectChange } from "./cloud.ts";
import { drawObjectEdits } from "./edits.ts";
import { isPreview } from "./preview-oracle.ts";
import type { World } from "./world.ts";

/** Somebody who goes around pull requests: by hand in the cloud, or with `--break-glass`. */
export class Operator {
  constructor(private readonly world: World) {}

  /** Gives the cluster that was changed. */
  async changeByHand(): Promise<string | undefined> {
    const { cloud, random, people } = this.world;
    await people.pause(120);
    if (cloud.objects.size === 0) return undefined;
    const [key, live] = random.pick([...cloud.objects]);
    this.setByHand(key, random.chance(0.3) ? undefined : { ...live, [random.pick(["size", "label"])]: "9" });
    return key.split("/")[0];
  }

  /** An operator may take back what an apply did before it failed, which a retry must not simply do again. */
  mayUndo(done: ObjectChange[]): void {
    const change = done.find(({ action }) => action === "update" || action === "create");
    if (change && this.world.random.chance(this.world.odds.manualChange * 2)) this.setByHand(change.key, change.before);
  }

  /** Applies the default branch, or a fix that no pull request has, whatever else is going on. */
  async applyInEmergency(): Promise<void> {
    const { random, clusters, people } = this.world;
    await people.pause(200);
    const cluster = random.pick(clusters);
    const edits = random.chance(0.4) ? drawObjectEdits(this.world, this.world.stagesOf(cluster)) : {};
    await breakGlass(this.world, cluster, { edits, allowDestroy: random.chance(0.7) });
  }

  /** A cluster drifts, the schedule opens an issue about it, and the CLI repairs it while that is open. */
  async repairDrift(): Promise<void> {
    const { github, people, runner } = this.world;
    await people.pause(1500);
    const cluster = await this.changeByHand();
    if (!cluster || isPreview(cluster)) return;
    runner.deliver({ kind: "sweep" });
    const hasIssue = () => github.threads.some(({ issue }) => issue?.open && issue.body.includes(`issue ${cluster}`));
    for (let waits = 0; waits < 4 && !hasIssue(); waits++) await people.pause(120);
    const wasOpen = hasIssue();
    if ((await breakGlass(this.world, cluster)) === "applied" && wasOpen)
      this.world.count("break-glass under an issue");
  }

  private setByHand(key: string, live: ObjectChange["before"]): void {
    const { cloud, runner } = this.world;
    // What is changed under a running engine is between that engine and its state.
    if (runner.machines.some(({ applying, dead }) => !dead && applying.size > 0)) return;
    if (live) cloud.objects.set(key, live);
    else cloud.objects.delete(key);
    this.world.count("change by hand", `by hand, ${key} becomes ${JSON.stringify(live) ?? "gone"}`);
  }
}
