import { canonical } from "../lib/digest.ts";
import type { Stage } from "../model/cluster.ts";
import { succeeded, type Outcome, type Step } from "../model/diagnostic.ts";
import type { AttemptContext, Engine, Output, StagePlanRequest } from "../model/engine.ts";
import type { PlannedStage } from "../model/plan.ts";
import type { StageResult } from "../model/result.ts";
import { isKubernetes } from "../model/stage-order.ts";
import { withRetries, type RetryContext } from "../retry/attempts.ts";
import { KUBERNETES_IDENTITY } from "../state/identity.ts";
import type { ClusterRun } from "./cluster-run.ts";
import { getsKubeconfig } from "./kubeconfig.ts";
import { withRoles } from "./roles.ts";

type Act<T> = (attempt: AttemptContext) => Promise<Outcome<T>>;

/** A stage's engine, with the steps that change nothing tried until they work. */
export interface StageRun extends RetryContext {
  clusterRun: ClusterRun;
  /** With the state that it is to reach, also where only its cluster says so. */
  stage: Stage;
  engine: Engine;
  /** Filled in as the work goes, so that it is whole however the work ends. */
  result: StageResult;
  /** The engine's last plan, until something is applied. */
  lastPlan?: { request: StagePlanRequest; planned: PlannedStage };
  /** The engine's last plan of the whole stage, whatever was applied since. */
  wholePlan?: PlannedStage;
  step<T>(step: Step, act: Act<T>): Promise<Outcome<T>>;
  /** A step that the report lists only when it goes wrong. It runs `init` first where that is still owed. */
  quietStep<T>(act: Act<T>): Promise<Outcome<T>>;
  /** The same request twice, with nothing applied between, is planned once. */
  plan(request: StagePlanRequest): Promise<Outcome<PlannedStage>>;
  preview(): Promise<Outcome<Pick<PlannedStage, "changes" | "pins">>>;
  outputs(): Promise<Outcome<Record<string, Output>>>;
  /** Whether the kubeconfig can be had now. */
  hasKubeconfig(): Promise<boolean>;
  /** To be called when an apply has run, or time has passed. */
  invalidate(): void;
}

export async function openStageRun(clusterRun: ClusterRun, stage: Stage): Promise<StageRun> {
  const { host, cluster, phase, root, secrets } = clusterRun;
  const scratch = `${clusterRun.scratch}/stages/${stage.name}`;
  await host.disk.makeDir(scratch);
  const pins = clusterRun.pins[stage.name] ?? {};
  const print = (line: string) => clusterRun.print(line, stage.name);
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
      const env = await clusterRun.env(timeoutMs, signal);
      return env.ok ? act({ timeoutMs, signal, env: env.value }) : env;
    });
  const afterInit = async <T>(step: Step, act: Act<T>, quiet = false): Promise<Outcome<T>> => {
    const init = await (initialised ??= tried("init", (attempt) => engine.init(attempt)));
    return init.ok ? tried(step, act, quiet) : init;
  };
  /** Other engines go ahead with an empty kubeconfig: they may be what makes the cluster. */
  const reaching =
    <T>(act: Act<T>): Act<T> =>
    async (attempt) => {
      const reached = getsKubeconfig(clusterRun, stage) ? await clusterRun.loadKubeconfig(attempt) : undefined;
      return reached && !reached.ok && isKubernetes(stage) ? reached : act(attempt);
    };

  const run: StageRun = {
    clusterRun,
    stage,
    engine,
    result,
    host,
    policy: stage.retry,
    attempts: result.attempts,
    subject: { cluster: cluster.name, stage: stage.name },
    beforeRetry() {
      run.lastPlan = undefined;
      clusterRun.expireCredentials();
    },
    step: (step, act) => afterInit(step, reaching(act)),
    quietStep: (act) => afterInit("plan", reaching(act), true),
    async plan(request) {
      if (run.lastPlan && canonical(run.lastPlan.request) === canonical(request))
        return succeeded(run.lastPlan.planned);
      run.lastPlan = undefined;
      const planned = await run.step("plan", (attempt) => engine.plan(request, attempt));
      if (!planned.ok) return planned;
      run.lastPlan = { request, planned: withSpecFacts(planned.value, stage) };
      if (!request.only) run.wholePlan = run.lastPlan.planned;
      return succeeded(run.lastPlan.planned);
    },
    async preview() {
      const render = engine.preview?.bind(engine);
      return render ? afterInit("plan", render) : succeeded({ changes: [], pins: {} });
    },
    outputs: () => (outputs ??= afterInit("plan", (attempt) => engine.outputs(attempt), true)),
    async hasKubeconfig() {
      const reached = await tried(
        "plan",
        async (attempt) => succeeded((await clusterRun.loadKubeconfig(attempt)).ok),
        true,
      );
      // When `setup` fails, so does the plan that follows, and it says why.
      return !reached.ok || reached.value;
    },
    invalidate() {
      outputs = undefined;
      for (const other of clusterRun.stages) other.lastPlan = undefined;
      clusterRun.expireCredentials();
    },
  };
  return run;
}

/** Adds what the spec knows to what the engine found. */
function withSpecFacts(planned: PlannedStage, stage: Stage): PlannedStage {
  const { engine, state } = stage;
  const phased =
    state === "present" &&
    (engine.kind === "manifests" || (engine.kind === "terraform" && engine.rollout === "phased"));
  return {
    ...planned,
    changes: withRoles(planned.changes, stage),
    ...(planned.versions ? { versions: withRoles(planned.versions, stage) } : {}),
    ...(planned.identity !== undefined && isKubernetes(stage)
      ? { identity: KUBERNETES_IDENTITY + planned.identity }
      : {}),
    ...(phased ? { phased } : {}),
  };
}
