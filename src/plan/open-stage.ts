import { canonical } from "../lib/digest.ts";
import type { Stage } from "../model/cluster.ts";
import { succeeded, type Outcome, type Step } from "../model/diagnostic.ts";
import { needsCluster, traitsOf } from "../model/engine-traits.ts";
import type { Output } from "../model/engine.ts";
import type { PlannedStage } from "../model/plan.ts";
import type { StageResult } from "../model/result.ts";
import { goesBack } from "../model/skew.ts";
import { withRetries } from "../retry/attempts.ts";
import { KUBERNETES_IDENTITY } from "../state/identity.ts";
import { isControlPlane } from "../model/change.ts";
import type { ClusterRun, StageRun, StepAction } from "./cluster-run.ts";
import { getsKubeconfig } from "./kubeconfig.ts";
import { withNeeds } from "./node-groups.ts";
import { withRoles } from "./roles.ts";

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

  const withRetriesAndEnv = <T>(step: Step, act: StepAction<T>, quiet = false) =>
    withRetries(run, { step, quiet }, async (timeoutMs, signal) => {
      const env = await clusterRun.env(timeoutMs, signal);
      return env.ok ? act({ timeoutMs, signal, env: env.value }) : env;
    });
  const afterInit = async <T>(step: Step, act: StepAction<T>, quiet = false): Promise<Outcome<T>> => {
    const init = await (initialised ??= withRetriesAndEnv("init", (attempt) => engine.init(attempt)));
    return init.ok ? withRetriesAndEnv(step, act, quiet) : init;
  };
  /** Other engines go ahead with an empty kubeconfig: they may be what makes the cluster. */
  const withKubeconfig =
    <T>(act: StepAction<T>): StepAction<T> =>
    async (attempt) => {
      const reached = getsKubeconfig(clusterRun, stage) ? await clusterRun.loadKubeconfig(attempt) : undefined;
      return reached && !reached.ok && needsCluster(stage) ? reached : act(attempt);
    };

  const run: StageRun = {
    clusterRun,
    stage,
    engine,
    result,
    checkReports: [],
    host,
    policy: stage.retry,
    attempts: result.attempts,
    subject: { cluster: cluster.name, stage: stage.name },
    beforeRetry() {
      run.lastPlan = undefined;
      clusterRun.expireCredentials();
    },
    step: (step, act) => afterInit(step, withKubeconfig(act)),
    quietStep: (act) => afterInit("plan", withKubeconfig(act), true),
    async plan(request) {
      if (run.lastPlan && canonical(run.lastPlan.request) === canonical(request))
        return succeeded(run.lastPlan.planned);
      run.lastPlan = undefined;
      const planned = await run.step("plan", (attempt) => engine.plan(request, attempt));
      if (!planned.ok) return planned;
      run.lastPlan = { request, planned: withSpecFacts(planned.value, stage) };
      if (request.only === run.targets) run.wholePlan = run.lastPlan.planned;
      return succeeded(run.lastPlan.planned);
    },
    async preview() {
      const render = engine.preview?.bind(engine);
      if (render) return afterInit("plan", render);
      const resolve = engine.resolvePins?.bind(engine);
      const resolved = resolve ? await withRetriesAndEnv("init", resolve, true) : succeeded({});
      return resolved.ok ? succeeded({ changes: [], pins: resolved.value }) : resolved;
    },
    outputs: () => (outputs ??= afterInit("plan", (attempt) => engine.outputs(attempt), true)),
    async hasKubeconfig() {
      const reached = await withRetriesAndEnv(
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
function withSpecFacts({ dependencies, ...planned }: PlannedStage, stage: Stage): PlannedStage {
  const phased = stage.state === "present" && traitsOf(stage).phased;
  const downgraded = new Set(planned.versions?.filter(goesBack).map(({ address }) => address));
  const changes = withNeeds(withRoles(planned.changes, stage), dependencies).map((change) =>
    isControlPlane(change) && change.action === "update" && downgraded.has(change.address)
      ? { ...change, rollsBack: true }
      : change,
  );
  return {
    ...planned,
    changes,
    ...(planned.versions ? { versions: withRoles(planned.versions, stage) } : {}),
    ...(planned.identity !== undefined && needsCluster(stage)
      ? { identity: KUBERNETES_IDENTITY + planned.identity }
      : {}),
    ...(phased ? { phased } : {}),
  };
}
