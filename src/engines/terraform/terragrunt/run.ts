import { join } from "node:path";
import { listCredentials } from "../../../model/credential-variables.ts";
import { failed, succeeded, type Diagnostic, type Outcome } from "../../../model/diagnostic.ts";
import type { AttemptContext } from "../../../model/engine.ts";
import { Problem } from "../../../model/problem.ts";
import type { Env, Exit } from "../../../model/shell.ts";
import { stringifyJsonExact } from "../json.ts";
import { cacheElsewhere, findUnitOfCache, hideCacheFromGit, lockCaches } from "./cache.ts";
import { fetchDependencyOutputs, type TypedOutputs } from "./dependency-outputs.ts";
import { answerEngineCalls, type EngineCall } from "./engine-calls.ts";
import { explainTerragruntFailure, splitTerragruntOutput } from "./errors.ts";
import { findMockUses } from "./mocks.ts";
import { FIXED_VARIABLES, passExtraArguments } from "./settings.ts";
import type { TerragruntStage } from "./stage.ts";

/** The programs of a stage, and what its runs of Terragrunt remember. */
export interface TerragruntCli {
  terragrunt: string;
  engine: string;
  /** The engine's answer to `-version`. */
  version?: Exit;
  /** By folder: how a dependency is initialised there. Terragrunt asks only until the unit's own root is. */
  dependencyInits: Map<string, EngineCall>;
}

/** The engine's part, in the root that Terragrunt has put together. `env` is what the unit adds: inputs, flags, a role. */
export type UnitStep<T> = (workDir: string, env: Env) => Promise<Outcome<T>>;

export interface TerragruntCommand<T> {
  /** The engine's command, with the arguments that Terragrunt must see. */
  args: [string, ...string[]];
  /** By unit: the outputs to answer with. Those that are missing are read, and added. */
  outputs: Map<string, TypedOutputs>;
  /** Missing once the root is initialised. */
  init?: UnitStep<unknown>;
  main: UnitStep<T>;
}

const answered = (stdout = ""): Exit => ({ code: 0, stdout, stderr: "" });

/** Runs one command through Terragrunt, hooks and all. It succeeds when the engine's part and Terragrunt both did. */
export async function runTerragrunt<T>(
  stage: TerragruntStage,
  cli: TerragruntCli,
  { args: [command, ...args], outputs, init, main }: TerragruntCommand<T>,
  attempt: AttemptContext,
): Promise<Outcome<T>> {
  const { shell, context, unit } = stage;
  const { signal } = attempt;
  const errors: Diagnostic[] = [];
  let result: Outcome<T> | undefined;
  let passed: Record<string, string | undefined> = {};

  // Terragrunt asks for it first of all, so the engine starts while Terragrunt does.
  const version =
    cli.version?.code === 0
      ? Promise.resolve(cli.version)
      : shell.run({
          run: [cli.engine, "-version"],
          cwd: stage.dir,
          env: { ...attempt.env, TF_CLI_ARGS: undefined, CHECKPOINT_DISABLE: "1" },
          signal,
        });
  const versionEnded = Promise.allSettled([version]);

  const toExit = (outcome: Outcome<unknown>, stdout?: string): Exit => {
    if (outcome.ok) return answered(stdout);
    errors.push(...outcome.diagnostics);
    // An `error_hook` matches on this text.
    const stderr = outcome.diagnostics.map(({ summary, detail = "" }) => `${summary}\n${detail}\n`).join("");
    return { code: 1, stdout: "", stderr };
  };

  async function answerForDependency(call: EngineCall, dir: string): Promise<Exit> {
    hideCacheFromGit(stage, dir);
    if (call.args[0] === "init") return (cli.dependencyInits.set(call.cwd, call), answered());
    const known = outputs.get(dir);
    const calls = { init: cli.dependencyInits.get(call.cwd), output: call };
    const read = known ? succeeded(known) : await fetchDependencyOutputs(stage, cli.engine, calls, attempt);
    if (read.ok) outputs.set(dir, read.value);
    return toExit(read, read.ok ? stringifyJsonExact(read.value) : "");
  }

  async function answer(call: EngineCall): Promise<Exit> {
    const [name = "", ...flags] = call.args;
    if (/^-*version$/.test(name)) return (cli.version = await version);
    const dir = findUnitOfCache(stage, call.cwd);
    if (dir === undefined) throw new Problem(cacheElsewhere(stage));
    if (dir !== unit.dir) return answerForDependency(call, dir);
    // Terragrunt goes on after some failures, and its `errors` block may try again.
    if (errors.length > 0 || result) return { ...answered(), code: errors.length > 0 ? 1 : 0 };
    const mocks = command === "plan" ? findMockUses(unit, outputs) : [];
    if (mocks.length > 0) throw new Problem(mocks);
    const added = Object.fromEntries(Object.entries(call.env).filter(([key, value]) => passed[key] !== value));
    for (const secret of listCredentials(added)) context.secrets.add(secret);
    const extra = flags.filter((flag) => !args.includes(flag));
    const env = { ...added, ...passExtraArguments(stage, name, extra, added) };
    if (name === "init") return init ? toExit(await init(call.cwd, env)) : answered();
    return toExit((result = await main(call.cwd, env)));
  }

  const release = await lockCaches(stage, signal);
  hideCacheFromGit(stage, unit.dir);
  const exit = await answerEngineCalls(stage.scratch, answer, (script) => {
    const env = {
      ...attempt.env,
      ...FIXED_VARIABLES,
      TG_TF_PATH: script,
      TG_NO_AUTO_INIT: String(!init),
      SLIPWAY_ENGINE: cli.engine,
      TF_DATA_DIR: join(stage.scratch, "data"),
      PWD: stage.dir,
    };
    passed = { ...shell.env, ...env };
    const run = [cli.terragrunt, "run", "--", command, ...args];
    return shell.run({ run, cwd: stage.dir, env, signal, mutates: command === "apply" });
  }).finally(release);
  await versionEnded;

  // Only now are the secrets of the plan known, which a hook may have printed.
  const { printed } = splitTerragruntOutput(exit);
  for (const line of context.secrets.redact(printed.join("\n")).split("\n")) if (line) context.print(line);
  if (errors.length > 0) return failed(...errors);
  if (exit.code !== 0) return failed(explainTerragruntFailure(stage, exit));
  return (
    result ??
    failed({
      summary: `Terragrunt skipped the ${command} of this unit, so Slipway cannot tell what it would change.`,
      fix: "Remove the unit's `exclude` block, or its stage from the spec.",
      class: "permanent",
      at: { file: unit.file },
    })
  );
}
