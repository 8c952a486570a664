import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { failed, succeeded, type Outcome } from "../../../model/diagnostic.ts";
import type { AttemptContext, Output } from "../../../model/engine.ts";
import { explainCommandFailure } from "../diagnostics.ts";
import { lockFolder } from "../folder-lock.ts";
import { isRecord, parseJsonExact } from "../json.ts";
import { LOCK_FILE } from "../lock-file.ts";
import { cacheVariables, chooseProviderCache } from "../provider-cache.ts";
import { registerStateSecrets } from "../register-secrets.ts";
import { findUnitOfCache } from "./cache.ts";
import type { EngineCall } from "./engine-calls.ts";
import type { TerragruntStage } from "./stage.ts";

/** As `output -json` gives them. */
export type TypedOutputs = Record<string, { value: unknown; type: unknown; sensitive: boolean }>;

/** Runs the `init` and the `output` that Terragrunt asked for, and leaves nothing behind in the other unit. */
export async function fetchDependencyOutputs(
  stage: TerragruntStage,
  engine: string,
  { init, output }: { init?: EngineCall; output: EngineCall },
  { signal }: AttemptContext,
): Promise<Outcome<TypedOutputs>> {
  const { shell, root, scratch, context } = stage;
  const { cwd } = output;
  const dataDir = init && mkdtempSync(join(scratch, "dependency-"));
  const hadLockFile = existsSync(join(cwd, LOCK_FILE));
  const run = ({ args, env }: EngineCall, more = {}) =>
    shell.run({ run: [engine, ...args], cwd, signal, env: { ...env, ...more, TF_DATA_DIR: dataDir, TF_INPUT: "0" } });
  try {
    const cache = init && chooseProviderCache(init.env, hadLockFile);
    // Only a cache that a lock file guards is used, and two `init` commands must not write to it at once.
    const shared = cache && !cache.unchecked ? cache : undefined;
    const unlock = shared && (await lockFolder(shared.dir, signal));
    let exit =
      init && (await run(init, shared ? cacheVariables(shared) : { TF_PLUGIN_CACHE_DIR: undefined }).finally(unlock));
    if (!exit || exit.code === 0) exit = await run(output);
    if (exit.code !== 0) {
      const name = findUnitOfCache(stage, cwd) ?? "a dependency";
      const errors = explainCommandFailure("The engine", exit, { root, dir: cwd, secrets: context.secrets });
      return failed(
        ...errors.map((error) => ({ ...error, summary: `The outputs of ${name} could not be read: ${error.summary}` })),
      );
    }
    // Warnings may come before the JSON.
    const outputs = parseJsonExact(exit.stdout.slice(exit.stdout.search(/^\{/m))) as TypedOutputs;
    registerStateSecrets({ outputs }, context.secrets);
    return succeeded(outputs);
  } finally {
    if (!hadLockFile) rmSync(join(cwd, LOCK_FILE), { force: true });
    if (dataDir) rmSync(dataDir, { recursive: true, force: true });
  }
}

/** Outputs that a plan is given in place of the stored ones. */
export function toTypedOutputs(outputs: Record<string, Output>): TypedOutputs {
  return Object.fromEntries(
    Object.entries(outputs).map(([name, { value, type = inferType(value), sensitive }]) => [
      name,
      { value, type, sensitive },
    ]),
  );
}

/** The narrowest type that fits, as the engine writes types. */
function inferType(value: unknown): unknown {
  if (Array.isArray(value)) return ["tuple", value.map(inferType)];
  if (isRecord(value))
    return ["object", Object.fromEntries(Object.entries(value).map(([key, member]) => [key, inferType(member)]))];
  return { string: "string", boolean: "bool", number: "number", bigint: "number" }[typeof value as string] ?? "dynamic";
}
