import { randomUUID } from "node:crypto";
import { join, resolve } from "node:path";
import type { PrefilterEvent } from "../event/prefilter.ts";
import { mightContainCommand } from "../event/parse.ts";
import type { Trigger } from "../event/trigger.ts";
import type { ActionContext } from "../flows/action-context.ts";
import { reportFleet, routeFleet, type FleetReport } from "../flows/fleet/modes.ts";
import { readResume } from "../flows/fleet/resume.ts";
import { runFleetJob } from "../flows/fleet/run-job.ts";
import { finishNotices } from "../flows/notify/send-notices.ts";
import { reconcile } from "../flows/reconcile.ts";
import { readWorkflowJob, runner, type WorkflowJob } from "../github/runner.ts";
import { ReadOnlyToken } from "../model/forge.ts";
import { findingsOf } from "../model/problem.ts";
import { findingsSummary } from "../report/findings-summary.ts";
import { listenForCancel } from "../system/signals.ts";
import { createActionContext } from "./context.ts";
import type { ActionInputs } from "./inputs.ts";
import type { JobAdapters } from "./job-forge.ts";
import { readJobInputs } from "./job-inputs.ts";
import { finishStep } from "./outputs.ts";
import { setEmptyReport } from "./report-file.ts";

/** As the saved state `gate`, in place of a commit: the one that the event is about. */
export const GATE_OF_EVENT = "event";

export async function runAction(opened?: JobAdapters): Promise<void> {
  let trigger: Trigger | undefined;
  let context: ActionContext | undefined;
  try {
    const job = readWorkflowJob(process.env);
    if (hasNoCommand(job)) {
      setEmptyReport();
      return;
    }
    const signal = listenForCancel(() => runner.log("Cancelled. Waiting for the engines to stop."));
    const inputs = readJobInputs(job);
    ({ context, trigger } = await createActionContext(job, inputs, randomUUID(), signal, opened));
    // If this step fails or is killed, the post step sets the status. A fleet's `report` does that for its `run` jobs.
    if ("number" in trigger && inputs.mode !== "run") runner.save("gate", GATE_OF_EVENT);
    const onPlanning = (commit: string) => runner.save("gate", commit);
    const report = await runMode({ ...context, onPlanning }, trigger, inputs, job);
    runner.save("gate", "");
    const { results, findings, dispatch, resume, note = "" } = report;
    if (dispatch?.phase === "resume") runner.log("The work is left to a run on the default branch.");
    else if (dispatch)
      runner.log(`To ${dispatch.phase}: ${dispatch.jobs.flatMap(({ clusters }) => clusters).join(", ")}`);
    else if (results.length + findings.length === 0) runner.log(`Nothing to plan or apply. ${note}`.trim());
    if (resume) runner.log("There is more to do, in another run of the workflow.");
    finishStep(report);
    if (report.results.every(({ findings }) => findings.length === 0)) runner.save("job", "");
  } catch (error) {
    if (error instanceof ReadOnlyToken && trigger && "readOnly" in trigger && trigger.readOnly) {
      runner.save("gate", "");
      runner.notice(READ_ONLY_NOTICE);
      finishStep({ results: [], findings: [], summary: [READ_ONLY_NOTICE] });
    } else {
      const findings = findingsOf(error);
      finishStep({ results: [], findings, summary: [findingsSummary(findings)] });
    }
  }
  if (context) await finishNotices(context);
}

function runMode(
  context: ActionContext,
  trigger: Trigger,
  inputs: ActionInputs,
  { temp }: WorkflowJob,
): Promise<FleetReport> {
  const { mode, resultsDir = join(temp, "slipway-results"), routeDigest: digest, resume } = inputs;
  const dir = resolve(resultsDir);
  switch (mode) {
    case "auto":
      return reconcile(context, trigger);
    case "route":
      return routeFleet(context, trigger, dir, resume === undefined ? undefined : readResume(resume));
    case "run":
      return runFleetJob(context, { dir, digest });
    case "report":
      return reportFleet(context, { dir, digest });
  }
}

const READ_ONLY_NOTICE =
  "GitHub gave this run of a fork's or Dependabot's pull request a read-only token, so it can record nothing. " +
  "Somebody with write access can comment `/ok-to-test SHA` on a fork's, or `/plan` on Dependabot's.";

/** The prefilter lets through what looks like a command, even inside a quote or a code block. */
function hasNoCommand({ event }: WorkflowJob): boolean {
  const { comment } = event.payload as PrefilterEvent;
  return event.name === "issue_comment" && comment?.user?.type !== "Bot" && !mightContainCommand(comment?.body ?? "");
}
