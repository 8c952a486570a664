import type { Trigger } from "../../src/event/trigger.ts";
import type { ActionContext } from "../../src/flows/action-context.ts";
import { createOriginFinder } from "../../src/flows/default-branch/commit-origins.ts";
import { runPostStep } from "../../src/flows/default-branch/post-step.ts";
import type { Resume } from "../../src/flows/fleet/resume.ts";
import { reconcile } from "../../src/flows/reconcile.ts";
import type { RunReport } from "../../src/flows/run-totals.ts";
import type { Clock } from "../../src/model/clock.ts";
import type { ApplyReport } from "../../src/model/engine.ts";
import type { Forge, RunId } from "../../src/model/forge.ts";
import { FleetRun } from "./fleet.ts";
import { createHost } from "./host.ts";
import { SECOND, Violation, type Process, type Scheduler } from "./scheduler.ts";
import { clusterOf } from "./specs.ts";
import type { World } from "./world.ts";

const OUTAGE = "GitHub is down.";
/** What a fleet's report rightly says of a job that was rejected or died. */
const NO_RESULT = /^(?:No job of this run left a result|The job that was to \w+ [\w-]+ ended with no result)/;
const RUN_FAULTS = ["cancelled", "killed", "lost", "outage"] as const;

/** A runner's machine, which a job's main step, its post step and its engines share. */
export interface Machine extends Process {
  run: RunId;
  startedAt: number;
  /** A fault hit it, so it may have left its work half done. */
  hadFault?: boolean;
  needsPost?: boolean;
  files: Map<string, Uint8Array>;
  checkouts: Map<string, string>;
  /** The stages that an engine is applying, and what each stage's last apply came to. */
  applying: Set<string>;
  reports: Map<string, Promise<ApplyReport>>;
  orphaned: AbortController;
}

/** One process of the action, or of the CLI. */
export interface Job extends Process {
  machine: Machine;
  post?: boolean;
  cli?: boolean;
  clock: Clock;
  cancel: AbortController;
  call<T>(label: string, effect: () => T): Promise<T>;
  log(text: string): void;
}

export function createMachine(name: string, run: RunId, startedAt: number): Machine {
  return {
    name,
    run,
    startedAt,
    files: new Map(),
    checkouts: new Map(),
    applying: new Set(),
    reports: new Map(),
    orphaned: new AbortController(),
  };
}

export function createJob(scheduler: Scheduler, machine: Machine, kind: Pick<Job, "post" | "cli">): Job {
  const job: Job = {
    ...kind,
    name: kind.post ? `${machine.name} post` : machine.name,
    machine,
    cancel: new AbortController(),
    call: (label, effect) => scheduler.call(job, label, effect),
    log: (text) => scheduler.log(job.name, text),
  } as Job;
  job.clock = scheduler.clockOf(job);
  return job;
}

type Flow<Report> = (context: ActionContext, trigger: Trigger) => Promise<Report>;

/** GitHub Actions: it starts a run for each event, or none, or two, late and in any order, and ends some early. */
export class Runner {
  readonly machines: Machine[] = [];
  /** By run: the attempt that has jobs running or to come. */
  private readonly attempts = new Map<number, number>();
  private runs = 0;

  constructor(private readonly world: World) {}

  hasEnded({ run, attempt }: RunId): boolean {
    return this.attempts.get(run) !== attempt;
  }

  /** `resume` is what a fleet's report hands to the run that it starts. */
  deliver(trigger: Trigger, resume?: Resume): void {
    const { random, odds, scheduler } = this.world;
    if (random.chance(odds.drop))
      return this.world.count("run dropped", `no run starts for ${describeTrigger(trigger)}`);
    const delay = random.between(1, random.chance(odds.late) ? 200 : 5) * SECOND;
    const start = () => void this.runWorkflow(trigger, resume).catch((error: Error) => scheduler.fail(error));
    scheduler.after({ name: "runner" }, delay, start);
  }

  private async runWorkflow(trigger: Trigger, resume?: Resume): Promise<void> {
    const { random, odds, scheduler, fleet } = this.world;
    const run = ++this.runs;
    const runAuto = (attempt: number) => this.runJob(this.startMachine({ run, attempt }, trigger), trigger, reconcile);
    if (this.attempts.size > 0) this.world.count("runs overlap");
    this.attempts.set(run, 1);
    const rerun = fleet
      ? await new FleetRun(this.world, trigger, { run, attempt: 1 }).start(resume)
      : await runAuto(1).then(() => () => runAuto(2));
    this.attempts.delete(run);
    if (!random.chance(odds.repeat)) return;
    this.world.count("run repeated");
    await scheduler.clockOf({ name: "runner" }).sleep(random.between(1, 300) * SECOND);
    this.attempts.set(run, 2);
    await rerun();
    this.attempts.delete(run);
  }

