import { randomUUID } from "node:crypto";
import { mightCommand } from "../event/parse.ts";
import type { Glimpse } from "../event/glance.ts";
import type { Trigger } from "../event/trigger.ts";
import { reconcile } from "../flows/reconcile.ts";
import { jobOf, runner, type Job } from "../github/runner.ts";
import { ReadOnlyToken } from "../model/forge.ts";
import { findingsOf, type Finding } from "../model/problem.ts";
import { cancellation } from "../system/signals.ts";
import { conclude } from "./conclude.ts";
import { readInputs } from "./inputs.ts";
import { wire } from "./wire.ts";

export async function main(): Promise<void> {
  let trigger: Trigger | undefined;
  try {
    const job = jobOf(process.env);
    if (hasNoCommand(job)) return;
    const signal = cancellation(() => runner.log("Cancelled. Waiting for the engines to stop."));
    const wired = await wire(job, readInputs(runner.input, process.env), randomUUID(), signal);
    trigger = wired.trigger;
    const { note, ...report } = await reconcile(wired.hub, trigger);
    if (report.results.length + report.findings.length === 0)
      runner.log(`Nothing to plan or apply. ${note ?? ""}`.trim());
    conclude(report);
    if (report.results.every(({ findings }) => findings.length === 0)) runner.save("job", "");
  } catch (error) {
    if (error instanceof ReadOnlyToken && trigger && "readOnly" in trigger && trigger.readOnly) {
      runner.notice(READ_ONLY);
      conclude({ results: [], findings: [], summary: [READ_ONLY] });
    } else conclude({ results: [], findings: explain(error), summary: [] });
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
