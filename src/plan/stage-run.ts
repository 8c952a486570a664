import type { Stage } from "../model/cluster.ts";
import type { Outcome, Step } from "../model/diagnostic.ts";
import type { Engine, Output, PlanRequest, Try } from "../model/engine.ts";
import type { Planned } from "../model/plan.ts";
import type { StageResult } from "../model/result.ts";
import { withRetries, type Retrying } from "../retry/attempts.ts";
import { withRoles } from "./roles.ts";
import type { Site } from "./site.ts";

/** A stage's engine, with the steps that change nothing tried until they work. */
export interface StageRun extends Retrying {
  site: Site;
  stage: Stage;
  engine: Engine;
  /** Filled in as the work goes, so that it is whole however the work ends. */
  result: StageResult;
  /** The engine's last plan, until something is applied. */
  latest?: { request: PlanRequest; planned: Planned };
  step<T>(step: Step, act: (bounds: Try) => Promise<Outcome<T>>): Promise<Outcome<T>>;
  /** A step that the report lists only when it goes wrong. It runs `init` first where that is still owed. */
  ask<T>(act: (bounds: Try) => Promise<Outcome<T>>): Promise<Outcome<T>>;
  plan(request: PlanRequest): Promise<Outcome<Planned>>;
  outputs(): Promise<Outcome<Record<string, Output>>>;
  /** To be called when an apply has run. */
  changed(): void;
}

export async function openStage(site: Site, stage: Stage): Promise<StageRun> {
  const { host, cluster, phase, root, secrets } = site;
  const scratch = `${site.scratch}/stages/${stage.name}`;
  await host.disk.makeDir(scratch);
  const engine = host.openEngine({
    cluster,
    stage,
    phase,
    root,
    scratch,
    secrets,
    pins: site.pins[stage.name] ?? {},
    print: (line) => site.print(line, stage.name),
  });
  const result: StageResult = {
    name: stage.name,
    deferred: false,
    changes: [],
    attempts: [],
    diagnostics: [],
    unconverged: [],
  };
  let initialised: Promise<Outcome<void>> | undefined;
  let outputs: Promise<Outcome<Record<string, Output>>> | undefined;

  const tried = <T>(step: Step, act: (bounds: Try) => Promise<Outcome<T>>, quiet = false) =>
    withRetries(run, { step, quiet }, async (timeoutMs, signal) => {
      const env = await site.env(timeoutMs, signal);
      return env.ok ? act({ timeoutMs, signal, env: env.value }) : env;
    });
  const afterInit = async <T>(next: () => Promise<Outcome<T>>): Promise<Outcome<T>> => {
    const init = await (initialised ??= tried("init", (bounds) => engine.init(bounds)));
    return init.ok ? next() : init;
  };

  const run: StageRun = {
    site,
    stage,
    engine,
    result,
    host,
    policy: stage.retry,
    attempts: result.attempts,
    subject: { cluster: cluster.name, stage: stage.name },
    beforeRetry: site.expire,
    step: (step, act) => afterInit(() => tried(step, act)),
    ask: (act) => afterInit(() => tried("plan", act, true)),
    async plan(request) {
      run.latest = undefined;
      const planned = await run.step("plan", (bounds) => engine.plan(request, bounds));
      if (!planned.ok) return planned;
      run.latest = { request, planned: { ...planned.value, changes: withRoles(planned.value.changes, stage) } };
      return { ok: true, value: run.latest.planned };
    },
    outputs: () => (outputs ??= run.ask((bounds) => engine.outputs(bounds))),
    changed() {
      outputs = undefined;
      for (const other of site.stages) other.latest = undefined;
      site.expire();
    },
  };
  return run;
}