  startMachine(run: RunId, trigger: Trigger, job?: string): Machine {
    const { scheduler } = this.world;
    const name = `run ${run.run}${run.attempt > 1 ? `.${run.attempt}` : ""}${job ? ` ${job}` : ""}`;
    const machine = createMachine(name, run, scheduler.now);
    this.machines.push(machine);
    scheduler.log(machine.name, `starts for ${describeTrigger(trigger)}`);
    return machine;
  }

  /** A job's main step, and its post step if it may have left a lock. Only a run's last job reports to people. */
  async runJob<Report extends RunReport>(machine: Machine, trigger: Trigger, flow: Flow<Report>, isLast = true) {
    const report = await this.step(machine, trigger, false, flow);
    if (report?.results.every(({ findings }) => findings.length === 0)) machine.needsPost = false;
    if (machine.needsPost && !machine.dead) {
      machine.orphaned.abort();
      await Promise.all(machine.reports.values());
      this.world.count("post step");
      await this.step(machine, trigger, true, runPostStep);
    }
    if (isLast && (trigger.kind === "push" || trigger.kind === "sweep")) {
      for (const { name, result } of report?.results ?? [])
        if (result === "no-changes") this.world.oracle.onAdopted(clusterOf(name));
    }
    const results = report?.results.map(({ name, result }) => `${name} ${result}`);
    this.world.scheduler.log(machine.name, `ends: ${results?.join(", ")}`);
    return report;
  }

  /** Nothing when the process was killed, or threw. */
  private step<Report extends RunReport>(machine: Machine, trigger: Trigger, post: boolean, flow: Flow<Report>) {
    const { scheduler } = this.world;
    const job = createJob(scheduler, machine, { post });
    const unexpected = (text: string) => {
      if (machine.run.attempt > 1 && text.includes("running the job again does not")) return;
      if (!text.includes(OUTAGE) && !NO_RESULT.test(text))
        scheduler.fail(new Violation("no run breaks", `${job.name}: ${text}`));
    };
    return new Promise<Report | undefined>((resolve) => {
      const end = (report?: Report) => {
        job.dead = true;
        resolve(report);
      };
      job.beforeCall = this.createFaultInjector(job, end);
      flow(this.createActionContext(job, trigger), trigger).then(
        (report) => {
          for (const { what } of [report, ...report.results].flatMap(({ findings }) => findings)) unexpected(what);
          end(report);
        },
        (error: Error) => (unexpected(error.stack ?? error.message), end()),
      );
    });
  }

  /** Any call may be the one at which a job is cancelled, killed, lost with its machine, or finds GitHub down. */
  private createFaultInjector(job: Job, kill: () => void): Process["beforeCall"] {
    const { random, odds, cloud, oracle, scheduler } = this.world;
    const { machine } = job;
    let failing = 0;
    const injectFault = (call: string) => {
      const fault = random.pick(RUN_FAULTS);
      machine.hadFault = true;
      this.world.count(`run ${fault}`);
      job.log(`${fault.toUpperCase()} at "${call}"`);
      if (fault === "outage") failing = random.between(1, 3);
      else if (fault === "cancelled") {
        job.cancel.abort();
        scheduler.after(job, 10 * SECOND, () => (job.log("KILLED after its cancellation"), kill()));
      } else kill();
      if (fault !== "lost") return;
      machine.dead = true;
      for (const stagePath of machine.applying) cloud.lockedStates.add(stagePath);
      oracle.onMachineLost(machine);
    };
    // Most of an apply's time is the engine's, in which the action itself makes no call.
    machine.beforeCall = (call) => void (!job.dead && random.chance(odds.runFault * 5) && injectFault(call));
    return (call) => {
      this.world.pruneAtRandom();
      if (random.chance(odds.runFault)) injectFault(call);
      if (failing > 0 && /^(git|ledger)/.test(call) && failing--) throw new Error(OUTAGE);
    };
  }

  private createActionContext(job: Job, trigger: Trigger): ActionContext {
    const { world } = this;
    const { machine, clock } = job;
    const [github, repo] = [world.github.forgeOf(job), world.git.repoOf(job)];
    const forge: Forge = {
      ...github,
      async createComment(number, body) {
        const comment = await github.createComment(number, body);
        world.outcomes.onComment(job, body);
        return comment;
      },
    };
    const push = trigger.kind === "push" ? trigger.push : undefined;
    return {
      host: createHost(world, job),
      forge,
      repo,
      ledger: world.ledger.ledgerOf(job),
      origins: createOriginFinder({ repo, forge, clock, branch: "main", push }),
      branch: "main",
      run: machine.run,
      job: machine.name,
      push,
      parallel: world.parallel,
      pruneBatch: 1,
      onLock: () => (machine.needsPost = true),
    };
  }
}

function describeTrigger(trigger: Trigger): string {
  if (trigger.kind === "comment") return `"${trigger.comment.body.replaceAll("\n", " ")}" on #${trigger.number}`;
  if (trigger.kind === "push") return `the push of ${trigger.push.after.slice(0, 7)}`;
  return "number" in trigger ? `${trigger.kind} #${trigger.number}` : "the schedule";
}
