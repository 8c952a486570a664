import { spawn, spawnSync, type ChildProcessWithoutNullStreams } from "node:child_process";
import { Problem } from "../../model/problem.ts";

export type GitEnv = Readonly<Record<string, string | undefined>>;

export interface GitExit {
  code: number | null;
  stdout: Buffer;
  stderr: string;
}

export interface GitCallOptions {
  input?: Uint8Array | string;
  env?: GitEnv;
}

/** Git, in one repository and with one environment. */
export interface Git {
  start(args: string[], env?: GitEnv): ChildProcessWithoutNullStreams;
  /** Does not throw on a non-zero exit code. */
  attempt(args: string[], call?: GitCallOptions): Promise<GitExit>;
  bytes(args: string[], call?: GitCallOptions): Promise<Buffer>;
  bytesSync(args: string[]): Buffer;
  /** Without the last line break. */
  text(args: string[], call?: GitCallOptions): Promise<string>;
}

export function createGit(cwd: string, baseEnv: GitEnv, settings: string[] = []): Git {
  // Failures are told apart by their English text.
  const env = { ...baseEnv, LC_ALL: "C", LANGUAGE: "C" };
  const options = settings.flatMap((setting) => ["-c", setting]);
  const start: Git["start"] = (args, more) => {
    const child = spawn("git", [...options, ...args], { cwd, env: { ...env, ...more } });
    // Git may exit before it has read its input. Its exit code says why.
    child.stdin.on("error", () => undefined);
    return child;
  };
  const attempt: Git["attempt"] = (args, call = {}) =>
    new Promise((resolve, reject) => {
      const child = start(args, call.env);
      const stdout: Buffer[] = [];
      const stderr: Buffer[] = [];
      child.stdout.on("data", (chunk: Buffer) => stdout.push(chunk));
      child.stderr.on("data", (chunk: Buffer) => stderr.push(chunk));
      child.on("error", (error) => reject(gitSpawnProblem(error)));
      child.on("close", (code) =>
        resolve({ code, stdout: Buffer.concat(stdout), stderr: Buffer.concat(stderr).toString() }),
      );
      child.stdin.end(call.input);
    });
  const bytes: Git["bytes"] = async (args, call) => {
    const exit = await attempt(args, call);
    if (exit.code !== 0) throw gitFailure(args, exit.stderr);
    return exit.stdout;
  };
  return {
    start,
    attempt,
    bytes,
    text: async (args, call) => (await bytes(args, call)).toString().replace(/\n$/, ""),
    bytesSync(args) {
      const exit = spawnSync("git", [...options, ...args], { cwd, env, maxBuffer: Infinity });
      if (exit.error) throw gitSpawnProblem(exit.error);
      if (exit.status !== 0) throw gitFailure(args, exit.stderr.toString());
      return exit.stdout;
    },
  };
}

export function gitFailure(args: string[], stderr: string): Error {
  return new Error(`git ${args[0]} failed: ${stderr.trim() || "it was killed."}`);
}

export function gitSpawnProblem(error: Error): Problem {
  return new Problem({ what: `Could not run git (${error.message}).`, fix: "Put git 2.39 or newer on PATH." });
}

/** Network settings. Every other `GIT_` variable could point git elsewhere, change its results or log a token. */
const TRANSPORT_VARIABLES = /^GIT_(?:SSL_|PROXY_|SSH|EXEC_PATH$)/;
const USER_VARIABLES = /^GIT_(?:CONFIG_|ASKPASS$|TERMINAL_PROMPT$|ALLOW_PROTOCOL$)/;

/** The environment with the user's configuration and credentials, but tied to no repository. */
export function userEnv(env: GitEnv): GitEnv {
  return filterGitVariables(env, (name) => TRANSPORT_VARIABLES.test(name) || USER_VARIABLES.test(name));
}

/** The environment in which git behaves alike on every machine, and never prompts. */
export function isolatedEnv(env: GitEnv): GitEnv {
  return {
    ...filterGitVariables(env, (name) => TRANSPORT_VARIABLES.test(name)),
    GIT_CONFIG_GLOBAL: "/dev/null",
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_ATTR_NOSYSTEM: "1",
    GIT_NO_REPLACE_OBJECTS: "1",
    GIT_TERMINAL_PROMPT: "0",
    GIT_ASKPASS: "",
  };
}

function filterGitVariables(env: GitEnv, keep: (name: string) => boolean): GitEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !name.startsWith("GIT_") || keep(name)));
}

/** For Slipway's own repositories. Garbage collection is off, because merges and new commits have no ref. */
export const INTERNAL_REPO_SETTINGS = [
  "core.hooksPath=/dev/null",
  "core.attributesFile=/dev/null",
  "core.fsmonitor=false",
  "gc.auto=0",
  "maintenance.auto=false",
];
