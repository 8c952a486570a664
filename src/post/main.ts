import { conclude } from "../action/conclude.ts";
import { readInputs } from "../action/inputs.ts";
import { explain } from "../action/main.ts";
import { foldersOf, wire } from "../action/wire.ts";
import { recover } from "../flows/recover.ts";
import { jobOf, runner } from "../github/runner.ts";
import { awaitOrphans } from "../system/shell.ts";

/** Finishes what the main step of the job `id` was killed in the middle of. */
export async function main(id: string): Promise<void> {
  try {
    const job = await jobOf(process.env);
    await awaitOrphans(foldersOf(job).children);
    const inputs = { ...readInputs(runner.input, process.env), deadlineMs: undefined };
    const { hub } = await wire(job, inputs, id, new AbortController().signal);
    const report = await recover(hub);
    if (report.results.length > 0) conclude(report);
  } catch (error) {
    conclude({ results: [], findings: explain(error), summary: [] });
  }
}
