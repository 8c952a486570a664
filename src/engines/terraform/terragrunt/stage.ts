import { readFileSync, realpathSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { UNIT_FILE } from "../../../lib/terragrunt/paths.ts";
import { readTerragruntUnit, type TerragruntUnit } from "../../../lib/terragrunt/unit.ts";
import { decodeText } from "../../../lib/text.ts";
import { unlessThrown } from "../../../lib/unless-thrown.ts";
import type { TerragruntSettings } from "../../../model/cluster.ts";
import type { AttemptContext, StageContext } from "../../../model/engine.ts";
import { Problem } from "../../../model/problem.ts";
import type { Env, Shell } from "../../../model/shell.ts";

/** One unit in one checkout, for one attempt. Its paths are absolute, and free of symlinks. */
export interface TerragruntStage {
  context: StageContext;
  settings: TerragruntSettings;
  shell: Shell;
  root: string;
  dir: string;
  scratch: string;
  /** All that Terragrunt inherits. */
  env: Env;
  unit: TerragruntUnit;
  readUnit: (dir: string) => TerragruntUnit;
}

/** With no `attempt`, nothing of the environment gets into what the unit says, so that may be shown. */
export function resolveUnit(
  context: StageContext,
  settings: TerragruntSettings,
  shell: Shell,
  attempt?: AttemptContext,
): TerragruntStage {
  const root = realpathSync(context.root);
  const env = { ...shell.env, ...attempt?.env };
  const exists = (path: string) => unlessThrown(() => statSync(join(root, path))) !== undefined;
  const read = (path: string) => unlessThrown(() => decodeText(readFileSync(join(root, path))));
  if (!exists(join(settings.dir, UNIT_FILE))) {
    throw new Problem({
      at: { file: context.cluster.file },
      what: `The folder ${settings.dir} has no ${UNIT_FILE}.`,
      fix: "Point `dir` at one Terragrunt unit, relative to the spec.",
    });
  }
  const realDir = (dir: string) =>
    relative(root, unlessThrown(() => realpathSync(join(root, dir))) ?? join(root, dir)) || ".";
  const readUnit = (dir: string) => {
    const unit = readTerragruntUnit({ exists, read, env: attempt && env }, realDir(dir));
    return { ...unit, dependencies: unit.dependencies.map((one) => ({ ...one, dir: one.dir && realDir(one.dir) })) };
  };
  const dir = realpathSync(join(root, settings.dir));
  const scratch = realpathSync(context.scratch);
  return { context, settings, shell, root, dir, scratch, env, unit: readUnit(settings.dir), readUnit };
}
