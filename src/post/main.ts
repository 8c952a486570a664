import { createActionContext, foldersOf } from "../action/context.ts";
import { readActionInputs } from "../action/inputs.ts";
import { explain } from "../action/main.ts";
import { finishStep } from "../action/outputs.ts";
import { runPostStep } from "../flows/default-branch/post-step.ts";
import { readWorkflowJob, runner } from "../github/runner.ts";
import { stopOrphanedChildren } from "../system/shell.ts";

/** Finishes what the main step of the job `id` was killed in the middle of. */
export async function main(id: string): Promise<void> {
  try {
    const job = await readWorkflowJob(process.env);
    await stopOrphanedChildren(foldersOf(job).children);
    const inputs = { ...readActionInputs(runner.input, process.env), deadlineMs: undefined };
    const { context } = await createActionContext(job, inputs, id, new AbortController().signal);
    const report = await runPostStep(context);
    if (report.results.length > 0) finishStep(report);
  } catch (error) {
    finishStep({ results: [], findings: explain(error), summary: [] });
  }
}
