import type { CheckReport } from "../model/check.ts";
import type { Cluster, Stage } from "../model/cluster.ts";
import type { Outcome, Step } from "../model/diagnostic.ts";
import type { AttemptContext, Engine, Output, RunPhase, StagePlanRequest } from "../model/engine.ts";
import type { Host } from "../model/host.ts";
import type { Pins, PlannedStage } from "../model/plan.ts";
import type { StageResult } from "../model/result.ts";
import type { Secrets } from "../model/secrets.ts";
import type { Env } from "../model/shell.ts";
import type { RetryContext } from "../retry/attempts.ts";
import type { RecordedIdentity } from "../state/identity.ts";
import type { ClusterLinks } from "./cluster-links.ts";

export interface ClusterRunOptions {
  host: Host;
  cluster: Cluster;
  /** The checkout. */
  root: string;
  phase: RunPhase;
  /** By stage. */
  pins: Record<string, Pins>;
  recorded: RecordedIdentity;
  /** Set when it reads another spec, or is read. */
  links?: ClusterLinks;
}

/** One cluster in one checkout, with the secrets that were found there. */
export interface ClusterRun extends ClusterRunOptions {
  secrets: Secrets;
  scratch: string;
  /** In the order in which they are applied. */
  stages: StageRun[];
  /** The environment for one attempt, with `setup` run again unless it has just run. */
  env(timeoutMs: number, signal: AbortSignal): Promise<Outcome<Env>>;
  /** What the spec's `env` and `setup` set. */
  specEnv(): Env;
  /** Fills the file that `KUBECONFIG` names, unless that has just been done. */
  loadKubeconfig(attempt: AttemptContext): Promise<Outcome<void>>;
  /** Something was tried or changed, so `setup` must run again and the kubeconfig be fetched anew. */
  expireCredentials: () => void;
  print(line: string, stage?: string): void;
}

export function scratchDir({
  host,
  cluster,
  phase,
}: Pick<ClusterRunOptions, "host" | "phase"> & { cluster: { name: string } }): string {
  return `${host.scratch}/${phase}/${cluster.name}`;
}

export type StepAction<T> = (attempt: AttemptContext) => Promise<Outcome<T>>;

/** A stage's engine, with the steps that change nothing tried until they work. */
export interface StageRun extends RetryContext {
  clusterRun: ClusterRun;
  /** With the state that it is to reach, also where only its cluster says so. */
  stage: Stage;
  engine: Engine;
  /** Set in a partial plan or apply: all of the stage that is planned. */
  targets?: string[];
  /** Filled in as the work goes, so that it is whole however the work ends. */
  result: StageResult;
  /** What the policy's checks said. Secrets that are found later are still in it. */
  checkReports: CheckReport[];
  /** The engine's last plan, until something is applied. */
  lastPlan?: { request: StagePlanRequest; planned: PlannedStage };
  /** The engine's last plan of the whole stage, or of all its `targets`, whatever was applied since. */
  wholePlan?: PlannedStage;
  step<T>(step: Step, act: StepAction<T>): Promise<Outcome<T>>;
  /** A step that the report lists only when it goes wrong. It runs `init` first if that has not run yet. */
  quietStep<T>(act: StepAction<T>): Promise<Outcome<T>>;
  /** The same request twice, with nothing applied between, is planned once. */
  plan(request: StagePlanRequest): Promise<Outcome<PlannedStage>>;
  preview(): Promise<Outcome<Pick<PlannedStage, "changes" | "pins">>>;
  outputs(): Promise<Outcome<Record<string, Output>>>;
  /** Whether the kubeconfig can be had now. */
  hasKubeconfig(): Promise<boolean>;
  /** To be called when an apply has run, or time has passed. */
  invalidate(): void;
}
