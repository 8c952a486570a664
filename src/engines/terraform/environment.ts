import type { Diagnostic } from "../../model/diagnostic.ts";
import type { AttemptContext } from "../../model/engine.ts";
import type { Finding } from "../../model/problem.ts";
import { checkCliArgs } from "./cli-args.ts";
import type { TerraformStage } from "./cli.ts";

/** The commands that Slipway runs, as they end the name of a `TF_CLI_ARGS_` variable. */
const COMMANDS = [
  ...["init", "get", "plan", "apply", "refresh", "show", "output", "untaint", "force_unlock"],
  ...["workspace_list", "workspace_new", "providers_schema"],
];

/** The spec alone chooses it. The job's environment is shared by every cluster, and is not among their inputs. */
export function chooseWorkspace({ settings }: TerraformStage, attempt: AttemptContext): string {
  return settings.workspace ?? (attempt.env.TF_WORKSPACE || "default");
}

/**
 * The variables that would make a plan partial, or point it at another state. `setup` may export others for each
 * attempt, so each is checked. `workspace` is the one that the stage was initialised in.
 */
export function checkEngineEnvironment(
  stage: TerraformStage,
  attempt: AttemptContext,
  workspace = chooseWorkspace(stage, attempt),
): Diagnostic[] {
  const env = { ...stage.shell.env, ...attempt.env };
  const about =
    (name: string) =>
    ({ what, fix }: Finding): Diagnostic => ({
      summary: `${name}, from ${name in attempt.env ? "the spec's `env` or `setup`" : "the job's environment"}, ${what}`,
      fix,
      class: "permanent",
      at: { file: stage.context.cluster.file },
    });
  const flags = [undefined, ...COMMANDS].flatMap((command) => {
    const name = command ? `TF_CLI_ARGS_${command}` : "TF_CLI_ARGS";
    return checkCliArgs(env[name] ?? "", command).map(about(name));
  });
  return [...flags, ...checkWorkspace(env.TF_WORKSPACE, workspace).map(about("TF_WORKSPACE"))];
}

function checkWorkspace(named: string | undefined, workspace: string): Finding[] {
  if (!named || named === workspace) return [];
  return [
    {
      what: `is "${named}", but the stage's workspace is "${workspace}".`,
      fix: `Unset the variable to stay in "${workspace}", or give the stage \`workspace: ${named}\` in the spec.`,
    },
  ];
}
