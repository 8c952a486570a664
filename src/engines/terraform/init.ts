import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { failed, succeeded, type Outcome } from "../../model/diagnostic.ts";
import type { AttemptContext } from "../../model/engine.ts";
import type { Pins } from "../../model/plan.ts";
import type { Exit } from "../../model/shell.ts";
import { chooseBinary } from "./binary.ts";
import { failure, NOT_RUN, runCli, varFiles, varsFile, type Cli, type Site } from "./cli.ts";
import { writeJson } from "./files.ts";
import {
  completeLock,
  isIncomplete,
  lockFor,
  pinsStillAllowed,
  providerPins,
  putLock,
  repositoryLock,
  takeLock,
} from "./lock-file.ts";
import { holdModules, modulePins } from "./modules.ts";
import { learn } from "./plan-secrets.ts";
import { cacheVariables, dropPartial, noteWhole, providerCache } from "./provider-cache.ts";
import { takeTurn } from "./turns.ts";
import { declarationsIn, learnVariables } from "./variables.ts";
import { backendRecord, enterWorkspace } from "./workspace.ts";

export interface Initialised extends Cli {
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

export async function initialise(site: Site, attempt: AttemptContext): Promise<Outcome<Initialised>> {
  const { settings, root, dir, shell, context } = site;
  const declarations = declarationsIn(dir);
  writeJson(varsFile(site), settings.vars);
  learnVariables(declarations, { dir, files: varFiles(site), env: { ...shell.env, ...attempt.env } }, site.secrets);
  mkdirSync(site.dataDir, { recursive: true, mode: 0o700 });
  const workspace = settings.workspace ?? attempt.env.TF_WORKSPACE ?? "default";

  // Another stage's `init` may be writing its private lock file in this folder.
  const endTurn = await takeTurn(dir, attempt.signal);
  if (!endTurn) return failed({ summary: `Interrupted while waiting for another stage's init in ${settings.dir}.` });
  let cli: Initialised;
  try {
    const lock = repositoryLock(dir);
    // A disposable checkout's own lock file may be rewritten.
    if (lock !== undefined && !context.disposable) endTurn();
    const binary = await chooseBinary(
      { settings, root, dir, lock, pins: context.pins, print: (line) => context.print(line) },
      shell,
      attempt,
    );
    if (!binary.ok) return binary;
    const bare: Cli = { site, binary: binary.value, declarations, workspace };
    const { exit, privateLock } = await install(bare, lock, attempt);
    if (exit.code !== 0) return failure(bare, "init", exit);
    const providers = providerPins(privateLock ?? repositoryLock(dir) ?? "");
    cli = { ...bare, pins: { ...providers, ...modulePins(site.dataDir) } };
    if (Object.keys(providers).length > 0) cli.privateLock = privateLock;
  } finally {
    endTurn();
  }
  const entered = await enterWorkspace(cli, attempt);
  return entered.ok ? succeeded(cli) : entered;
}

async function install(
  cli: Cli,
  lock: string | undefined,
  attempt: AttemptContext,
): Promise<{ exit: Exit; privateLock?: string }> {
  const { dir, context } = cli.site;
  if (lock !== undefined) return { exit: await holdModules(cli, () => initLocked(cli, lock, attempt), attempt) };
  let privateLock = "";
  const init = (pins: Pins) => {
    putLock(dir, lockFor(pins));
    return runInit(cli, "private", attempt).finally(() => (privateLock = takeLock(dir)));
  };
  const exit = await holdModules(cli, () => withPins(context.pins, init), attempt);
  return { exit, privateLock };
}

/** In a checkout that is thrown away, a lock file that lacks a provider or this platform is completed. */
async function initLocked(cli: Cli, lock: string, attempt: AttemptContext): Promise<Exit> {
  const { dir, context } = cli.site;
  const exit = await runInit(cli, "read-only", attempt);
  if (!context.disposable || !isIncomplete(exit)) return exit;
  context.print(
    "The dependency lock file is not complete for this machine. Its versions hold, and it is completed for this run alone.",
  );
  return withPins(context.pins, (pins) => {
    completeLock(dir, lock, pins, exit.stderr);
    return runInit(cli, "writable", attempt);
  });
}

/** Tries again without the pins that the configuration rules out. */
async function withPins(pins: Pins, init: (pins: Pins) => Promise<Exit>): Promise<Exit> {
  const exit = await init(pins);
  const allowed = pinsStillAllowed(pins, exit.stderr);
  return Object.keys(allowed).length < Object.keys(pins).length ? withPins(allowed, init) : exit;
}

async function runInit(cli: Cli, lock: "read-only" | "writable" | "private", attempt: AttemptContext): Promise<Exit> {
  const { site } = cli;
  const cache = providerCache({ ...site.shell.env, ...attempt.env }, lock !== "private");
  const args = ["-input=false", ...(lock === "read-only" ? ["-lockfile=readonly"] : []), ...backendConfig(site)];
  const run = async (TF_WORKSPACE: string | undefined, record?: unknown) => {
    for (const file of [backendRecord(site), join(site.dataDir, "environment")]) rmSync(file, { force: true });
    if (record) writeJson(backendRecord(site), record);
    if (cache?.unchecked) dropPartial(cache);
    const env = { ...cacheVariables(cache), TF_WORKSPACE };
    const exit = await runCli(cli, { command: ["init"], args, env, prints: true }, attempt);
    if (cache?.unchecked && exit.code === 0) noteWhole(cache);
    return exit;
  };
  // Two `init` commands that write to one cache at the same time corrupt it.
  const endTurn = cache ? await takeTurn(cache.dir, attempt.signal) : () => {};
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

function backendConfig({ settings, root, scratch, secrets }: Site): string[] {
  const { values, files } = settings.backendConfig;
  for (const [key, value] of Object.entries(values)) if (CREDENTIAL.test(key)) learn(value, secrets);
  const paths = files.map((file) => join(root, file));
  if (Object.keys(values).length > 0) paths.push(writeJson(join(scratch, "backend.json"), values));
  return paths.map((path) => `-backend-config=${path}`);
}
