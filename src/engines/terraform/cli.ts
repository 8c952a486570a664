import { join } from "node:path";
import type { TerraformSettings } from "../../model/cluster.ts";
import { failed, type Outcome } from "../../model/diagnostic.ts";
import type { StageContext, AttemptContext } from "../../model/engine.ts";
import type { Command, Exit, ProgressOutput, Shell } from "../../model/shell.ts";
import type { TerraformBinary } from "./binary.ts";
import {
  parseTerraformEvent,
  explainCommandFailure,
  type TerraformEvent,
  type DiagnosticContext,
} from "./diagnostics.ts";
import { usePrivateLockFile } from "./lock-file.ts";
import type { RootSettings } from "./root-settings.ts";
import type { VariableDeclarations } from "./variables.ts";

/** One stage in one checkout. Its paths are absolute, and free of symlinks, as the engine reports them. */
export interface TerraformStage extends DiagnosticContext {
  context: StageContext;
  settings: TerraformSettings;
  shell: Shell;
  scratch: string;
  dataDir: string;
}

/** How to run `tofu` or `terraform` for a stage. */
export interface TerraformCli {
  stage: TerraformStage;
  binary: TerraformBinary;
  declarations: VariableDeclarations;
  rootSettings: RootSettings;
  workspace: string;
  /** The private dependency lock file, when the repository has none. */
  privateLockFile?: string;
}

export interface TerraformCommand extends Pick<Command, "env" | "input" | "mutates" | "log"> {
  /** As in `["workspace", "new"]`. */
  command: string[];
  args?: string[];
  /** Whether to pass the variables. By default, only to an engine that may need them to read the configuration. */
  variables?: boolean;
  /** Its output is progress, for the log, and not data. */
  prints?: boolean;
  onEvent?: (event: TerraformEvent) => void;
  cwd?: string;
}

export const NOT_RUN: Exit = { code: null, stdout: "", stderr: "" };
/** By the time of such an event, the engine has read its lock file. */
const AFTER_LOCK_FILE_READ = /^(?:refresh|apply|action)_start$/;
/** Diagnostics and outputs may quote secrets that are not known yet. The report shows planned changes better. */
const UNPRINTED = new Set(["diagnostic", "outputs", "planned_change"]);

/** Every event counts, but for a provisioner's output, which has no limit. Inside a JSON string, quotes are escaped. */
export const ENGINE_PROGRESS: ProgressOutput = {
  keeps: (line) =>
    line.startsWith("{") && !line.includes('"type":"provision_progress"') && !line.includes('"type":"action_progress"'),
};

export async function runTerraform(cli: TerraformCli, call: TerraformCommand, attempt: AttemptContext): Promise<Exit> {
  const { stage, binary, privateLockFile } = cli;
  const removeLockFile = privateLockFile
    ? await usePrivateLockFile(stage.dir, privateLockFile, attempt.signal)
    : () => {};
  if (!removeLockFile) return NOT_RUN;
  const onLine = (line: string, stream: string) => {
    if (stream !== "stdout") return;
    const event = parseTerraformEvent(line);
    if (AFTER_LOCK_FILE_READ.test(event?.type ?? "")) removeLockFile();
    if (event) call.onEvent?.(event);
    if (!UNPRINTED.has(event?.type ?? "") && !isProvisionerOutput(event))
      printRedacted(stage, event?.["@message"] ?? line);
  };
  const run = (flags: string[]) =>
    stage.shell.run({
      run: [binary.path, ...call.command, "-no-color", ...flags, ...(call.args ?? [])],
      cwd: call.cwd ?? stage.dir,
      env: { ...buildEnvironment(cli, attempt), ...call.env },
      signal: attempt.signal,
      input: call.input,
      mutates: call.mutates,
      log: call.log,
      progress: call.prints ? ENGINE_PROGRESS : undefined,
      onLine: call.prints ? onLine : undefined,
    });
  try {
    const passed = call.variables ?? (binary.name === "tofu" || cli.declarations.hasConstants);
    const exit = await run(passed ? listVarFiles(stage).map((file) => `-var-file=${file}`) : []);
    // Older versions take variables in fewer commands, and need them in none of the others.
    return exit.code !== 0 && exit.stderr.includes("not defined: -var-file") ? await run([]) : exit;
  } finally {
    removeLockFile();
  }
}

/** What a provisioner or an action prints is held back until the apply has ended. */
export function isProvisionerOutput(event: TerraformEvent | undefined): boolean {
  return event?.type === "provision_progress" || event?.type === "action_progress";
}

export function commandFailed(cli: TerraformCli, command: string, exit: Exit): Outcome<never> {
  return failed(...explainCommandFailure(`${cli.binary.name} ${command}`, exit, cli.stage));
}

/** Half of the attempt's time, so that a lock that stays held ends in the engine's own error, before the deadline. */
export function lockTimeoutFlag({ timeoutMs }: AttemptContext): string {
  return `-lock-timeout=${Math.ceil(timeoutMs / 2000)}s`;
}

/** The spec's `vars` go last, and so win. They are in a file because any user can read a command line. */
export function listVarFiles(stage: TerraformStage): string[] {
  return [...stage.settings.varFiles.map((file) => join(stage.root, file)), specVarsPath(stage)];
}

export function specVarsPath({ scratch }: TerraformStage): string {
  return join(scratch, "vars.tfvars.json");
}

function buildEnvironment({ stage, workspace }: TerraformCli, { env, timeoutMs }: AttemptContext): Command["env"] {
  return {
    TF_REGISTRY_CLIENT_TIMEOUT: stage.shell.env.TF_REGISTRY_CLIENT_TIMEOUT ?? String(Math.ceil(timeoutMs / 2000)),
    GIT_TERMINAL_PROMPT: "0",
    ...env,
    PWD: stage.dir,
    TF_DATA_DIR: stage.dataDir,
    TF_WORKSPACE: workspace,
    TF_INPUT: "0",
    // The engine and its providers spend a fifth less time when they collect garbage half as often.
    GOGC: env.GOGC ?? stage.shell.env.GOGC ?? "200",
    TF_IN_AUTOMATION: "1",
    CHECKPOINT_DISABLE: "1",
  };
}

/** IDs are left out: for some resources, the ID is the secret that was just generated. */
export function printRedacted({ context, secrets }: TerraformStage, message: string): void {
  for (const line of secrets.redact(message.replace(/ \[(?:id|name)=.*\]$/s, "")).split("\n")) {
    if (line.trim()) context.print(line);
  }
}
