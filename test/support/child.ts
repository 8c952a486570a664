import { spawn } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { tempRoot } from "./temp.ts";
import { toolEnv, type ToolGroup } from "./tools.ts";

/** `undefined` removes a variable. */
export type Env = Record<string, string | undefined>;

export interface Exit {
  /** Null when a signal ended it. */
  code: number | null;
  signal: NodeJS.Signals | null;
  stdout: string;
  stderr: string;
}

export interface Child {
  pid: number;
  /** To this process alone, as the runner does. */
  signal(signal: NodeJS.Signals): void;
  /** Both streams, so far. */
  output(): string;
  exited: Promise<Exit>;
}

/** As long as the runner waits for a step's pipes, which the step's own children may hold open. */
const PIPE_GRACE_MS = 5000;

/** A clean machine with these tools. No credential, kubeconfig or git setting of the real one is inherited. */
export function cleanEnv(tools: ToolGroup[] = ["opentofu", "providers"]): Env {
  // The demo, where it could not install the pinned engine, takes the machine's with the machine's settings.
  const { HOME, PATH, TF_CLI_CONFIG_FILE, SLIPWAY_ENGINE_ON_PATH } = process.env;
  if (SLIPWAY_ENGINE_ON_PATH) return { HOME, PATH, TF_CLI_CONFIG_FILE, CHECKPOINT_DISABLE: "1" };
  const [home, temp] = ["home", "tmp"].map((name) => join(tempRoot(), name));
  for (const dir of [home, temp]) mkdirSync(dir, { recursive: true });
  // A test run starts the bundle many hundred times, and keeps every core busy, so that an engine's threads would only
  // take turns. Benchmarks do without both settings, as a runner does.
  const { SLIPWAY_TEST_RUN } = process.env;
  const tuning = SLIPWAY_TEST_RUN && { NODE_COMPILE_CACHE: join(SLIPWAY_TEST_RUN, "compile-cache"), GOMAXPROCS: "1" };
  return { HOME: home, TMPDIR: temp, LANG: "C.UTF-8", GIT_CONFIG_NOSYSTEM: "1", ...tuning, ...toolEnv(...tools) };
}

export function startChild(program: string, args: string[], options: { cwd: string; env: Env; input?: string }): Child {
  const child = spawn(program, args, { cwd: options.cwd, env: options.env });
  const seen = { stdout: "", stderr: "", both: "" };
  for (const stream of ["stdout", "stderr"] as const) {
    child[stream].setEncoding("utf8").on("data", (text) => {
      seen[stream] += text;
      seen.both += text;
    });
  }
  // It may exit without reading its input.
  child.stdin.on("error", () => {}).end(options.input);
  child.on("exit", () => {
    setTimeout(() => [child.stdout, child.stderr].forEach((pipe) => pipe.destroy()), PIPE_GRACE_MS).unref();
  });
  const exited = new Promise<Exit>((resolve, reject) => {
    child.on("error", reject);
    child.on("close", (code, signal) => resolve({ code, signal, stdout: seen.stdout, stderr: seen.stderr }));
  });
  return { pid: child.pid, signal: (signal) => void child.kill(signal), output: () => seen.both, exited };
}
