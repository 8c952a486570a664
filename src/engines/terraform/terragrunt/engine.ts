import { rmSync } from "node:fs";
import { join } from "node:path";
import { unlessThrown } from "../../../lib/unless-thrown.ts";
import type { TerragruntSettings } from "../../../model/cluster.ts";
import { failed, succeeded, type Outcome } from "../../../model/diagnostic.ts";
import type { ApplyReport, AttemptContext, Engine, StageContext } from "../../../model/engine.ts";
import type { Pins, PlannedStage } from "../../../model/plan.ts";
import type { Env, Shell } from "../../../model/shell.ts";
import { failedBeforeTerraform } from "../apply.ts";
import { failedByProblem } from "../diagnostics.ts";
import { NO_PLAN } from "../engine.ts";
import { toTypedOutputs, type TypedOutputs } from "./dependency-outputs.ts";
import { reword } from "./errors.ts";
import { listApplyHooks } from "./hooks.ts";
import { findPrograms } from "./programs.ts";
import { runTerragrunt, type TerragruntCli, type TerragruntCommand } from "./run.ts";
import { checkTerragruntSettings } from "./settings.ts";
import { readSourcePin } from "./source-pin.ts";
import { resolveUnit } from "./stage.ts";
import { checkUnitRoot, keepUnsavedState, openUnitRoot, reopenUnitRoot, type UnitRoot } from "./unit-root.ts";

type RootStep<T> = (engine: Engine, attempt: AttemptContext) => Promise<Outcome<T>> | undefined;

/** One Terragrunt unit. Each call is one run of Terragrunt, in the middle of which the Terraform engine does its part. */
export function terragruntEngine(context: StageContext, settings: TerragruntSettings, shell: Shell): Engine {
  const stageFor = (attempt?: AttemptContext) => resolveUnit(context, settings, shell, attempt);
  let cli: TerragruntCli | undefined;
  let root: UnitRoot | undefined;
  let sourcePin: Pins = {};
  /** What the last plan was made with. */
  let planned: { env: Env; outputs: Map<string, TypedOutputs> } | undefined;

  async function run<T>(
    args: TerragruntCommand<T>["args"],
    attempt: AttemptContext,
    step: RootStep<T>,
    outputs = planned?.outputs ?? new Map<string, TypedOutputs>(),
  ): Promise<Outcome<T>> {
    try {
      const stage = stageFor(attempt);
      checkTerragruntSettings(stage);
      const withEnv = (env: Env) => ({ ...attempt, env: { ...attempt.env, ...env } });
      const init = async (workDir: string, env: Env) => {
        const opened = openUnitRoot(stage, workDir);
        sourcePin = await readSourcePin(stage, workDir, attempt);
        const result = await opened.engine.init(withEnv(env));
        if (result.ok) root = opened;
        return result;
      };
      const main = async (workDir: string, env: Env) => {
        if (root) checkUnitRoot(stage, root, workDir, env);
        return (await (root && step(root.engine, withEnv(env)))) ?? failed({ summary: "Terragrunt ran no init." });
      };
      // Terragrunt asks for `init` where it finds no providers.
      if (!root) rmSync(join(stage.scratch, "data", "providers"), { recursive: true, force: true });
      const found = cli ? succeeded(cli) : await findPrograms(stage, attempt);
      if (found.ok) cli = found.value;
      const command = { args, outputs, main, init: root ? undefined : init };
      const result = found.ok ? await runTerragrunt(stage, found.value, command, attempt) : found;
      return result.ok ? result : failed(...result.diagnostics.map((error) => reword(stage, error)));
    } catch (error) {
      return failedByProblem(error);
    }
  }

  return {
    /** The root is initialised in the first run of Terragrunt, which saves a run. */
    init() {
      cli = root = planned = undefined;
      return Promise.resolve(succeeded(undefined));
    },
    async plan({ given = {}, ...request }, attempt) {
      planned = undefined;
      const outputs = new Map(Object.entries(given).map(([unit, values]) => [unit, toTypedOutputs(values)]));
      let env: Env = {};
      const plan: RootStep<PlannedStage> = (engine, attempt) => engine.plan(request, ((env = attempt.env), attempt));
      const result = await run(request.destroy ? ["plan", "-destroy"] : ["plan"], attempt, plan, outputs);
      if (!result.ok) return result;
      planned = { env, outputs };
      const { hooks, pins, changes, outputs: changedOutputs } = result.value;
      const applyHooks = changes.length + changedOutputs.length > 0 ? listApplyHooks(stageFor()) : [];
      return succeeded({ ...result.value, pins: { ...pins, ...sourcePin }, hooks: [...hooks, ...applyHooks] });
    },
    listRootsRead: () =>
      (unlessThrown(stageFor)?.unit.dependencies ?? []).flatMap(({ dir, outputs, isFetched }) =>
        isFetched && dir !== undefined ? { dir, outputs } : [],
      ),
    withSets: async (attempt) =>
      (await root?.engine.withSets?.({ ...attempt, env: { ...planned?.env, ...attempt.env } })) ??
      failed({ summary: NO_PLAN }),
    planFile: () => root?.engine.planFile?.() ?? Promise.reject(new Error(NO_PLAN)),
    async apply(attempt, onChange) {
      if (context.phase !== "apply")
        return failedBeforeTerraform("A stage that was opened for planning cannot be applied.");
      if (!planned) return failedBeforeTerraform(NO_PLAN);
      // Terragrunt works out `inputs` again, and the engine refuses a value that is not the plan's.
      const inputs = Object.entries(planned.env).filter(([name]) => /^TF_VAR_|^TF_CLI_ARGS_refresh$/.test(name));
      let report: ApplyReport = { outcome: succeeded(undefined), started: [], completed: [], killed: false };
      let applied = false;
      const planFile = join(context.scratch, "plan.bin");
      const outcome = await run(["apply", planFile], attempt, async (engine, attempt) => {
        report = await engine.apply({ ...attempt, env: { ...attempt.env, ...Object.fromEntries(inputs) } }, onChange);
        applied = report.outcome.ok;
        return report.outcome;
      });
      if (root && report.unsavedState) keepUnsavedState(stageFor(), root);
      if (outcome.ok || !applied || attempt.signal.aborted) return { ...report, outcome };
      // The next attempt would find nothing to apply, and so never run the hook that failed.
      return {
        ...report,
        outcome: failed(...outcome.diagnostics.map((one) => ({ ...one, class: "permanent" as const }))),
      };
    },
    async recoverApply(attempt) {
      const recover: RootStep<ApplyReport> = async (engine, attempt) => {
        const report = await engine.recoverApply?.(attempt);
        return report ? succeeded(report) : failed();
      };
      const withState = attempt && (await run(["show"], attempt, recover));
      const report = withState?.ok ? withState.value : await reopenUnitRoot(stageFor())?.engine.recoverApply?.();
      return report ?? failedBeforeTerraform("The run ended before the engine began to apply.");
    },
    outputs: (attempt) => run(["output"], attempt, (engine, attempt) => engine.outputs(attempt)),
    untaint: (address, attempt) => run(["untaint"], attempt, (engine, attempt) => engine.untaint?.(address, attempt)),
    unlock: (attempt) => run(["force-unlock"], attempt, (engine, attempt) => engine.unlock?.(attempt)),
  };
}
