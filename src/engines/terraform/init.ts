import { mkdirSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { failed, succeeded, type Outcome } from "../../model/diagnostic.ts";
import type { Try } from "../../model/engine.ts";
import type { Pins } from "../../model/plan.ts";
import type { Env, Exit } from "../../model/shell.ts";
import { chooseBinary } from "./binary.ts";
import { failure, NOT_RUN, runCli, varFiles, varsFile, type Cli, type Site } from "./cli.ts";
import { readText, writeJson } from "./files.ts";
import { lockFor, pinsStillAllowed, providerPins, putLock, repositoryLock, takeLock } from "./lock-file.ts";
import { holdModules, modulePins } from "./modules.ts";
import { learn } from "./plan-secrets.ts";
import { takeTurn } from "./turns.ts";
import { declarationsIn, learnVariables } from "./variables.ts";
import { backendRecord, enterWorkspace } from "./workspace.ts";

export interface Initialised extends Cli {
  /** Of providers and modules. */
  pins: Pins;
}

const CREDENTIAL = /secret|password|token|access_key|credentials$|encryption_key|customer_key|conn_str/;
/** What backends say that have no default workspace. */
const NEEDS_WORKSPACE = /default workspace not supported|selected workspace|No existing workspaces|TF_WORKSPACE/i;
const PLAIN_LOCAL_BACKEND = {
  version: 3,
  backend: { type: "local", config: { path: null, workspace_dir: null }, hash: 0 },
};

export async function initialise(site: Site, bounds: Try): Promise<Outcome<Initialised>> {
  const { settings, root, dir, shell, context } = site;
  const declarations = declarationsIn(dir);
  writeJson(varsFile(site), settings.vars);
  learnVariables(declarations, { dir, files: varFiles(site), env: { ...shell.env, ...bounds.env } }, site.secrets);
  mkdirSync(site.dataDir, { recursive: true, mode: 0o700 });
  const workspace = settings.workspace ?? bounds.env.TF_WORKSPACE ?? "default";

  // Another stage's `init` may be writing its private lock file in this folder.
  const endTurn = await takeTurn(dir, bounds.signal);
  if (!endTurn) return failed({ summary: `Interrupted while waiting for another stage's init in ${settings.dir}.` });
  let cli: Initialised;
  try {
    const lock = repositoryLock(dir);
    if (lock !== undefined) endTurn();
    const binary = await chooseBinary({ settings, root, dir, lock, pins: context.pins }, shell, bounds);
    if (!binary.ok) return binary;
    const bare: Cli = { site, binary: binary.value, declarations, workspace };
    const { exit, privateLock } = await install(bare, lock !== undefined, bounds);
    if (exit.code !== 0) return failure(bare, "init", exit);
    const providers = providerPins(lock ?? privateLock ?? "");
    cli = { ...bare, pins: { ...providers, ...modulePins(site.dataDir) } };
    if (Object.keys(providers).length > 0) cli.privateLock = privateLock;
  } finally {
    endTurn();
  }
  const entered = await enterWorkspace(cli, bounds);
  return entered.ok ? succeeded(cli) : entered;
}

async function install(cli: Cli, locked: boolean, bounds: Try): Promise<{ exit: Exit; privateLock?: string }> {
  const { dir, context } = cli.site;
  if (locked) return { exit: await holdModules(cli, () => runInit(cli, true, bounds), bounds) };
  let privateLock = "";
  const init = async (pins: Pins): Promise<Exit> => {
    putLock(dir, lockFor(pins));
    const exit = await runInit(cli, false, bounds).finally(() => (privateLock = takeLock(dir)));
    const allowed = pinsStillAllowed(pins, exit.stderr);
    return Object.keys(allowed).length < Object.keys(pins).length ? init(allowed) : exit;
  };
  const exit = await holdModules(cli, () => init(context.pins), bounds);
  return { exit, privateLock };
}

async function runInit(cli: Cli, locked: boolean, bounds: Try): Promise<Exit> {
  const { site } = cli;
  const cache = providerCache({ ...site.shell.env, ...bounds.env }, locked);
  const args = ["-input=false", ...(locked ? ["-lockfile=readonly"] : []), ...backendConfig(site)];
  const run = (TF_WORKSPACE: string | undefined, record?: unknown) => {
    for (const file of [backendRecord(site), join(site.dataDir, "environment")]) rmSync(file, { force: true });
    if (record) writeJson(backendRecord(site), record);
    const env = { TF_PLUGIN_CACHE_DIR: cache, TF_WORKSPACE };
    return runCli(cli, { command: ["init"], args, env, prints: true }, bounds);
  };
  // Two engines that fill one cache at once break it.
  const endTurn = cache ? await takeTurn(cache, bounds.signal) : () => {};
  if (!endTurn) return NOT_RUN;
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
    endTurn();
  }
}

/**
 * The user's own cache, or else Slipway's. It serves only roots with a lock file: the engine checks a cached provider
 * against that, and with none would download it anyway, over a copy that another stage may be running.
 */
function providerCache(env: Env, locked: boolean): string | undefined {
  const home = env.HOME ?? homedir();
  const configs = env.TF_CLI_CONFIG_FILE
    ? [env.TF_CLI_CONFIG_FILE]
    : [join(home, ".tofurc"), join(home, ".terraformrc")];
  const config = configs.map((file) => readText(file) ?? "").join("\n");
  // One in the CLI configuration cannot be switched off from here.
  const configured = /^\s*plugin_cache_dir\s*=\s*"(.+)"/m
    .exec(config)?.[1]
    ?.replace(/\$\{?(\w+)\}?/g, (_all, name: string) => env[name] ?? "");
  if (!locked) return configured;
  const own = config.includes("filesystem_mirror")
    ? undefined
    : join(env.XDG_CACHE_HOME || join(home, ".cache"), "slipway", "providers");
  const dir = env.TF_PLUGIN_CACHE_DIR || configured || own;
  try {
    if (dir) mkdirSync(dir, { recursive: true });
    return dir;
  } catch {
    return undefined;
  }
}

function backendConfig({ settings, root, scratch, secrets }: Site): string[] {
  const { values, files } = settings.backendConfig;
  for (const [key, value] of Object.entries(values)) if (CREDENTIAL.test(key)) learn(value, secrets);
  const paths = files.map((file) => join(root, file));
  if (Object.keys(values).length > 0) paths.push(writeJson(join(scratch, "backend.json"), values));
  return paths.map((path) => `-backend-config=${path}`);
}
