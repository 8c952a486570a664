import { createGitHubForge } from "../github/forge.ts";
import { runner, type WorkflowJob } from "../github/runner.ts";
import type { Forge } from "../model/forge.ts";
import type { JobRemote } from "./job-remote.ts";

export type JobAdapters = JobRemote & { forge: Forge };

export function withForge(job: WorkflowJob, opened: JobRemote): JobAdapters {
  const { login, env, remote } = opened;
  const forge = createGitHubForge({ ...job, token: login.token, clock: remote.clock, env, log: runner.log });
  return { ...opened, forge };
}
