import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { failed, succeeded, type Outcome } from "../../model/diagnostic.ts";
import type { AttemptContext } from "../../model/engine.ts";
import type { Pins } from "../../model/plan.ts";
import type { Exit } from "../../model/shell.ts";
import { chooseBinary } from "./binary.ts";
import {
  commandFailed,
  listVarFiles,
  NOT_RUN,
  runTerraform,
  specVarsPath,
  type TerraformCli,
  type TerraformStage,
} from "./cli.ts";
import { chooseWorkspace } from "./environment.ts";
import { writePrivateJson } from "./files.ts";
import { lockFolder } from "./folder-lock.ts";
import {
  dropRejectedPins,
  parseProviderPins,
  prepareLockFileForCompletion,
  readRepositoryLockFile,
  removePrivateLockFile,
  renderLockFile,
  reportsIncompleteLockFile,
  writePrivateLockFile,
} from "./lock-file.ts";
import { initWithPinnedModules, readModulePins } from "./module-pins.ts";
import {
  cacheVariables,
  chooseProviderCache,
  recordCompletePackages,
  removePartialPackages,
} from "./provider-cache.ts";
import { registerSecretLeaves } from "./register-secrets.ts";
import { readVariableDeclarations, registerVariableSecrets, type VariableDeclarations } from "./variables.ts";
import { backendRecordPath, prepareWorkspace } from "./workspace.ts";

export interface InitialisedCli extends TerraformCli {
  /** The versions of providers and modules. */
  pins: Pins;
}

const CREDENTIAL = /secret|password|token|access_key|credentials$|encryption_key|customer_key|conn_str/;
/** The errors of backends that have no default workspace. */
const NEEDS_WORKSPACE = /default workspace not supported|selected workspace|No existing workspaces|TF_WORKSPACE/i;
const PLAIN_LOCAL_BACKEND = {
  version: 3,
  backend: { type: "local", config: { path: null, workspace_dir: null }, hash: 0 },
};

export async function initialiseTerraform(
  stage: TerraformStage,
  attempt: AttemptContext,
): Promise<Outcome<InitialisedCli>> {
  const { settings, root, dir, shell, context } = stage;
  const declarations = prepareVariables(stage, attempt);
  const workspace = chooseWorkspace(stage, attempt);

  // Another stage's `init` may be writing its private lock file in this folder.
  const unlock = await lockFolder(dir, attempt.signal);
  if (!unlock) return failed({ summary: `Interrupted while waiting for another stage's init in ${settings.dir}.` });
  let cli: InitialisedCli;
  try {
    const lock = readRepositoryLockFile(dir);
    // A disposable checkout's own lock file may be rewritten.
    if (lock !== undefined && !context.disposable) unlock();
    const binary = await chooseBinary(
      { settings, root, dir, lock, pins: context.pins, print: (line) => context.print(line) },
      shell,
      attempt,
    );
    if (!binary.ok) return binary;
    const bare: TerraformCli = { stage, binary: binary.value, declarations, workspace };
    const { exit, privateLockFile } = await installDependencies(bare, lock, attempt);
    if (exit.code !== 0) return commandFailed(bare, "init", exit);
    const providers = parseProviderPins(privateLockFile ?? readRepositoryLockFile(dir) ?? "");
    cli = { ...bare, pins: { ...providers, ...(await readModulePins(stage, attempt)) } };
    if (Object.keys(providers).length > 0) cli.privateLockFile = privateLockFile;
  } finally {
    unlock();
  }
  const entered = await prepareWorkspace(cli, attempt);
  return entered.ok ? succeeded(cli) : entered;
}

/** What any command needs first: the spec's variables in their file, their secrets known, and the data folder. */
export function prepareVariables(stage: TerraformStage, attempt: AttemptContext): VariableDeclarations {
  const { settings, dir, shell } = stage;
  const declarations = readVariableDeclarations(dir);
  writePrivateJson(specVarsPath(stage), settings.vars);
  registerVariableSecrets(
    declarations,
    { dir, files: listVarFiles(stage), env: { ...shell.env, ...attempt.env } },
    stage.secrets,
  );
  mkdirSync(stage.dataDir, { recursive: true, mode: 0o700 });
  return declarations;
}

