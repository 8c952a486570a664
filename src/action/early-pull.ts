// The first half of the code. What it does not use itself is here to be loaded while the first requests are on their way.
import "../ledger/branch.ts";
import "../spec/discover.ts";
import { parseTrigger } from "../event/trigger.ts";
import { unlessThrown } from "../lib/unless-thrown.ts";
import type { EarlyFetch } from "./early-fetch.ts";
import { withForge, type JobAdapters } from "./job-forge.ts";
import { keepAnswer } from "./keep-answer.ts";

/** Gives the adapters, whose forge has been asked for the event's pull request. What fails here, the action reports later. */
export function askForPull({ job, branch, opened }: EarlyFetch): JobAdapters | undefined {
  return unlessThrown(() => {
    const trigger = parseTrigger(job.event.name, job.event.payload, branch);
    const adapters = withForge(job, opened);
    if (trigger.kind !== "pull") return adapters;
    const { forge } = adapters;
    const takePull = keepAnswer(trigger.number, forge.pull(trigger.number), opened.remote.clock);
    return { ...adapters, forge: { ...forge, pull: (number) => takePull(number) ?? forge.pull(number) } };
  });
}
