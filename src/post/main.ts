import { createActionContext, jobFolders } from "../action/context.ts";
import { readJobInputs } from "../action/main.ts";
import { finishStep } from "../action/outputs.ts";
import { runPostStep } from "../flows/default-branch/post-step.ts";
import { readWorkflowJob } from "../github/runner.ts";
import { findingsOf } from "../model/problem.ts";
import { stopOrphanedChildren } from "../system/children.ts";

/** Cleans up after a main step that was killed. `jobId` is the ID that the main step saved. */
export async function runPost(jobId: string): Promise<void> {
  try {
    const job = await readWorkflowJob(process.env);
    await stopOrphanedChildren(jobFolders(job).children);
    const inputs = { ...readJobInputs(job), deadlineMs: undefined };
    const { context } = await createActionContext(job, inputs, jobId, new AbortController().signal);
    const report = await runPostStep(context);
    if (report.results.length > 0) finishStep(report);
  } catch (error) {
    finishStep({ results: [], findings: findingsOf(error), summary: [] });
  }
}
