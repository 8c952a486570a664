import { join } from "node:path";
import type { TerraformSettings } from "../../model/cluster.ts";
import { failed, type Outcome } from "../../model/diagnostic.ts";
import type { StageContext, AttemptContext } from "../../model/engine.ts";
import type { Command, Exit, Shell } from "../../model/shell.ts";
import type { Binary } from "./binary.ts";
import { eventOf, failureOf, type Event, type Place } from "./diagnostics.ts";
import { lendLock } from "./lock-file.ts";
import type { Declarations } from "./variables.ts";

/** One stage in one checkout. Its paths are absolute, and free of symlinks, as the engine reports them. */
export interface Site extends Place {
  context: StageContext;
  settings: TerraformSettings;
  shell: Shell;
  scratch: string;
  dataDir: string;
}

/** How to run `tofu` or `terraform` for a stage. */
export interface Cli {
  site: Site;
  binary: Binary;
  declarations: Declarations;
  workspace: string;
  /** The private dependency lock file, when the repository has none. */
  privateLock?: string;
}

export interface Call extends Pick<Command, "env" | "mutates" | "log"> {
  /** As in `["workspace", "new"]`. */
  command: string[];
  args?: string[];
  /** Whether to pass the variables. By default, only to an engine that may need them to read the configuration. */
  variables?: boolean;
  /** Its output is progress, for the log, and not data. */
  prints?: boolean;
  onEvent?: (event: Event) => void;
  cwd?: string;
}

export const NOT_RUN: Exit = { code: null, stdout: "", stderr: "" };
/** By the time of such an event, the engine has read its lock file. */
const UNDER_WAY = /^(?:refresh|apply|action)_start$/;
/** Diagnostics and outputs may quote secrets that are not known yet. The report shows planned changes better. */
const UNPRINTED = new Set(["diagnostic", "outputs", "planned_change"]);

export async function runCli(cli: Cli, call: Call, attempt: AttemptContext): Promise<Exit> {
  const { site, binary, privateLock } = cli;
  const giveBack = privateLock ? await lendLock(site.dir, privateLock, attempt.signal) : () => {};
  if (!giveBack) return NOT_RUN;
  const onLine = (line: string, stream: string) => {
    if (stream !== "stdout") return;
    const event = eventOf(line);
    if (UNDER_WAY.test(event?.type ?? "")) giveBack();
    if (event) call.onEvent?.(event);
    if (!UNPRINTED.has(event?.type ?? "")) print(site, event?.["@message"] ?? line);
  };
  const run = (flags: string[]) =>
    site.shell.run({
      run: [binary.path, ...call.command, "-no-color", ...flags, ...(call.args ?? [])],
      cwd: call.cwd ?? site.dir,
      env: { ...environment(cli, attempt), ...call.env },
      signal: attempt.signal,
      mutates: call.mutates,
      log: call.log,
      onLine: call.prints ? onLine : undefined,
    });
  try {
    const passed = call.variables ?? (binary.name === "tofu" || cli.declarations.hasConstants);
    const exit = await run(passed ? varFiles(site).map((file) => `-var-file=${file}`) : []);
    // Older versions take variables in fewer commands, and need them in none of the others.
    return exit.code !== 0 && exit.stderr.includes("not defined: -var-file") ? await run([]) : exit;
  } finally {
    giveBack();
  }
}

export function failure(cli: Cli, command: string, exit: Exit): Outcome<never> {
  return failed(...failureOf(`${cli.binary.name} ${command}`, exit, cli.site));
}

/** Half of the attempt's time, so that a lock that stays held ends in the engine's own error, before the deadline. */
export function lockTimeout({ timeoutMs }: AttemptContext): string {
  return `-lock-timeout=${Math.ceil(timeoutMs / 2000)}s`;
}

/** The spec's `vars` go last, and so win. They are in a file because any user can read a command line. */
export function varFiles(site: Site): string[] {
  return [...site.settings.varFiles.map((file) => join(site.root, file)), varsFile(site)];
}

export function varsFile({ scratch }: Site): string {
  return join(scratch, "vars.tfvars.json");
}

function environment({ site, workspace }: Cli, { env, timeoutMs }: AttemptContext): Command["env"] {
  return {
    TF_REGISTRY_CLIENT_TIMEOUT: site.shell.env.TF_REGISTRY_CLIENT_TIMEOUT ?? String(Math.ceil(timeoutMs / 2000)),
    GIT_TERMINAL_PROMPT: "0",
    ...env,
    PWD: site.dir,
    TF_DATA_DIR: site.dataDir,
    TF_WORKSPACE: workspace,
    TF_INPUT: "0",
    // The engine and its providers spend a fifth less time when they collect garbage half as often.
    GOGC: env.GOGC ?? site.shell.env.GOGC ?? "200",
    TF_IN_AUTOMATION: "1",
    CHECKPOINT_DISABLE: "1",
  };
}

/** IDs are left out: for some resources, the ID is the secret that was just generated. */
function print({ context, secrets }: Site, message: string): void {
  for (const line of secrets.redact(message.replace(/ \[(?:id|name)=.*\]$/s, "")).split("\n")) {
    if (line.trim()) context.print(line);
  }
}
