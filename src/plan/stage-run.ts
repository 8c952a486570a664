import type { Stage } from "../model/cluster.ts";
import { succeeded, type Outcome, type Step } from "../model/diagnostic.ts";
import { canonical } from "../model/digest.ts";
import type { Engine, Output, PlanRequest, Try } from "../model/engine.ts";
import type { Planned } from "../model/plan.ts";
import type { StageResult } from "../model/result.ts";
import { withRetries, type Retrying } from "../retry/attempts.ts";
import { KUBERNETES } from "./known.ts";
import { getsKubeconfig } from "./kubeconfig.ts";
import { isKubernetes } from "./order.ts";
import { withRoles } from "./roles.ts";
import type { Site } from "./site.ts";

type Act<T> = (bounds: Try) => Promise<Outcome<T>>;

/** A stage's engine, with the steps that change nothing tried until they work. */
export interface StageRun extends Retrying {
  site: Site;
  /** With the state that it is to reach, also where only its cluster says so. */
  stage: Stage;
  engine: Engine;
  /** Filled in as the work goes, so that it is whole however the work ends. */
  result: StageResult;
  /** The engine's last plan, until something is applied. */
  latest?: { request: PlanRequest; planned: Planned };
  /** The engine's last plan of the whole stage, whatever was applied since. */
  seen?: Planned;
  step<T>(step: Step, act: Act<T>): Promise<Outcome<T>>;
  /** A step that the report lists only when it goes wrong. It runs `init` first where that is still owed. */
  ask<T>(act: Act<T>): Promise<Outcome<T>>;
  /** The same request twice, with nothing applied between, is planned once. */
  plan(request: PlanRequest): Promise<Outcome<Planned>>;
  preview(): Promise<Outcome<Pick<Planned, "changes" | "pins">>>;
  outputs(): Promise<Outcome<Record<string, Output>>>;
  /** Whether the kubeconfig can be had now. */
  canReach(): Promise<boolean>;
  /** To be called when an apply has run, or time has passed. */
  changed(): void;
}

export async function openStage(site: Site, stage: Stage): Promise<StageRun> {
  const { host, cluster, phase, root, secrets } = site;
  const scratch = `${site.scratch}/stages/${stage.name}`;
  await host.disk.makeDir(scratch);
  const pins = site.pins[stage.name] ?? {};
  const print = (line: string) => site.print(line, stage.name);
  const engine = host.openEngine({
    cluster,
    stage,
    phase,
    root,
    scratch,
    secrets,
    pins,
    print,
    disposable: host.disposable,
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

  const tried = <T>(step: Step, act: Act<T>, quiet = false) =>
    withRetries(run, { step, quiet }, async (timeoutMs, signal) => {
      const env = await site.env(timeoutMs, signal);
      return env.ok ? act({ timeoutMs, signal, env: env.value }) : env;
    });
  const afterInit = async <T>(step: Step, act: Act<T>, quiet = false): Promise<Outcome<T>> => {
    const init = await (initialised ??= tried("init", (bounds) => engine.init(bounds)));
    return init.ok ? tried(step, act, quiet) : init;
  };
  /** Other engines go ahead with an empty kubeconfig: they may be what makes the cluster. */
  const reaching =
    <T>(act: Act<T>): Act<T> =>
    async (bounds) => {
      const reached = getsKubeconfig(site, stage) ? await site.reach(bounds) : undefined;
      return reached && !reached.ok && isKubernetes(stage) ? reached : act(bounds);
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
    beforeRetry() {
      run.latest = undefined;
      site.expire();
    },
    step: (step, act) => afterInit(step, reaching(act)),
    ask: (act) => afterInit("plan", reaching(act), true),
    async plan(request) {
      if (run.latest && canonical(run.latest.request) === canonical(request)) return succeeded(run.latest.planned);
      run.latest = undefined;
      const planned = await run.step("plan", (bounds) => engine.plan(request, bounds));
      if (!planned.ok) return planned;
      run.latest = { request, planned: described(planned.value, stage) };
      if (!request.only) run.seen = run.latest.planned;
      return succeeded(run.latest.planned);
    },
    async preview() {
      const render = engine.preview?.bind(engine);
      return render ? afterInit("plan", render) : succeeded({ changes: [], pins: {} });
    },
    outputs: () => (outputs ??= afterInit("plan", (bounds) => engine.outputs(bounds), true)),
    async canReach() {
      const reached = await tried("plan", async (bounds) => succeeded((await site.reach(bounds)).ok), true);
      // When `setup` fails, so does the plan that follows, and it says why.
      return !reached.ok || reached.value;
    },
    changed() {
      outputs = undefined;
      for (const other of site.stages) other.latest = undefined;
      site.expire();
    },
  };
  return run;
}

/** Adds what the spec knows to what the engine found. */
function described(planned: Planned, stage: Stage): Planned {
  const { engine, state } = stage;
  const phased =
    state === "present" &&
    (engine.kind === "manifests" || (engine.kind === "terraform" && engine.rollout === "phased"));
  return {
    ...planned,
    changes: withRoles(planned.changes, stage),
    ...(planned.versions ? { versions: withRoles(planned.versions, stage) } : {}),
    ...(planned.identity !== undefined && isKubernetes(stage) ? { identity: KUBERNETES + planned.identity } : {}),
    ...(phased ? { phased } : {}),
  };
}
