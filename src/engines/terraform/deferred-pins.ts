import { readdirSync } from "node:fs";
import { join } from "node:path";
import { succeeded, type Outcome } from "../../model/diagnostic.ts";
import type { AttemptContext } from "../../model/engine.ts";
import type { Pins } from "../../model/plan.ts";
import { chooseBinary } from "./binary.ts";
import { commandFailed, runTerraform, type TerraformStage } from "./cli.ts";
import { chooseWorkspace } from "./environment.ts";
import { readTextIfExists } from "./files.ts";
import { prepareVariables } from "./init.ts";
import { readRepositoryLockFile } from "./lock-file.ts";
import { initWithPinnedModules, readModulePins } from "./module-pins.ts";
import { readRootSettings } from "./root-settings.ts";

const CALLS_MODULE = /^\s*module\b|"module"\s*:/m;
/** A source may be computed from a variable, whose value an earlier stage has yet to give. */
const NEEDS_VARIABLE =
  /Unable to compute static value|No value for required variable|Failed to request input|Unknown module (?:source|version)/i;

/** The modules of a stage that cannot be planned yet. It runs no `init`, since an earlier stage may create the backend. */
export async function resolveDeferredPins(stage: TerraformStage, attempt: AttemptContext): Promise<Outcome<Pins>> {
  const { settings, root, dir, shell, context } = stage;
  const files = readdirSync(dir).filter((name) => /\.(?:tf|tofu)(?:\.json)?$/.test(name));
  if (!files.some((name) => CALLS_MODULE.test(readTextIfExists(join(dir, name)) ?? ""))) return succeeded({});

  const declarations = prepareVariables(stage, attempt);
  const lock = readRepositoryLockFile(dir);
  const print = (line: string) => context.print(line);
  const binary = await chooseBinary({ settings, root, dir, lock, pins: context.pins, print }, shell, attempt);
  if (!binary.ok) return binary;
  const rootSettings = readRootSettings(dir, binary.value.name);
  const cli = { stage, binary: binary.value, declarations, rootSettings, workspace: chooseWorkspace(stage, attempt) };
  const get = () => runTerraform(cli, { command: ["get"], prints: true }, attempt);
  const exit = await initWithPinnedModules(cli, get, attempt);
  if (exit.code !== 0 && !NEEDS_VARIABLE.test(exit.stderr)) return commandFailed(cli, "get", exit);
  return succeeded(await readModulePins(stage, attempt));
}
