import { realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import type { TerraformSettings } from "../../model/cluster.ts";
import { failed, succeeded, type Outcome } from "../../model/diagnostic.ts";
import type { AttemptContext, Engine, StageContext } from "../../model/engine.ts";
import { Problem } from "../../model/problem.ts";
import type { Shell } from "../../model/shell.ts";
import {
  applyTerraformPlan,
  failedBeforeTerraform,
  forgetTerraformApply,
  readStateBack,
  recoverTerraformApply,
} from "./apply.ts";
import { commandFailed, runTerraform, type TerraformStage } from "./cli.ts";
import { resolveDeferredPins } from "./deferred-pins.ts";
import { failedByProblem } from "./diagnostics.ts";
import { checkEngineEnvironment } from "./environment.ts";
import { initialiseTerraform, type InitialisedCli } from "./init.ts";
import { markSets, type SchemasJson } from "./plan-sets.ts";
import { planPaths, planTerraform, type TerraformPlan } from "./plan.ts";
import { forceUnlockState, readOutputs, untaint } from "./state-commands.ts";
import { removeEmptyWorkspaceDirs } from "./workspace.ts";

export const NO_PLAN = "There is no plan to work from: the last one failed, or none was made.";

/** OpenTofu or Terraform. Any call initialises the stage first, if `init` has not. */
export function terraformEngine(context: StageContext, settings: TerraformSettings, shell: Shell): Engine {
  const stage = () => resolveStage(context, settings, shell);
  let cli: InitialisedCli | undefined;
  let lastPlan: TerraformPlan | undefined;
  let schemas: SchemasJson | undefined;

  /** Runs nothing in an environment that would change what a plan means. */
  async function checked<T>(attempt: AttemptContext, run: () => Promise<Outcome<T>>): Promise<Outcome<T>> {
    try {
      const refusals = checkEngineEnvironment(stage(), attempt, cli?.workspace);
      return refusals.length > 0 ? failed(...refusals) : await run();
    } catch (error) {
      return failedByProblem(error);
    } finally {
      if (cli) removeEmptyWorkspaceDirs(cli);
    }
  }

  function withCli<T>(
    attempt: AttemptContext,
    run: (cli: InitialisedCli) => Outcome<T> | Promise<Outcome<T>>,
  ): Promise<Outcome<T>> {
    return checked(attempt, async () => {
      if (!cli) {
        const result = await initialiseTerraform(stage(), attempt);
        if (!result.ok) return result;
        cli = result.value;
      }
      return run(cli);
    });
  }

  return {
    init(attempt) {
      cli = undefined;
      return withCli(attempt, () => succeeded(undefined));
    },
    plan(request, attempt) {
      lastPlan = undefined;
      return withCli(attempt, async (cli) => {
        forgetTerraformApply(cli.stage);
        const result = await planTerraform(cli, request, attempt);
        if (!result.ok) return result;
        lastPlan = result.value;
        return succeeded(lastPlan.planned);
      });
    },
    resolvePins: (attempt) => checked(attempt, () => resolveDeferredPins(stage(), attempt)),
    withSets: (attempt) =>
      withCli(attempt, async (cli) => {
        if (!lastPlan) return failed({ summary: NO_PLAN });
        if (!schemas) {
          const exit = await runTerraform(cli, { command: ["providers", "schema"], args: ["-json"] }, attempt);
          if (exit.code !== 0) return commandFailed(cli, "providers schema", exit);
          schemas = JSON.parse(exit.stdout) as SchemasJson;
        }
        return succeeded(markSets(lastPlan.planned.changes, schemas));
      }),
    planFile: () => (lastPlan ? Promise.resolve(planPaths(stage()).json) : Promise.reject(new Error(NO_PLAN))),
    async apply(attempt, onChange) {
      if (context.phase !== "apply")
        return failedBeforeTerraform("A stage that was opened for planning cannot be applied.");
      if (!cli || !lastPlan) return failedBeforeTerraform(NO_PLAN);
      const refusals = checkEngineEnvironment(cli.stage, attempt, cli.workspace);
      if (refusals.length > 0) return { outcome: failed(...refusals), started: [], completed: [], killed: false };
      return applyTerraformPlan(cli, lastPlan, attempt, onChange);
    },
    async recoverApply(attempt) {
      const state = attempt && (await withCli(attempt, async (cli) => succeeded(await readStateBack(cli, attempt))));
      return recoverTerraformApply(stage(), state?.ok ? state.value : undefined);
    },
    outputs: (attempt) => withCli(attempt, (cli) => readOutputs(cli, attempt)),
    untaint: (address, attempt) => withCli(attempt, (cli) => untaint(cli, address, attempt)),
    unlock: (attempt) => withCli(attempt, (cli) => forceUnlockState(cli, attempt)),
  };
}

function resolveStage(context: StageContext, settings: TerraformSettings, shell: Shell): TerraformStage {
  const root = realpathSync(context.root);
  if (!statSync(join(root, settings.dir), { throwIfNoEntry: false })?.isDirectory()) {
    throw new Problem({
      at: { file: context.cluster.file },
      what: `The folder ${settings.dir} does not exist.`,
      fix: "Point `dir` at the Terraform root, relative to the spec.",
    });
  }
  const dir = realpathSync(join(root, settings.dir));
  const scratch = realpathSync(context.scratch);
  return { context, settings, shell, secrets: context.secrets, root, dir, scratch, dataDir: join(scratch, "data") };
}
