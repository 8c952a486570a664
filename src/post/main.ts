import { createActionContext } from "../action/context.ts";
import { readJobInputs } from "../action/job-inputs.ts";
import { jobFolders } from "../action/job-remote.ts";
import { GATE_OF_EVENT } from "../action/main.ts";
import { finishStep } from "../action/outputs.ts";
import { runPostStep } from "../flows/default-branch/post-step.ts";
import { finishNotices } from "../flows/notify/send-notices.ts";
import { failUnfinishedGate } from "../flows/pull-request/unfinished-gate.ts";
import { readWorkflowJob, runner } from "../github/runner.ts";
import { findingsOf } from "../model/problem.ts";
import { findingsText } from "../report/terminal.ts";
import { stopOrphanedChildren } from "../system/children.ts";

/** Cleans up after a main step that failed or was killed. `saved` is what that step saved. */
export async function runPost(saved: { job?: string; gate?: string }): Promise<void> {
  try {
    const job = readWorkflowJob(process.env);
    await stopOrphanedChildren(jobFolders(job).children);
    const inputs = { ...readJobInputs(job), deadlineMs: undefined };
    const { context, trigger } = await createActionContext(job, inputs, saved.job ?? "", new AbortController().signal);
    if (saved.job) {
      const report = await runPostStep(context).finally(() => finishNotices(context));
      if (report.results.length > 0) finishStep(report);
    }
    // What stops this has most likely stopped the main step, which has reported it.
    if (saved.gate) {
      await failUnfinishedGate(context, trigger, saved.gate === GATE_OF_EVENT ? undefined : saved.gate).catch(
        (error: unknown) => runner.log(findingsText(findingsOf(error))),
      );
    }
  } catch (error) {
    finishStep({ results: [], findings: findingsOf(error), summary: [] });
  }
}
