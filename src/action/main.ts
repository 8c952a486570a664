import { randomUUID } from "node:crypto";
import { join, resolve } from "node:path";
import type { PrefilterEvent } from "../event/prefilter.ts";
import { mightContainCommand } from "../event/parse.ts";
import type { Trigger } from "../event/trigger.ts";
import type { ActionContext } from "../flows/action-context.ts";
import { reportFleet, routeFleet, runFleetJob, type FleetReport } from "../flows/fleet/modes.ts";
import { readResume } from "../flows/fleet/resume.ts";
import { reconcile } from "../flows/reconcile.ts";
import { readWorkflowJob, runner, type WorkflowJob } from "../github/runner.ts";
import { ReadOnlyToken } from "../model/forge.ts";
import { findingsOf, type Finding } from "../model/problem.ts";
import { listenForCancel } from "../system/signals.ts";
import { createActionContext } from "./context.ts";
import { readActionInputs, type ActionInputs } from "./inputs.ts";
import { finishStep } from "./outputs.ts";

export async function main(): Promise<void> {
  let trigger: Trigger | undefined;
  try {
    const job = await readWorkflowJob(process.env);
    if (hasNoCommand(job)) return;
    const signal = listenForCancel(() => runner.log("Cancelled. Waiting for the engines to stop."));
    const inputs = readActionInputs(runner.input, process.env);
    const wired = await createActionContext(job, inputs, randomUUID(), signal);
    trigger = wired.trigger;
    const report = await act(wired.context, trigger, inputs, job);
    const { results, findings, dispatch, resume, note = "" } = report;
    if (dispatch) runner.log(`To ${dispatch.phase}: ${dispatch.jobs.flatMap(({ clusters }) => clusters).join(", ")}`);
    else if (results.length + findings.length === 0) runner.log(`Nothing to plan or apply. ${note}`.trim());
    if (resume) runner.log("There is more to do, in another run of the workflow.");
    finishStep(report);
    if (report.results.every(({ findings }) => findings.length === 0)) runner.save("job", "");
  } catch (error) {
    if (error instanceof ReadOnlyToken && trigger && "readOnly" in trigger && trigger.readOnly) {
      runner.notice(READ_ONLY);
      finishStep({ results: [], findings: [], summary: [READ_ONLY] });
    } else finishStep({ results: [], findings: explain(error), summary: [] });
  }
}

function act(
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

const READ_ONLY =
  "GitHub gives a fork's or Dependabot's pull request a read-only token, so this run can record nothing. " +
  "Somebody with write access can comment `/ok-to-test SHA` on a fork's, or `/plan` on Dependabot's.";

/** A line that looked like a command may stand in a quote or in code. */
function hasNoCommand({ event }: WorkflowJob): boolean {
  const { comment } = event.payload as PrefilterEvent;
  return event.name === "issue_comment" && comment?.user?.type !== "Bot" && !mightContainCommand(comment?.body ?? "");
}

export function explain(error: unknown): Finding[] {
  if (!(error instanceof ReadOnlyToken)) return findingsOf(error);
  const fix =
    "Give the job the `permissions` of the README's workflow: write for contents, issues, pull-requests and statuses, and read for actions.";
  return [{ what: error.message, fix }];
}
