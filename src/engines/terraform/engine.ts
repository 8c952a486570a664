import { realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import type { TerraformSettings } from "../../model/cluster.ts";
import { failed, succeeded, type Outcome } from "../../model/diagnostic.ts";
import type { Engine, StageContext, AttemptContext } from "../../model/engine.ts";
import { Problem } from "../../model/problem.ts";
import type { Shell } from "../../model/shell.ts";
import { applyPlan, notApplied, readAftermath } from "./apply.ts";
import { failure, runCli, type Site } from "./cli.ts";
import { initialise, type Initialised } from "./init.ts";
import { makePlan, planPaths, type SavedPlan } from "./plan.ts";
import { markSets, type SchemasJson } from "./sets.ts";
import { readOutputs, unlock, untaint } from "./state.ts";
import { tidyWorkspace } from "./workspace.ts";

const NO_PLAN = "There is no plan to work from: the last one failed, or none was made.";

/** OpenTofu or Terraform. Any call initialises the stage first, if `init` has not. */
export function terraformEngine(context: StageContext, settings: TerraformSettings, shell: Shell): Engine {
  const site = () => siteOf(context, settings, shell);
  let cli: Initialised | undefined;
  let last: SavedPlan | undefined;
  let schemas: SchemasJson | undefined;

  async function using<T>(
    attempt: AttemptContext,
    act: (cli: Initialised) => Outcome<T> | Promise<Outcome<T>>,
  ): Promise<Outcome<T>> {
    try {
      if (!cli) {
        const made = await initialise(site(), attempt);
        if (!made.ok) return made;
        cli = made.value;
      }
      return await act(cli);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      return failed(
        ...error.findings.map(({ what, ...rest }) => ({ summary: what, class: "permanent" as const, ...rest })),
      );
    } finally {
      if (cli) tidyWorkspace(cli);
    }
  }

  return {
    init(attempt) {
      cli = undefined;
      return using(attempt, () => succeeded(undefined));
    },
    plan(request, attempt) {
      last = undefined;
      return using(attempt, async (cli) => {
        const made = await makePlan(cli, request, attempt);
        if (!made.ok) return made;
        last = made.value;
        return succeeded(last.planned);
      });
    },
    withSets: (attempt) =>
      using(attempt, async (cli) => {
        if (!last) return failed({ summary: NO_PLAN });
        if (!schemas) {
          const exit = await runCli(cli, { command: ["providers", "schema"], args: ["-json"] }, attempt);
          if (exit.code !== 0) return failure(cli, "providers schema", exit);
          schemas = JSON.parse(exit.stdout) as SchemasJson;
        }
        return succeeded(markSets(last.planned.changes, schemas));
      }),
    planFile: () => (last ? Promise.resolve(planPaths(site()).json) : Promise.reject(new Error(NO_PLAN))),
    async apply(attempt, onChange) {
      if (context.phase !== "apply") return notApplied("A stage that was opened for planning cannot be applied.");
      return cli && last ? applyPlan(cli, last, attempt, onChange) : notApplied(NO_PLAN);
    },
    recoverApply: () => Promise.resolve().then(() => readAftermath(site())),
    outputs: (attempt) => using(attempt, (cli) => readOutputs(cli, attempt)),
    untaint: (address, attempt) => using(attempt, (cli) => untaint(cli, address, attempt)),
    unlock: (attempt) => using(attempt, (cli) => unlock(cli, attempt)),
  };
}

function siteOf(context: StageContext, settings: TerraformSettings, shell: Shell): Site {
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
