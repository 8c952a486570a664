import { randomUUID } from "node:crypto";
import { join, resolve } from "node:path";
import { mightCommand } from "../event/parse.ts";
import type { Glimpse } from "../event/glance.ts";
import type { Trigger } from "../event/trigger.ts";
import { readResume } from "../flows/fleet-resume.ts";
import { reportFleet, routeFleet, runFleetJob, type FleetReport } from "../flows/fleet.ts";
import type { Hub } from "../flows/hub.ts";
import { reconcile } from "../flows/reconcile.ts";
import { jobOf, runner, type Job } from "../github/runner.ts";
import { ReadOnlyToken } from "../model/forge.ts";
import { findingsOf, type Finding } from "../model/problem.ts";
import { cancellation } from "../system/signals.ts";
import { conclude } from "./conclude.ts";
import { readInputs, type Inputs } from "./inputs.ts";
import { wire } from "./wire.ts";

export async function main(): Promise<void> {
  let trigger: Trigger | undefined;
  try {
    const job = await jobOf(process.env);
    if (hasNoCommand(job)) return;
    const signal = cancellation(() => runner.log("Cancelled. Waiting for the engines to stop."));
    const inputs = readInputs(runner.input, process.env);
    const wired = await wire(job, inputs, randomUUID(), signal);
    trigger = wired.trigger;
    const report = await act(wired.hub, trigger, inputs, job);
    const { results, findings, dispatch, resume, note = "" } = report;
    if (dispatch) runner.log(`To ${dispatch.phase}: ${dispatch.jobs.flatMap(({ clusters }) => clusters).join(", ")}`);
    else if (results.length + findings.length === 0) runner.log(`Nothing to plan or apply. ${note}`.trim());
    if (resume) runner.log("There is more to do, in another run of the workflow.");
    conclude(report);
    if (report.results.every(({ findings }) => findings.length === 0)) runner.save("job", "");
  } catch (error) {
    if (error instanceof ReadOnlyToken && trigger && "readOnly" in trigger && trigger.readOnly) {
      runner.notice(READ_ONLY);
      conclude({ results: [], findings: [], summary: [READ_ONLY] });
    } else conclude({ results: [], findings: explain(error), summary: [] });
  }
}

function act(hub: Hub, trigger: Trigger, inputs: Inputs, { temp }: Job): Promise<FleetReport> {
  const { mode, resultsDir = join(temp, "slipway-results"), routeDigest: digest, resume } = inputs;
  const dir = resolve(resultsDir);
  switch (mode) {
    case "auto":
      return reconcile(hub, trigger);
    case "route":
      return routeFleet(hub, trigger, dir, resume === undefined ? undefined : readResume(resume));
    case "run":
      return runFleetJob(hub, { dir, digest });
    case "report":
      return reportFleet(hub, { dir, digest });
  }
}

const READ_ONLY =
  "GitHub gives a fork's or Dependabot's pull request a read-only token, so this run can record nothing. " +
  "Somebody with write access can comment `/ok-to-test SHA` on a fork's, or `/plan` on Dependabot's.";

/** A line that looked like a command may stand in a quote or in code. */
function hasNoCommand({ event }: Job): boolean {
  const { comment } = event.payload as Glimpse;
  return event.name === "issue_comment" && comment?.user?.type !== "Bot" && !mightCommand(comment?.body ?? "");
}

export function explain(error: unknown): Finding[] {
  if (!(error instanceof ReadOnlyToken)) return findingsOf(error);
  const fix =
    "Give the job the `permissions` of the README's workflow: write for contents, issues, pull-requests and statuses, and read for actions.";
  return [{ what: error.message, fix }];
}
