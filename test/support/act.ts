// Runs a whole workflow under `act`, with no Docker, against the stand-in.
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { RunId } from "./action.ts";
import { actionDir } from "./bundle.ts";
import { cleanEnv, type Exit, startChild } from "./child.ts";
import { git } from "./git.ts";
import type { GitHub, GitHubEvent } from "./github/index.ts";
import { githubVariables } from "./runner.ts";
import { tempDir, writeFiles } from "./temp.ts";
import { type ToolGroup, toolPath } from "./tools.ts";

export interface WorkflowOptions {
  env?: Record<string, string>;
  secrets?: Record<string, string>;
  vars?: Record<string, string>;
  readOnly?: boolean;
  /** A folder to put first on PATH. */
  bin?: string;
  /** Default: OpenTofu and the providers. */
  tools?: ToolGroup[];
  /** Folders by their `uses:` name. Otherwise `…/slipway@…` is the built action, and artifacts are copied. */
  actions?: Record<string, string>;
}

/** Every server of its own is off or on loopback, and nothing is downloaded. */
const OFFLINE = [
  ["--platform", "ubuntu-latest=-self-hosted"],
  ["--container-daemon-socket", "-"],
  ["--action-offline-mode", "--no-cache-server"],
  ["--cache-server-addr", "127.0.0.1", "--artifact-server-addr", "127.0.0.1"],
].flat();

/** `workflow` is the text of a workflow file. */
export async function runWorkflow(
  github: GitHub,
  event: GitHubEvent,
  workflow: string,
  options: WorkflowOptions = {},
): Promise<Exit & { log: string; run: RunId }> {
  const actions = await localActions(workflow, options.actions);
  const dir = await tempDir();
  await writeFiles(dir, { "workflow.yml": workflow, "event.json": JSON.stringify(event.payload) });
  const { run: id, attempt } = github.startRun(event);
  const run = { run: id, attempt };
  const token = (options.readOnly ?? event.readOnly) ? github.readOnlyToken : github.token;
  const args = [
    [event.name, "--directory", checkOut(github, event, dir), "--actor", event.actor],
    ["--workflows", join(dir, "workflow.yml"), "--eventpath", join(dir, "event.json")],
    ["--github-instance", new URL(github.serverUrl).host, "--defaultbranch", github.defaultBranch],
    ["--action-cache-path", join(dir, "cache")],
    OFFLINE,
    pairs("--secret", { GITHUB_TOKEN: token, ...options.secrets }),
    pairs("--var", options.vars ?? {}),
    pairs("--env", { ...runVariables(github, event, run), ARTIFACTS: await tempDir(), ...options.env }),
    pairs("--local-repository", actions),
  ].flat();
  // It runs the first `node` on PATH, whatever the action asks for.
  const env = cleanEnv(["node24", ...(options.tools ?? ["opentofu", "providers"])]);
  if (options.bin) env.PATH = `${options.bin}:${env.PATH}`;
  const child = startChild(toolPath("act", "act"), args, { cwd: dir, env });
  const exit = await child.exited;
  github.endRun(run, exit.code === 0 ? "success" : "failure");
  return { ...exit, log: child.output(), run };
}

function pairs(flag: string, values: Record<string, string>): string[] {
  return Object.entries(values).flatMap(([name, value]) => [flag, `${name}=${value}`]);
}

/** What `act` cannot work out from the event. */
function runVariables(github: GitHub, event: GitHubEvent, run: RunId): Record<string, string> {
  const all = Object.entries(githubVariables(github, event, run));
  const needed = all.filter(([name]) => /^GITHUB_(\w+_URL|REPOSITORY\w*|RUN_\w+|REF|WORKFLOW_REF)$/.test(name));
  return { ...Object.fromEntries(needed), SHA_REF: event.sha };
}

/** `act` insists on a repository to look at. A job's workspace still starts empty. */
function checkOut(github: GitHub, event: GitHubEvent, dir: string): string {
  const clone = join(dir, github.repo);
  git(dir, ["clone", "--quiet", github.dir, clone]);
  git(clone, ["checkout", "--quiet", "--detach", event.sha]);
  git(clone, ["remote", "set-url", "origin", github.cloneUrl]);
  return clone;
}

/** An action with no folder is refused here, since `act` would try to download it. */
async function localActions(workflow: string, given: Record<string, string> = {}): Promise<Record<string, string>> {
  const actions = { ...given };
  for (const [, name] of workflow.matchAll(/^[\s-]*uses:\s*["']?([^\s"']+)/gm)) {
    if (name in actions || name.startsWith("./")) continue;
    const artifacts = /^actions\/((?:up|down)load-artifact)@/.exec(name)?.[1];
    if (artifacts) actions[name] = fileURLToPath(new URL(`fixtures/${artifacts}`, import.meta.url));
    else if (/^[^/]+\/slipway@/.test(name)) actions[name] = await actionDir();
    else throw new Error(`Give a local folder for "${name}" in "actions".`);
  }
  return actions;
}
