import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { closeSync, constants, existsSync, mkdirSync, openSync, rmSync, writeFileSync } from "node:fs";
import { access, stat } from "node:fs/promises";
import { basename, delimiter, dirname, join, resolve } from "node:path";
import { Problem } from "../model/problem.ts";
import type { Command, Env, Exit, Shell } from "../model/shell.ts";
import { BoundedOutput, type OutputSink } from "./bounded-output.ts";
import { recordChild, removeChildRecord, stopChild } from "./children.ts";
import { pathWithoutWrappers } from "./engine-wrappers.ts";
import { OutputFile, WholeOutput } from "./output-file.ts";

const TAIL_MS = 25;
/** Reading blocks this process, which must still hear a cancellation while a command floods its output. */
const POLL_BYTES = 32 * 2 ** 20;
/** Names that no shell can set, and so are an action's inputs, and what controls the runner or the job's later steps. */
const RUNNER_ONLY = /^(?:INPUT_.*-.*|GITHUB_(?:ENV|OUTPUT|PATH|STATE|STEP_SUMMARY))$/s;
/**
 * The artifact and cache services, which the runner shows to actions and not to `run` steps. With `id-token: write`,
 * ACTIONS_ID_TOKEN_REQUEST_TOKEN is the same token, and stays: providers and `setup` need it to log in.
 */
const RUNNER_SERVICES = /^ACTIONS_(?:RUNTIME_TOKEN|(?:RUNTIME|RESULTS|CACHE)_URL)$/;
/** A short hash key can occur in these by chance, and nothing runs without them. */
const ESSENTIAL = new Set(["PATH", "HOME"]);

export interface ShellOptions {
  /** This process's environment. */
  env: Record<string, string | undefined>;
  /** Where children's output and pids are kept. `stopOrphanedChildren` takes the same folder. */
  dir: string;
  /** No variable that contains one of these is inherited. */
  withheld?: string[];
}

export function systemShell({ env, dir, withheld = [] }: ShellOptions): Shell {
  const inherited = filterInheritedEnv(env, withheld.filter(Boolean));
  if (inherited.PATH) inherited.PATH = pathWithoutWrappers(inherited.PATH, inherited, dir);
  return {
    env: inherited,
    run: (command) => run(command, { ...inherited, ...command.env }, dir),
    which: (program, overlay) => which(program, overlay?.PATH ?? inherited.PATH ?? ""),
  };
}

function filterInheritedEnv(env: ShellOptions["env"], withheld: string[]): Env {
  const inherited: Env = {};
  for (const [name, value] of Object.entries(env)) {
    if (value === undefined || RUNNER_ONLY.test(name) || RUNNER_SERVICES.test(name)) continue;
    if (ESSENTIAL.has(name) || !withheld.some((secret) => value.includes(secret))) inherited[name] = value;
  }
  return inherited;
}

async function run(command: Command, env: NodeJS.ProcessEnv, dir: string): Promise<Exit> {
  if (command.signal?.aborted) return { code: null, stdout: "", stderr: "" };
  const base = command.log ?? join(dir, randomUUID());
  for (const folder of new Set([dir, dirname(base)])) mkdirSync(folder, { recursive: true, mode: 0o700 });

  // An error from `onLine` is rethrown only after the child has ended, so that an apply is never left unsupervised.
  const listenerErrors: unknown[] = [];
  const guarded = (act: () => void) => {
    try {
      act();
    } catch (error) {
      listenerErrors.push(error);
    }
  };
  const { onLine } = command;
  const open = (suffix: string, stream: "stdout" | "stderr") => {
    const listener = onLine && ((line: string) => guarded(() => onLine(line, stream)));
    return new OutputFile(base + suffix, Boolean(command.log), createSink(command, stream, listener));
  };
  const stdin = command.input === undefined ? "ignore" : openInputFile(`${base}.in`, command.input);
  const stdout = open(".out", "stdout");
  const stderr = open(".err", "stderr");
  const tail =
    onLine && setInterval(() => guarded(() => [stdout, stderr].forEach((file) => file.poll(POLL_BYTES))), TAIL_MS);
  try {
    const code = await supervise(command, env, [stdin, stdout.fd, stderr.fd], dir);
    const exit = { code, stdout: stdout.finish(), stderr: stderr.finish() };
    if (listenerErrors.length > 0) throw listenerErrors[0];
    return exit;
  } finally {
    clearInterval(tail);
    if (stdin !== "ignore") closeSync(stdin);
    stdout.close();
    stderr.close();
  }
}

function createSink(command: Command, stream: "stdout" | "stderr", onLine?: (line: string) => void): OutputSink {
  const { run, progress, mutates } = command;
  if (stream === "stderr") return new BoundedOutput({}, onLine);
  if (progress ?? mutates) return new BoundedOutput(progress ?? {}, onLine);
  return new WholeOutput(typeof run === "string" ? "The command" : basename(run[0] ?? ""), onLine);
}

async function supervise(command: Command, env: NodeJS.ProcessEnv, stdio: (number | "ignore")[], dir: string) {
  const { run, cwd, signal } = command;
  const [program = "", ...args] = typeof run === "string" ? ["/bin/sh", "-c", run] : run;
  // Detached, it has no terminal to prompt on, and a signal to this process's group does not reach it.
  const spawned = spawn(program, args, { cwd, env, stdio, detached: true });
  if (spawned.pid === undefined) {
    const [error] = (await once(spawned, "error")) as [NodeJS.ErrnoException];
    throw spawnProblem(program, cwd, error);
  }
  const child = recordChild(dir, spawned.pid, { mutates: Boolean(command.mutates), commandLine: !Array.isArray(run) });
  let stopped: Promise<void> | undefined;
  const stop = () => void (stopped = stopChild(dir, child));
  signal?.addEventListener("abort", stop, { once: true });
  const [code] = (await once(spawned, "exit")) as [number | null];
  signal?.removeEventListener("abort", stop);
  await stopped;
  removeChildRecord(dir, child);
  return code;
}

function openInputFile(path: string, input: string): number {
  writeFileSync(path, input, { mode: 0o600 });
  const fd = openSync(path, "r");
  rmSync(path);
  return fd;
}

function spawnProblem(program: string, cwd: string, error: NodeJS.ErrnoException): Problem {
  if (!existsSync(cwd)) {
    return new Problem({ what: `Cannot run ${program} in ${cwd}: there is no such folder.`, fix: "Check the path." });
  }
  if (error.code === "ENOENT") {
    return new Problem({ what: `The program ${program} was not found.`, fix: "Install it, and put it on PATH." });
  }
  const fix = error.code === "EACCES" ? "Make it executable, with chmod +x." : "Check that it runs on this machine.";
  return new Problem({ what: `The program ${program} could not be started (${error.code ?? error.message}).`, fix });
}

async function which(program: string, path: string): Promise<string | undefined> {
  const folders = program.includes("/") ? ["."] : path.split(delimiter).filter(Boolean);
  for (const file of folders.map((folder) => resolve(folder, program))) {
    try {
      await access(file, constants.X_OK);
      if ((await stat(file)).isFile()) return file;
    } catch {
      // Not in this folder.
    }
  }
  return undefined;
}
