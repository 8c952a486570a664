import { enginesOnDemand } from "../engines/on-demand.ts";
import { parseTrigger, type Trigger } from "../event/trigger.ts";
import type { ActionContext } from "../flows/action-context.ts";
import { createOriginFinder } from "../flows/default-branch/commit-origins.ts";
import { runner, type WorkflowJob } from "../github/runner.ts";
import { systemProbe } from "../kube/probe.ts";
import { batchedLedger } from "../ledger/batched.ts";
import { branchLedger } from "../ledger/branch.ts";
import type { Host } from "../model/host.ts";
import { progressLine } from "../report/terminal.ts";
import { systemClock as clock } from "../system/clock.ts";
import { systemDisk } from "../system/disk.ts";
import { createSecrets } from "../system/secrets.ts";
import { listWebhookSecrets } from "../system/webhook.ts";
import type { ActionInputs } from "./inputs.ts";
import { withForge } from "./job-forge.ts";
import { jobFolders, openJobRemote } from "./job-remote.ts";
import { openNotifier } from "./notifier.ts";

/** Builds the adapters for GitHub and this machine. `jobId` distinguishes this job from the others of its run. */
export async function createActionContext(
  job: WorkflowJob,
  inputs: ActionInputs,
  jobId: string,
  signal: AbortSignal,
  { login, env, shell, remote, repo, ledgerRemote, forge } = withForge(job, openJobRemote(job, inputs)),
): Promise<{ context: ActionContext; trigger: Trigger }> {
  const { hashKey, notifyUrl } = inputs;
  const webhookSecrets = notifyUrl === undefined ? [] : listWebhookSecrets(notifyUrl);
  const host: Host = {
    shell,
    disk: systemDisk,
    clock,
    ...enginesOnDemand(shell),
    probe: systemProbe(shell),
    newSecrets() {
      const secrets = createSecrets({ hashKey });
      login.hideIn(secrets);
      for (const value of webhookSecrets) secrets.add(value);
      return secrets;
    },
    disposable: true,
    scratch: jobFolders(job).scratch,
    signal,
    deadline: inputs.deadlineMs === undefined ? undefined : clock.now() + inputs.deadlineMs,
    onProgress: (progress) => runner.log(progressLine(progress)),
  };

  const branch = await forge.defaultBranch();
  const trigger = parseTrigger(job.event.name, job.event.payload, branch);
  const push = trigger.kind === "push" ? trigger.push : undefined;
  const context: ActionContext = {
    host,
    forge,
    repo,
    ledger: batchedLedger(branchLedger(remote, ledgerRemote)),
    origins: createOriginFinder({ repo, forge, clock, branch, push }),
    branch,
    run: job.run,
    job: jobId,
    url: job.url,
    push,
    only: inputs.clusters,
    parallel: inputs.parallel,
    assetsParent: inputs.assetsDir,
    notifier: notifyUrl === undefined ? undefined : openNotifier(notifyUrl, job, env, clock),
    onLock: () => runner.save("job", jobId),
  };
  return { context, trigger };
}
