import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { failed, succeeded, type Outcome } from "../../model/diagnostic.ts";
import type { AttemptContext } from "../../model/engine.ts";
import type { Pins } from "../../model/plan.ts";
import type { Exit } from "../../model/shell.ts";
import { chooseBinary } from "./binary.ts";
import { listVarFiles, NOT_RUN, runTerraform, specVarsPath, type TerraformCli, type TerraformStage } from "./cli.ts";
import { registerEncryptionSecrets } from "./encryption.ts";
import { chooseWorkspace } from "./environment.ts";
import { writePrivateJson } from "./files.ts";
import { lockFolder } from "./folder-lock.ts";
import { resolveHcpWorkspace } from "./hcp.ts";
import { initFailed, initInFittingWorkspace, type RunInit } from "./init-workspace.ts";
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
import { readRootSettings } from "./root-settings.ts";
import { readVariableDeclarations, registerVariableSecrets, type VariableDeclarations } from "./variables.ts";
import { backendRecordPath, prepareWorkspace, readBackend } from "./workspace.ts";

export interface InitialisedCli extends TerraformCli {
  /** The versions of providers and modules. */
  pins: Pins;
}

const CREDENTIAL = /secret|password|token|access_key|credentials$|encryption_key|customer_key|conn_str/;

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
    const rootSettings = readRootSettings(dir, binary.value.name);
    const bare: TerraformCli = { stage, binary: binary.value, declarations, rootSettings, workspace };
    const { exit, privateLockFile } = await installDependencies(bare, lock, attempt);
    if (exit.code !== 0) return initFailed(bare, exit);
    const providers = parseProviderPins(privateLockFile ?? readRepositoryLockFile(dir) ?? "");
    cli = { ...bare, pins: { ...providers, ...(await readModulePins(stage, attempt)) } };
    if (Object.keys(providers).length > 0) cli.privateLockFile = privateLockFile;
  } finally {
    unlock();
  }
  const resolved = resolveHcpWorkspace(cli, readBackend(cli, attempt));
  if (!resolved.ok) return resolved;
  cli.workspace = resolved.value;
  const entered = await prepareWorkspace(cli, attempt);
  return entered.ok ? succeeded(cli) : entered;
}

/** What any command needs first: the spec's variables in their file, their secrets known, and the data folder. */
export function prepareVariables(stage: TerraformStage, attempt: AttemptContext): VariableDeclarations {
  const { settings, dir, shell } = stage;
  const declarations = readVariableDeclarations(dir);
  writePrivateJson(specVarsPath(stage), settings.vars);
  const env = { ...shell.env, ...attempt.env };
  registerVariableSecrets(declarations, { dir, files: listVarFiles(stage), env }, stage.secrets);
  registerEncryptionSecrets(env.TF_ENCRYPTION ?? "", stage.secrets);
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
  const flags = [...(lock === "read-only" ? ["-lockfile=readonly"] : []), ...prepareBackendConfigFlags(stage)];
  const run: RunInit = async (TF_WORKSPACE, { record, answer } = {}) => {
    for (const file of [backendRecordPath(stage), join(stage.dataDir, "environment")]) rmSync(file, { force: true });
    if (record) writePrivateJson(backendRecordPath(stage), record);
    if (cache?.unchecked) removePartialPackages(cache);
    const env = { ...cacheVariables(cache), TF_WORKSPACE };
    const args = [`-input=${answer !== undefined}`, ...flags];
    // The prompt lists the other workspaces, which is nothing for the log.
    const exit = await runTerraform(cli, { command: ["init"], args, env, input: answer, prints: !answer }, attempt);
    if (cache?.unchecked && exit.code === 0) recordCompletePackages(cache);
    return exit;
  };
  // Two `init` commands that write to one cache at the same time corrupt it.
  const unlock = cache ? await lockFolder(cache.dir, attempt.signal) : () => {};
  if (!unlock) return NOT_RUN;
  try {
    return await initInFittingWorkspace(cli, run);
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
