import { failed, succeeded, type Outcome } from "../../../model/diagnostic.ts";
import type { AttemptContext } from "../../../model/engine.ts";
import { chooseBinary } from "../binary.ts";
import { readRepositoryLockFile } from "../lock-file.ts";
import type { TerragruntCli } from "./run.ts";
import { chooseUnitBinary } from "./settings.ts";
import type { TerragruntStage } from "./stage.ts";

/** Terragrunt, and the engine for its version check, its hooks and its dependencies. The root may ask for another. */
export async function findPrograms(stage: TerragruntStage, attempt: AttemptContext): Promise<Outcome<TerragruntCli>> {
  const { context, shell, root, dir } = stage;
  const terragrunt = await shell.which("terragrunt", stage.env);
  if (!terragrunt) {
    return failed({
      summary: "This stage needs terragrunt, but it is not on PATH.",
      fix: "Install Terragrunt 1.0 or later before Slipway runs.",
      class: "permanent",
    });
  }
  const settings = { binary: chooseUnitBinary(stage), version: stage.settings.version };
  const print = (line: string) => context.print(line);
  const lock = readRepositoryLockFile(dir);
  const binary = await chooseBinary({ settings, root, dir, lock, pins: context.pins, print }, shell, attempt);
  return binary.ok ? succeeded({ terragrunt, engine: binary.value.path, dependencyInits: new Map() }) : binary;
}
