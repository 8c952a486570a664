/* The root that Terragrunt has put together is run as a Terraform stage is. */
import { existsSync, renameSync } from "node:fs";
import { join, relative } from "node:path";
import type { Engine } from "../../../model/engine.ts";
import { Problem } from "../../../model/problem.ts";
import type { Env } from "../../../model/shell.ts";
import { terraformEngine } from "../engine.ts";
import { readJsonIfValid, readTextIfExists, writePrivateJson } from "../files.ts";
import { chooseUnitBinary } from "./settings.ts";
import type { TerragruntStage } from "./stage.ts";

const UNSAVED_STATE = "errored.tfstate";

export interface UnitRoot {
  workDir: string;
  engine: Engine;
}

export function openUnitRoot(stage: TerragruntStage, workDir: string): UnitRoot {
  const { context, settings, shell, root } = stage;
  writePrivateJson(recordPath(stage), { workDir });
  const engine = terraformEngine(
    context,
    {
      ...settings,
      ...{ varFiles: [], vars: {}, varsFrom: {}, backendConfig: { values: {}, files: [] } },
      kind: "terraform",
      dir: relative(root, workDir),
      binary: chooseUnitBinary(stage),
    },
    shell,
  );
  return { workDir, engine };
}

/** For the post step: the root that another process opened. */
export function reopenUnitRoot(stage: TerragruntStage): UnitRoot | undefined {
  const record = readJsonIfValid(recordPath(stage)) as { workDir: string } | undefined;
  return record && existsSync(record.workDir) ? openUnitRoot(stage, record.workDir) : undefined;
}

/** Refuses a command that would run elsewhere than the root was initialised. */
export function checkUnitRoot(
  { unit, scratch, env }: TerragruntStage,
  root: UnitRoot,
  workDir: string,
  added: Env,
): void {
  const at = { file: unit.file };
  if (workDir !== root.workDir) {
    const what = "The unit's `source` changed in the middle of the run.";
    throw new Problem({ at, what, fix: "Give it a value that is the same for every command." });
  }
  const selected = readTextIfExists(join(scratch, "data", "environment"))?.trim();
  if (!selected || selected === "default" || (added.TF_WORKSPACE ?? env.TF_WORKSPACE)) return;
  throw new Problem({
    at,
    what: `A hook selects the workspace "${selected}", but Slipway would plan "default".`,
    fix: "Remove that hook, and set TF_WORKSPACE in the `env_vars` of `extra_arguments`, or in the spec's `env`.",
  });
}

/** Out of the cache, which people delete without a thought, and to where the CLI looks for it. */
export function keepUnsavedState({ dir }: TerragruntStage, { workDir }: UnitRoot): void {
  if (existsSync(join(workDir, UNSAVED_STATE))) renameSync(join(workDir, UNSAVED_STATE), join(dir, UNSAVED_STATE));
}

function recordPath({ scratch }: TerragruntStage): string {
  return join(scratch, "unit-root.json");
}
