/* The settings of Terragrunt that Slipway fixes, and those that it refuses. */
import { basename } from "node:path";
import type { TerraformSettings } from "../../../model/cluster.ts";
import { Problem, type Finding } from "../../../model/problem.ts";
import type { Command, Env } from "../../../model/shell.ts";
import { checkCliArgs } from "../cli-args.ts";
import type { TerragruntStage } from "./stage.ts";

/** Slipway retries, caches providers and reads dependencies' outputs itself, and finds a unit by its cache's folder. */
export const FIXED_VARIABLES: Command["env"] = {
  TG_NON_INTERACTIVE: "true",
  TG_NO_COLOR: "true",
  TG_NO_TIPS: "true",
  TG_LOG_FORMAT: "json",
  TG_LOG_LEVEL: "error",
  TG_TF_FORWARD_STDOUT: "true",
  TG_NO_AUTO_RETRY: "true",
  TG_NO_ENGINE: "true",
  TG_NO_AUTO_PROVIDER_CACHE_DIR: "true",
  TG_NO_DEPENDENCY_FETCH_OUTPUT_FROM_STATE: "true",
  GIT_TERMINAL_PROMPT: "0",
  ...Object.fromEntries(
    [
      ...["TG_DOWNLOAD_DIR", "TG_PROVIDER_CACHE", "TG_INPUTS_DEBUG", "TG_LOG_DISABLE", "TG_LOG_CUSTOM_FORMAT"],
      ...["TERRAGRUNT_DOWNLOAD", "TERRAGRUNT_PROVIDER_CACHE", "TERRAGRUNT_DEBUG", "TERRAGRUNT_TFPATH"],
      ...["TERRAGRUNT_NO_AUTO_INIT", "TERRAGRUNT_AUTO_INIT", "TG_CTX_HOOK_NAME"],
    ].map((name) => [name, undefined]),
  ),
};

const REFUSED_VARIABLES = [
  { names: /^TG_(?:ALL|GRAPH|FILTER|FILTER_AFFECTED|FILTERS_FILE)$/, effect: "would run other units too" },
  { names: /^(?:TG|TERRAGRUNT)_(?:CONFIG|WORKING_DIR)$/, effect: "would run another unit than `dir` names" },
  { names: /^(?:TG|TERRAGRUNT)_SOURCE$/, effect: "would run other code than the unit's `source`" },
  { names: /^TG_BACKEND_BOOTSTRAP$/, effect: "would create the state's storage during a plan, with no approval" },
];

export function checkTerragruntSettings({ context, env, unit }: TerragruntStage): void {
  const variables = Object.entries(env).flatMap(([name, value]): Finding[] => {
    const refused = !/^(?:|0|false)$/i.test(value) && REFUSED_VARIABLES.find(({ names }) => names.test(name));
    const at = { file: context.cluster.file };
    return refused ? [{ at, what: `${name} is set, which ${refused.effect}.`, fix: "Unset that variable." }] : [];
  });
  const includes = unit.unreadIncludes.map((at) => ({
    at,
    what: "This include names no HCL file of the repository that Slipway can find, so it cannot tell what the unit reads.",
    fix: 'Check that the file exists, and name it with a plain path or as in find_in_parent_folders("root.hcl").',
  }));
  if (variables.length + includes.length > 0) throw new Problem([...variables, ...includes]);
}

/** The spec's `binary` wins over TG_TF_PATH, and that over the unit's `terraform_binary`. */
export function chooseUnitBinary({ context, settings, env, unit }: TerragruntStage): TerraformSettings["binary"] {
  const named = settings.binary ?? (env.TG_TF_PATH || env.TERRAGRUNT_TFPATH || unit.binary);
  if (!named) return undefined;
  const name = basename(named);
  if (name === "tofu" || name === "terraform") return name;
  throw new Problem({
    at: { file: context.cluster.file },
    what: `Terragrunt is set to run ${name}, but Slipway runs tofu or terraform itself.`,
    fix: "Give the stage `binary: tofu` or `binary: terraform`.",
  });
}

/**
 * The variables that give the engine the flags that Terragrunt added to a command. They are checked as those of
 * `TF_CLI_ARGS` are. Moves alone are applied by `refresh`, which needs the plan's values.
 */
export function passExtraArguments({ unit, env }: TerragruntStage, command: string, flags: string[], added: Env): Env {
  const text = (words: string[]) => words.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(" ");
  const findings = checkCliArgs(text(flags), command).map(({ what, fix }) => ({
    at: { file: unit.file },
    what: `The \`extra_arguments\` of this unit or its includes, for ${command}, ${what.replace(/^sets/, "set").replace(/^has/, "have")}`,
    fix,
  }));
  if (findings.length > 0) throw new Problem(findings);
  const pass = (name: string, words: string[]) =>
    words.length > 0 ? { [name]: `${added[name] ?? env[name] ?? ""} ${text(words)}` } : {};
  const isValue = (flag: string, at: number) => /^-var/.test(flag) || /^-var(?:-file)?$/.test(flags[at - 1] ?? "");
  return {
    ...pass(`TF_CLI_ARGS_${command}`, flags),
    ...(command === "plan" && pass("TF_CLI_ARGS_refresh", flags.filter(isValue))),
  };
}
