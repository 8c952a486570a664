import { mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { parseHcl, readAttribute } from "../../lib/hcl/items.ts";
import type { Env } from "../../model/shell.ts";
import { readJsonIfValid, readTextIfExists, writePrivateJson } from "./files.ts";
import { cacheHome } from "./releases.ts";

/** HOST/NAMESPACE/TYPE/VERSION/PLATFORM */
const PACKAGE_DEPTH = 5;
const COMPLETE_LIST = "whole.json";

export interface ProviderCache {
  dir: string;
  /** No lock file checks what is in it, so Slipway records which packages were downloaded completely. */
  unchecked: boolean;
}

/**
 * Where `init` keeps providers, so that each is downloaded once. A root with a lock file uses the user's cache, or
 * else Slipway's. One with none gets a separate cache, which holds only what an engine has downloaded and verified.
 */
export function chooseProviderCache(env: Env, locked: boolean): ProviderCache | undefined {
  const home = env.HOME ?? homedir();
  const configs = env.TF_CLI_CONFIG_FILE
    ? [env.TF_CLI_CONFIG_FILE]
    : [join(home, ".tofurc"), join(home, ".terraformrc")];
  const config = configs.map((file) => readTextIfExists(file) ?? "").join("\n");
  // One in the CLI configuration cannot be switched off from here.
  const [setting] = readAttribute(parseHcl(config), "plugin_cache_dir");
  const configured = setting ? setting.replace(/\$\{?(\w+)\}?/g, (_all, name: string) => env[name] ?? "") : undefined;
  const isLocal = config.includes("filesystem_mirror");
  const own = isLocal ? undefined : join(cacheHome(env), locked ? "providers" : "unlocked-providers");
  const dir = locked ? env.TF_PLUGIN_CACHE_DIR || configured || own : (own ?? configured);
  if (!dir) return undefined;
  try {
    mkdirSync(dir, { recursive: true });
    return { dir, unchecked: !locked && dir === own };
  } catch {
    return undefined;
  }
}

export function cacheVariables(cache: ProviderCache | undefined): Record<string, string | undefined> {
  // Without this, the engine would download a provider again, over a copy that another stage may be running. The lock file
  // that this "breaks" is the stage's private one.
  const trusting = cache?.unchecked ? { TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE: "1" } : {};
  return { TF_PLUGIN_CACHE_DIR: cache?.dir, ...trusting };
}

/** Call it before `init`, with the cache locked. An `init` that failed or was killed may have left half a package. */
export function removePartialPackages({ dir }: ProviderCache): void {
  const noted = readJsonIfValid(join(dir, COMPLETE_LIST));
  const whole = new Set(Array.isArray(noted) ? noted : []);
  for (const path of listPackages(dir)) if (!whole.has(path)) rmSync(join(dir, path), { recursive: true, force: true });
}

/** Call it after an `init` that succeeded, with the cache locked. */
export function recordCompletePackages({ dir }: ProviderCache): void {
  renameSync(writePrivateJson(join(dir, `${COMPLETE_LIST}.part`), listPackages(dir)), join(dir, COMPLETE_LIST));
}

function listPackages(dir: string, depth = PACKAGE_DEPTH): string[] {
  const names = readdirSync(dir, { withFileTypes: true }).flatMap((entry) => (entry.isDirectory() ? entry.name : []));
  if (depth === 1) return names;
  return names.flatMap((name) => listPackages(join(dir, name), depth - 1).map((path) => `${name}/${path}`));
}