async function installDependencies(
  cli: TerraformCli,
  lock: string | undefined,
  attempt: AttemptContext,
): Promise<{ exit: Exit; privateLockFile?: string }> {
  const { dir, context } = cli.stage;
  if (lock !== undefined)
    return { exit: await initWithPinnedModules(cli, () => initWithRepositoryLockFile(cli, lock, attempt), attempt) };
  let privateLockFile = "";
  const init = (pins: Pins) => {
    writePrivateLockFile(dir, renderLockFile(pins));
    return runInit(cli, "private", attempt).finally(() => (privateLockFile = removePrivateLockFile(dir)));
  };
  const exit = await initWithPinnedModules(cli, () => initWithAllowedPins(context.pins, init), attempt);
  return { exit, privateLockFile };
}

/** In a checkout that is thrown away, a lock file that lacks a provider or this platform is completed. */
async function initWithRepositoryLockFile(cli: TerraformCli, lock: string, attempt: AttemptContext): Promise<Exit> {
  const { dir, context } = cli.stage;
  const exit = await runInit(cli, "read-only", attempt);
  if (!context.disposable || !reportsIncompleteLockFile(exit)) return exit;
  context.print(
    "The dependency lock file is not complete for this machine. Its versions hold, and it is completed for this run alone.",
  );
  return initWithAllowedPins(context.pins, (pins) => {
    prepareLockFileForCompletion(dir, lock, pins, exit.stderr);
    return runInit(cli, "writable", attempt);
  });
}

/** Tries again without the pins that the configuration rules out. */
async function initWithAllowedPins(pins: Pins, init: (pins: Pins) => Promise<Exit>): Promise<Exit> {
  const exit = await init(pins);
  const allowed = dropRejectedPins(pins, exit.stderr);
  return Object.keys(allowed).length < Object.keys(pins).length ? initWithAllowedPins(allowed, init) : exit;
}

async function runInit(
  cli: TerraformCli,
  lock: "read-only" | "writable" | "private",
  attempt: AttemptContext,
): Promise<Exit> {
  const { stage } = cli;
  const cache = chooseProviderCache({ ...stage.shell.env, ...attempt.env }, lock !== "private");
  const args = [
    "-input=false",
    ...(lock === "read-only" ? ["-lockfile=readonly"] : []),
    ...prepareBackendConfigFlags(stage),
  ];
  const run = async (TF_WORKSPACE: string | undefined, record?: unknown) => {
    for (const file of [backendRecordPath(stage), join(stage.dataDir, "environment")]) rmSync(file, { force: true });
    if (record) writePrivateJson(backendRecordPath(stage), record);
    if (cache?.unchecked) removePartialPackages(cache);
    const env = { ...cacheVariables(cache), TF_WORKSPACE };
    const exit = await runTerraform(cli, { command: ["init"], args, env, prints: true }, attempt);
    if (cache?.unchecked && exit.code === 0) recordCompletePackages(cache);
    return exit;
  };
  // Two `init` commands that write to one cache at the same time corrupt it.
  const unlock = cache ? await lockFolder(cache.dir, attempt.signal) : () => {};
  if (!unlock) return NOT_RUN;
  try {
    // In the default workspace, because `init` in one that does not exist would create it.
    const exit = await run(undefined);
    if (exit.code === 0) return exit;
    if (cli.workspace !== "default" && NEEDS_WORKSPACE.test(exit.stderr)) return await run(cli.workspace);
    if (!exit.stderr.includes("state migration")) return exit;
    // A first `init` offers to move local workspaces into a local backend, even when they are in it already.
    const again = await run(undefined, PLAIN_LOCAL_BACKEND);
    return again.code === 0 ? again : exit;
  } finally {
    unlock();
  }
}

function prepareBackendConfigFlags({ settings, root, scratch, secrets }: TerraformStage): string[] {
  const { values, files } = settings.backendConfig;
  for (const [key, value] of Object.entries(values)) if (CREDENTIAL.test(key)) registerSecretLeaves(value, secrets);
  const paths = files.map((file) => join(root, file));
  if (Object.keys(values).length > 0) paths.push(writePrivateJson(join(scratch, "backend.json"), values));
  return paths.map((path) => `-backend-config=${path}`);
}
