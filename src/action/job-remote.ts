// The adapters that reach the repository. They load little, so that they can be at work while the rest is loading.
import { join } from "node:path";
import type { WorkflowJob } from "../github/runner.ts";
import { openLedgerRemote } from "../ledger/remote.ts";
import { systemClock as clock } from "../system/clock.ts";
import { openRemoteRepo } from "../system/git/remote.ts";
import { connectServer } from "../system/git/server.ts";
import { systemShell } from "../system/shell.ts";
import type { ActionInputs } from "./inputs.ts";
import { createLogin } from "./login.ts";
import { withoutActionVariables } from "./own-variables.ts";

export type JobRemote = ReturnType<typeof openJobRemote>;

/** The same folders in every run, because paths inside them can end up in an engine's state. */
export function jobFolders({ temp }: WorkflowJob) {
  const home = join(temp, "slipway");
  return { git: home, children: join(home, "children"), scratch: join(home, "scratch") };
}

/** `onSent` is told when a request to the git server has left this process. */
export function openJobRemote(job: WorkflowJob, inputs: ActionInputs, onSent?: () => void) {
  const login = createLogin(job, inputs, process.env, clock);
  const folders = jobFolders(job);
  const env = withoutActionVariables(process.env);
  const shell = systemShell({ env, dir: folders.children, withheld: [...login.withheld, inputs.hashKey ?? ""] });
  const connection = { url: job.cloneUrl, token: login.token, env: shell.env };
  const server = connectServer({ ...connection, onSent });
  const remote = { ...connection, server, dir: folders.git, clock };
  return { login, env, shell, remote, repo: openRemoteRepo(remote), ledgerRemote: openLedgerRemote(remote) };
}
