import type { ActionContext } from "../../../src/flows/action-context.ts";
import { reportFleet, routeFleet, type FleetReport } from "../../../src/flows/fleet/modes.ts";
import type { Resume } from "../../../src/flows/fleet/resume.ts";
import { runFleetJob } from "../../../src/flows/fleet/run-job.ts";
import { summariseRun } from "../../../src/flows/run-totals.ts";
import { findingsOf } from "../../../src/model/problem.ts";
import { createSecrets } from "../../../src/system/secrets.ts";
import type { StoryEvent } from "./github.ts";
import { memoryDisk, type StoryRunner } from "./runner.ts";

const DIR = "/results";

interface StepOptions {
  /** The step's `hash-key` input. */
  hashKey?: string;
  /** The job does its work, but its artifact is not uploaded. */
  loseResult?: boolean;
  /** Replaces parts of the `ActionContext`. */
  overrides?: (context: ActionContext) => Partial<ActionContext>;
}

/** One run of the fleet workflow, whose route job has ended. Each job has a disk of its own, and shares only artifacts. */
export async function startFleetRun(
  runner: StoryRunner,
  event: StoryEvent,
  { resume, ...defaults }: StepOptions & { resume?: Resume } = {},
) {
  const id = { run: runner.runs + 1, attempt: 1 };
  const artifacts = new Map<string, Uint8Array>();
  const started = new Set<string>();
  let reported: FleetReport | undefined;

  async function step(mode: (context: ActionContext) => Promise<FleetReport>, options?: StepOptions, only?: string[]) {
    const { hashKey, loseResult, overrides } = { ...defaults, ...options };
    const files = new Map(artifacts);
    const downloaded = new Set(files.values());
    const report: FleetReport = await runner
      .run(event, (context) => {
        const host = { ...context.host, disk: memoryDisk(files), newSecrets: () => createSecrets({ hashKey }) };
        return mode({ ...context, ...overrides?.(context), host, run: { ...id }, only });
      })
      .catch((error) => ({ results: [], findings: findingsOf(error), summary: [] }));
    for (const [path, bytes] of loseResult ? [] : files)
      if (path.startsWith(DIR) && !downloaded.has(bytes)) artifacts.set(path, bytes);
    const { result, failed } = summariseRun(report);
    return { ...report, result, code: failed ? 1 : 0 };
  }

  runner.unfinished.set(id.run, id.attempt);
  const routed = await step((context) => routeFleet(context, event, DIR, resume));
  const { phase, jobs = [], digest } = routed.dispatch ?? {};
  if (!phase) runner.unfinished.delete(id.run);

  const fleet = {
    routed,
    phase,
    /** The matrices' entries, wave by wave. */
    jobs: jobs.toSorted((a, b) => a.wave - b.wave),
    job(cluster = "prod", options?: StepOptions) {
      started.add(cluster);
      return step((context) => runFleetJob(context, { dir: DIR, digest }), options, [cluster]);
    },
    /** Ends the attempt. */
    async report(options?: StepOptions) {
      const report = await step((context) => reportFleet(context, { dir: DIR, digest }), options);
      runner.unfinished.delete(id.run);
      reported = report;
      return report;
    },
    /** The jobs that have not started, and then the report. With no jobs, it gives what the route job gave. */
    async finish() {
      for (const cluster of fleet.jobs.flatMap(({ clusters }) => clusters))
        if (!started.has(cluster)) await fleet.job(cluster);
      return phase ? fleet.report() : routed;
    },
    /** "Re-run failed jobs": the next attempt has this one's route and artifacts. */
    rerun() {
      runner.unfinished.set(id.run, ++id.attempt);
      return fleet;
    },
    /** The run that the report started, if it did. */
    next: () => reported?.resume && startFleetRun(runner, { kind: "sweep" }, { ...defaults, resume: reported.resume }),
  };
  return fleet;
}
