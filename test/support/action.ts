// Runs the built action as a job of one step, the way the runner does.
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { load } from "js-yaml";
import { actionDir } from "./bundle.ts";
import { type Child, cleanEnv, type Env, type Exit, startChild } from "./child.ts";
import type { GitHub, GitHubEvent } from "./github/index.ts";
import { githubVariables, inputVariables, type Manifest, maskedLog, parseCommandFile, runsPostStep } from "./runner.ts";
import { runnerNode } from "./runner-node.ts";
import { tempDir } from "./temp.ts";
import type { ToolGroup } from "./tools.ts";

export interface RunId {
  run: number;
  attempt: number;
}

export interface ActionOptions {
  inputs?: Record<string, string>;
  env?: Env;
  /** Default: as GitHub decides for the event. */
  readOnly?: boolean;
  /** Default: OpenTofu and the providers. */
  tools?: ToolGroup[];
  /** Be the next attempt of this run. */
  rerun?: RunId;
  /** Be one job of this run, which the caller starts and ends. */
  run?: RunId;
  /** The folder of another action, to run in place of Slipway. */
  action?: string;
}

export interface StepResult extends Exit {
  outputs: Record<string, string>;
  state: Record<string, string>;
  /** The variables that it set for the rest of the job. */
  exported: Record<string, string>;
  summary: string;
}

export interface ActionResult extends StepResult {
  post?: StepResult;
  /** Both steps' output, masked as the runner masks it. */
  log: string;
  run: RunId;
}

export interface RunningAction extends Child {
  run: RunId;
  /** RUNNER_TEMP. */
  temp: string;
  /** Waits for the main step, runs the post step unless told that the runner died, and ends the workflow run. */
  finish(options?: { post?: boolean }): Promise<ActionResult>;
}

export async function runAction(github: GitHub, event: GitHubEvent, options?: ActionOptions): Promise<ActionResult> {
  return (await startAction(github, event, options)).finish();
}

export async function startAction(
  github: GitHub,
  event: GitHubEvent,
  options: ActionOptions = {},
): Promise<RunningAction> {
  const dir = options.action ?? (await actionDir());
  const manifest = load(await readFile(join(dir, "action.yml"), "utf8")) as Manifest;
  const token = (options.readOnly ?? event.readOnly) ? github.readOnlyToken : github.token;
  const machine = await takeMachine(github);
  const { temp, workspace } = machine;
  const contexts = { "github.token": token, "github.workspace": workspace, "runner.temp": temp };
  const inputs = inputVariables(manifest, options.inputs ?? {}, contexts);
  const { run: id, attempt } = options.run ?? github.startRun(event, options.rerun);
  const run = { run: id, attempt };
  const env = {
    ...cleanEnv(options.tools),
    ...githubVariables(github, event, run),
    ...(await machineVariables(machine, event)),
    ...inputs,
    ...options.env,
  };
  const main = await startStep(join(dir, manifest.runs.main), machine, env);

  async function finish({ post: withPost = true } = {}): Promise<ActionResult> {
    const result = await main.result();
    const state = Object.fromEntries(Object.entries(result.state).map(([name, value]) => [`STATE_${name}`, value]));
    const jobEnv = { ...env, ...result.exported };
    const script = withPost && runsPostStep(manifest, jobEnv) ? manifest.runs.post : undefined;
    const postStep = script ? await startStep(join(dir, script), machine, { ...jobEnv, ...state }) : undefined;
    const post = await postStep?.result();
    if (!options.run) github.endRun(run, result.code === 0 && !post?.code ? "success" : "failure");
    machine.busy = false;
    return { ...result, post, run, log: maskedLog(main.output() + (postStep?.output() ?? ""), [token]) };
  }

  return { ...main, run, temp, finish };
}

interface Machine {
  temp: string;
  workspace: string;
  toolCache: string;
  busy: boolean;
}

const machines = new WeakMap<GitHub, Machine[]>();

/** Hosted runners all have the same paths, and start empty. Only runs that overlap get different ones here. */
async function takeMachine(github: GitHub): Promise<Machine> {
  const pool = machines.get(github) ?? [];
  machines.set(github, pool);
  let machine = pool.find(({ busy }) => !busy);
  if (!machine) {
    const dir = await tempDir();
    machine = {
      temp: join(dir, "_temp"),
      workspace: join(dir, github.repo),
      toolCache: join(dir, "_tool"),
      busy: true,
    };
    pool.push(machine);
  }
  machine.busy = true;
  for (const dir of [machine.temp, machine.workspace, machine.toolCache]) {
    await rm(dir, { recursive: true, force: true, maxRetries: 5 });
    await mkdir(dir);
  }
  return machine;
}

async function machineVariables({ temp, workspace, toolCache }: Machine, event: GitHubEvent): Promise<Env> {
  const eventPath = join(await tempDir(), "event.json");
  await writeFile(eventPath, JSON.stringify(event.payload));
  return {
    GITHUB_EVENT_PATH: eventPath,
    GITHUB_WORKSPACE: workspace,
    RUNNER_TEMP: temp,
    RUNNER_TOOL_CACHE: toolCache,
    RUNNER_OS: process.platform === "darwin" ? "macOS" : "Linux",
    RUNNER_ARCH: process.arch.toUpperCase(),
  };
}

async function startStep(script: string, { workspace }: Machine, env: Env) {
  const dir = await tempDir();
  const names = ["GITHUB_OUTPUT", "GITHUB_STATE", "GITHUB_STEP_SUMMARY", "GITHUB_ENV", "GITHUB_PATH"];
  const files = Object.fromEntries(names.map((name) => [name, join(dir, name)]));
  await Promise.all(Object.values(files).map((file) => writeFile(file, "")));
  const [node, ...flags] = await runnerNode();
  const child = startChild(node, [...flags, script], { cwd: workspace, env: { ...env, ...files } });

  async function result(): Promise<StepResult> {
    const exit = await child.exited;
    const [outputs, state, summary, exported] = await Promise.all(names.map((name) => readFile(files[name], "utf8")));
    return {
      ...exit,
      outputs: parseCommandFile(outputs),
      state: parseCommandFile(state),
      exported: parseCommandFile(exported),
      summary,
    };
  }

  return { ...child, result };
}
