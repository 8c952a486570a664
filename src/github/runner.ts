import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import * as core from "@actions/core";
import type { RunId } from "../model/forge.ts";
import { Problem, type Finding } from "../model/problem.ts";

/** The runner rejects a step summary above 1 MiB. */
const MAX_SUMMARY_BYTES = 1_000_000;

/** The GitHub Actions job that this process runs in. */
export interface WorkflowJob {
  event: { name: string; payload: unknown };
  owner: string;
  repo: string;
  /** From the event. A `schedule` event does not have it. */
  defaultBranch?: string;
  apiUrl: string;
  repoUrl: string;
  cloneUrl: string;
  run: RunId;
  url: string;
  temp: string;
}

export function readWorkflowJob(env: NodeJS.ProcessEnv): WorkflowJob {
  const missing = ["GITHUB_EVENT_NAME", "GITHUB_EVENT_PATH", "GITHUB_REPOSITORY", "GITHUB_RUN_ID"].filter(
    (name) => !env[name],
  );
  if (missing.length > 0 || !existsSync(env.GITHUB_EVENT_PATH ?? "")) {
    throw new Problem({
      what: `Slipway's action cannot run without ${missing.join(", ") || "the event's file"}.`,
      fix: "Run it as a step of a GitHub workflow. In a terminal, use the `slipway` command.",
    });
  }
  const payload = readEventPayload(env.GITHUB_EVENT_PATH ?? "");
  const [owner = "", repo = ""] = env.GITHUB_REPOSITORY?.split("/") ?? [];
  const repoUrl = `${(env.GITHUB_SERVER_URL ?? "https://github.com").replace(/\/$/, "")}/${owner}/${repo}`;
  const run = { run: parseInt(env.GITHUB_RUN_ID ?? ""), attempt: parseInt(env.GITHUB_RUN_ATTEMPT ?? "") || 1 };
  const defaultBranch = payload.repository?.default_branch;
  return {
    event: { name: env.GITHUB_EVENT_NAME ?? "", payload },
    owner,
    repo,
    defaultBranch: typeof defaultBranch === "string" ? defaultBranch : undefined,
    apiUrl: env.GITHUB_API_URL ?? "https://api.github.com",
    repoUrl,
    cloneUrl: `${repoUrl}.git`,
    run,
    url: `${repoUrl}/actions/runs/${run.run}${run.attempt > 1 ? `/attempts/${run.attempt}` : ""}`,
    temp: env.RUNNER_TEMP || tmpdir(),
  };
}

function readEventPayload(file: string): { repository?: { default_branch?: unknown } } {
  try {
    return { ...(JSON.parse(readFileSync(file, "utf8")) as object) };
  } catch {
    throw new Problem({
      what: "The event's file is not JSON.",
      fix: "Check that GITHUB_EVENT_PATH points to the event as GitHub sent it.",
    });
  }
}

/** What the main step may save for the post step. No child inherits it. */
export const SAVED_STATE = ["job", "gate"] as const;

/** `post-if` in action.yml reads it. All of a job's steps share it, so what an earlier one needs is never taken back. */
const POST_STEP = "SLIPWAY_POST_STEP";
const leftToPostStep = new Set<string>(process.env[POST_STEP] === "needed" ? ["an earlier step"] : []);

/** The post step gets it as `STATE_<name>`, and is not started when all is empty. */
function saveForPostStep(name: (typeof SAVED_STATE)[number], value: string): void {
  if (value) leftToPostStep.add(name);
  else leftToPostStep.delete(name);
  if (process.env.GITHUB_ENV) core.exportVariable(POST_STEP, leftToPostStep.size > 0 ? "needed" : "skip");
  core.saveState(name, value);
}

export const runner = {
  input: (name: string): string | undefined => core.getInput(name) || undefined,
  /** The text must not contain workflow commands. Text from `report/` never does. */
  log: core.info,
  notice: (text: string) => core.notice(text),
  warn: (text: string) => core.warning(text),
  output: core.setOutput,
  save: saveForPostStep,

  annotate({ at, what, fix }: Finding): void {
    core.error(`${what} ${fix}`, { file: at?.file, startLine: at?.line, title: at?.key });
  },

  /** Whole sections are left out when there is no room, because truncating one could leave a code fence open. */
  summarise(sections: string[]): void {
    const file = process.env.GITHUB_STEP_SUMMARY;
    let room = MAX_SUMMARY_BYTES;
    for (const section of sections.filter(Boolean)) {
      const size = Buffer.byteLength(section) + 1;
      if (!file || size > room) continue;
      appendFileSync(file, `${section}\n`);
      room -= size;
    }
  },
};
