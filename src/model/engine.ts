import type { ChangeEnding } from "./change-ending.ts";
import type { Change } from "./change.ts";
import type { Cluster, Stage } from "./cluster.ts";
import type { GivenOutputs } from "./dependency.ts";
import type { Outcome } from "./diagnostic.ts";
import type { Output } from "./output.ts";
import type { Pins, PlannedStage } from "./plan.ts";
import type { Secrets } from "./secrets.ts";
import type { Env } from "./shell.ts";

export type RunPhase = "plan" | "apply";

export interface StageContext {
  cluster: Cluster;
  stage: Stage;
  phase: RunPhase;
  /** The checkout, as an absolute path. */
  root: string;
  /** An existing private folder for this stage alone, outside the checkout. The post step gets the same one. */
  scratch: string;
  /** An engine adds every sensitive value that it meets, before it returns or prints anything. */
  secrets: Secrets;
  /** Versions to use wherever the repository leaves the choice open. */
  pins: Pins;
  /** In the action: whatever is kept inside `root` dies with the runner. */
  disposable?: boolean;
  /** A line of the tool's output, for the log. */
  print(line: string): void;
}

/** The time limit and environment of one attempt. */
export interface AttemptContext {
  /** To pass on to the tool. The caller keeps the deadline, and aborts `signal`. */
  timeoutMs: number;
  signal: AbortSignal;
  /**
   * The spec's `env`, what `setup` exported, and Slipway's own variables. `KUBECONFIG` names the cluster's own file,
   * which is empty when the spec gives none.
   */
  env: Env;
}

/** A part of a stage. */
export interface PlanScope {
  /** Plan only these addresses and what they depend on. Nothing else is changed, deleted or pruned. */
  only: string[];
  /** Leave these as they are, even if the others depend on them. */
  without?: string[];
  /** What the rest of the stage creates. The plan may take some in, where it cannot be made without them. */
  creations?: string[];
}

export interface StagePlanRequest extends Partial<PlanScope> {
  /** The time that the apply of this plan will get. */
  applyTimeoutMs: number;
  /** The values of `varsFrom`, as JSON data. */
  vars: Record<string, unknown>;
  /**
   * Set for a stage that reads another spec's state. A block that it does not name reads what is stored. A plan for
   * which it names any is only shown, and never applied.
   */
  given?: GivenOutputs;
  replace: string[];
  /** An earlier stage of the same plan has changes that are not applied yet, and may bring what this one needs. */
  followsChanges?: boolean;
  /** Plan the removal of all that the stage manages. */
  destroy: boolean;
}

export type { Output };

/** How far an apply came. Changes are named by `changeKey`. */
export interface ApplyReport {
  outcome: Outcome<void>;
  started: string[];
  completed: string[];
  /** What more the engine saw of changes that it did not complete. */
  unfinished?: Record<string, Partial<ChangeEnding>>;
  /** The tool died with no error, so it may have made things that its state does not know. */
  killed: boolean;
  /** State that the tool could not save to its backend. */
  unsavedState?: Uint8Array;
}

export type OnChange = (address: string, state: "started" | "completed" | "failed") => void;

/** One stage in one checkout. Each call makes one attempt at one thing: it never retries, approves or orders phases. */
export interface Engine {
  init(attempt: AttemptContext): Promise<Outcome<void>>;
  plan(request: StagePlanRequest, attempt: AttemptContext): Promise<Outcome<PlannedStage>>;
  /** The folders of the roots whose outputs it reads by itself, as a Terragrunt `dependency` does. It runs nothing. */
  listRootsRead?(): { dir: string; outputs: string[] | "all" }[];
  /** For a deferred stage: what can be rendered with no cluster, as creations, and the versions that it resolved. */
  preview?(attempt: AttemptContext): Promise<Outcome<Pick<PlannedStage, "changes" | "pins">>>;
  /** For a deferred stage with nothing to preview: the versions that can be resolved before `init`. */
  resolvePins?(attempt: AttemptContext): Promise<Outcome<Pins>>;
  /** The last plan's changes, with sets told from lists. It is slow, so it is asked for only when an order differs. */
  withSets?(attempt: AttemptContext): Promise<Outcome<Change[]>>;
  /** The path of the last plan in the tool's own JSON, for the policy's `checks`. It holds secrets. */
  planFile?(): Promise<string>;
  /** Applies the last plan, and nothing else. */
  apply(attempt: AttemptContext, onChange: OnChange): Promise<ApplyReport>;
  /**
   * What an apply that another process started in the same `scratch` came to, once it has ended. With `attempt`, it may
   * also read the state. `plan` forgets the last apply, or it would pass for one that was recorded but never began.
   */
  recoverApply?(attempt?: AttemptContext): Promise<ApplyReport>;
  /**
   * Polls until the objects of the last plan, changed or not, are ready; after a plan with `only`, those alone. When
   * `signal` aborts first, it fails with diagnostics of the class "timeout" that name what it was waiting for, and why.
   */
  ready?(attempt: AttemptContext, onWaiting: (reason: string) => void): Promise<Outcome<void>>;
  /** What the last plan rendered, for the assets. Paths are relative to the stage's own folder there. */
  rendered?(): Promise<{ path: string; content: string; sensitive: boolean }[]>;
  /** The outputs as they are stored now. */
  outputs(attempt: AttemptContext): Promise<Outcome<Record<string, Output>>>;
  untaint?(address: string, attempt: AttemptContext): Promise<Outcome<void>>;
  /** Clears what a killed apply left in the tool's way. Having nothing to clear is a success. */
  unlock?(attempt: AttemptContext): Promise<Outcome<void>>;
}

export type OpenEngine = (context: StageContext) => Engine;
