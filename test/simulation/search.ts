import { runSchedule } from "./schedule.ts";

/** How many schedules `npm test` runs. */
export const SCHEDULES = 2000;

/** What a fair share of the schedules must come to, or else the checks would have little to check. */
const EXPECTED = [
  ["did create", "did update", "did replace", "did delete", "did replace of a tainted object"],
  ["run dropped", "run repeated", "runs overlap", "run cancelled", "run killed", "run lost", "run outage", "post step"],
  ["revert", "direct push", "teardown", "change by hand", "/hold", "/approve cancel", "--replace"],
  ["ends applied", "freed by /approve", "freed by /retry", "freed by /unhold", "freed by /unlock", "freed by /apply"],
  ["rename", "rename beside an open pull request", "rule of a former name met"],
  ["rule apply met", "rule requireLgtm met", "freed by /lgtm", "did create in a deferred stage"],
  ["break-glass applied", "break-glass failed", "break-glass postponed", "break-glass under an issue"],
  ["--replace withdrawn", "merge with an approved change off the screen"],
  ["did follow an output by varsFrom", "did follow an output by remote state"],
  ["did script", "script with a repeated line"],
  ["ignore edited", "ignored file edited after the approval", "ignored file ran"],
  ["issue closed by hand", "differs, and is in sight", "force-push that squashes", "force-push that drops commits"],
  ["fleet job", "fleet job late", "fleet job rejected", "fleet job run again", "fleet run chained"],
  ["start after a freeze", "start in a window", "start after a soak", "wait ended by itself"],
  ["dashboard edited", "dashboard closed", "dashboard /status", "dashboard /retry", "dashboard /approve"],
  ["freed as the dashboard says", "dashboard right at the end"],
  ["start in an emergency", 'change listed under "Review the emergency"', "did what a plan rule let through"],
  ['change listed under "Review the break-glass apply"', "partly applied"],
  ["applied before the merge", "pull request closed", "pull request reopened", "rolled back when asked"],
  ["edits to a cluster taken back"],
  ["did create in a preview", "did update in a preview", "did delete in a preview", "previews side by side"],
  [
    "teardown of an ended preview",
    "teardown of an expired preview",
    "teardown finished on its issue",
    "preview reviewed",
  ],
  ["threads pruned", "any thread pruned", "pruned thread read", "journal archived"],
  ["outcome: done", "outcome: destroyed", "outcome: tainted", "outcome: failed", "outcome: never started"],
].flat();

export interface Failure {
  seed: number;
  message: string;
  /** The length of its trace. */
  lines: number;
}

export interface Findings {
  failures: Failure[];
  /** How often each event occurred. */
  counts: Map<string, number>;
}

export async function runSeeds(seeds: number[]): Promise<Findings> {
  const found: Findings = { failures: [], counts: new Map() };
  for (const seed of seeds) {
    const { failure, trace } = await runSchedule(seed, { counts: found.counts });
    if (failure) found.failures.push({ seed, message: failure.message, lines: trace.length });
  }
  return found;
}

export function findRareEvents(counts: Findings["counts"]): string[] {
  return EXPECTED.filter((what) => (counts.get(what) ?? 0) < 5);
}

export function describeFailure({ seed, message }: Failure): string {
  return `Seed ${seed}: ${message}`;
}

function findShortest(failures: Failure[]): Failure {
  return failures.reduce((best, one) => (one.lines < best.lines ? one : best));
}

export function replayAdvice(failures: Failure[]): string {
  return `${failures.length} failed. Replay the shortest: npm run simulate -- --seed ${findShortest(failures).seed}`;
}
