import type { Trigger } from "../../src/event/trigger.ts";
import type { ActionContext } from "../../src/flows/action-context.ts";
import { reportFleet, routeFleet, type FleetReport } from "../../src/flows/fleet/modes.ts";
import type { Resume } from "../../src/flows/fleet/resume.ts";
import { runFleetJob } from "../../src/flows/fleet/run-job.ts";
import { summariseRun } from "../../src/flows/run-totals.ts";
import type { RunId } from "../../src/model/forge.ts";
import { SECOND } from "./scheduler.ts";
import type { World } from "./world.ts";

const DIR = "/results";

type Dispatch = NonNullable<FleetReport["dispatch"]>;
type MatrixEntry = Dispatch["jobs"][number];

/** One run of the fleet workflow. Each job has a machine of its own, and they share only artifacts. */
export class FleetRun {
  private readonly artifacts = new Map<string, Uint8Array>();

  constructor(
    private readonly world: World,
    private readonly trigger: Trigger,
    private run: RunId,
  ) {}

  /** Gives what starts its next attempt. */
  async start(resume?: Resume): Promise<() => Promise<void>> {
    const { random } = this.world;
    const routed = await this.runJob("route", (context) => routeFleet(context, this.trigger, DIR, resume));
    const dispatch = routed?.dispatch;
    const failed = dispatch ? await this.runMatrices(dispatch, dispatch.jobs) : [];
    return async () => {
      this.run = { ...this.run, attempt: this.run.attempt + 1 };
      if (!dispatch || random.chance(0.25)) return void (await this.start(resume));
      // "Re-run failed jobs", or one job that passed. Both keep the route, and run the report again.
      this.world.count("fleet job run again");
      await this.runMatrices(
        dispatch,
        failed.length > 0 || dispatch.jobs.length === 0 ? failed : [random.pick(dispatch.jobs)],
      );
    };
  }

  /** Wave by wave, and then the report. Gives the jobs that failed. */
  private async runMatrices({ digest }: Dispatch, jobs: MatrixEntry[]): Promise<MatrixEntry[]> {
    const failed: MatrixEntry[] = [];
    for (const wave of [...new Set(jobs.map((job) => job.wave))].sort()) {
      const own = jobs.filter((job) => job.wave === wave);
      const passed = await Promise.all(own.map((job) => this.runEntry(job, digest)));
      failed.push(...own.filter((_, index) => !passed[index]));
    }
    await this.waitForMachine();
    const report = await this.runJob("report", (context) => reportFleet(context, { dir: DIR, digest }));
    if (report?.resume) {
      this.world.count("fleet run chained");
      this.world.runner.deliver({ kind: "sweep" }, report.resume);
    }
    return failed;
  }

  private async runEntry({ clusters }: MatrixEntry, digest: Dispatch["digest"]): Promise<boolean> {
    const { random, odds } = this.world;
    await this.waitForMachine();
    if (random.chance(odds.rejectJob)) {
      this.world.count("fleet job rejected", `the job of run ${this.run.run} for ${clusters.join()} is rejected`);
      return false;
    }
    this.world.count("fleet job");
    const mode = (context: ActionContext) => runFleetJob({ ...context, only: clusters }, { dir: DIR, digest });
    const report = await this.runJob(clusters.join(), mode);
    return report !== undefined && !summariseRun(report).failed;
  }

  private async waitForMachine(): Promise<void> {
    const { random, odds, scheduler } = this.world;
    const isLate = random.chance(odds.late);
    if (isLate) this.world.count("fleet job late");
    await scheduler.clockOf({ name: "runner" }).sleep(random.between(1, isLate ? 600 : 5) * SECOND);
  }

  private async runJob(name: string, mode: (context: ActionContext) => Promise<FleetReport>) {
    const { runner } = this.world;
    const machine = runner.startMachine(this.run, this.trigger, name);
    for (const [path, bytes] of this.artifacts) machine.files.set(path, bytes);
    const downloaded = new Set(machine.files.values());
    const report = await runner.runJob(machine, this.trigger, mode, name === "report");
    for (const [path, bytes] of machine.dead ? [] : machine.files)
      if (path.startsWith(DIR) && !downloaded.has(bytes)) this.artifacts.set(path, bytes);
    return report;
  }
}
