import { runFinalChecks } from "./final-checks.ts";
import { Violation } from "./scheduler.ts";
import { World, type Options } from "./world.ts";

export const SCHEDULES = Number(process.env.SLIPWAY_SCHEDULES ?? 2000);

export interface ScheduleResult {
  seed: number;
  trace: string[];
  failure?: { check: string; message: string };
}

export async function runSchedule(seed: number, options: Options = {}): Promise<ScheduleResult> {
  const world = new World(seed, options);
  const { trace } = world.scheduler;
  try {
    await world.setUp();
    world.people.begin();
    await world.scheduler.drain();
    await runFinalChecks(world);
    return { seed, trace };
  } catch (error) {
    const { message, stack = message } = error as Error;
    const failure = error instanceof Violation ? { check: error.check, message } : { check: "crash", message: stack };
    return { seed, trace, failure };
  }
}

/** What a fair share of the schedules must come to, or else the checks would have little to check. */
const EXPECTED = [
  ["did create", "did update", "did replace", "did delete", "did replace of a tainted object"],
  ["run dropped", "run repeated", "runs overlap", "run cancelled", "run killed", "run lost", "run outage", "post step"],
  ["revert", "direct push", "teardown", "change by hand", "/hold", "/approve cancel", "--replace"],
  ["ends applied", "freed by /approve", "freed by /retry", "freed by /unhold", "freed by /unlock", "freed by /apply"],
  ["rename", "rename beside an open pull request", "rule of a former name met"],
  ["rule apply met", "rule requireLgtm met", "freed by /lgtm", "did create in a deferred stage"],
  ["break-glass applied", "break-glass failed", "break-glass postponed", "break-glass under an issue"],
].flat();

/** Runs every second seed from `first` on. Two test files share the seeds, so that both cores work. */
export async function runHalf(first: 1 | 2): Promise<{ failureReport: string; rare: string[] }> {
  const counts = new Map<string, number>();
  const failures: ScheduleResult[] = [];
  for (let seed = first; seed <= SCHEDULES; seed += 2) {
    const result = await runSchedule(seed, { counts });
    if (result.failure) failures.push(result);
  }
  return { failureReport: describeFailures(failures), rare: EXPECTED.filter((what) => (counts.get(what) ?? 0) < 5) };
}

/** Every failing seed on a line, and the trace of the shortest. */
function describeFailures(failures: ScheduleResult[]): string {
  const [shortest] = [...failures].sort((a, b) => a.trace.length - b.trace.length);
  if (!shortest) return "";
  return [
    ...failures.slice(0, 20).map(({ seed, failure }) => `Seed ${seed}: ${failure?.message}`),
    `\n${failures.length} failed. Replay: SLIPWAY_SEED=${shortest.seed} npx vitest run test/simulation/replay\n`,
    ...shortest.trace,
    shortest.failure?.message,
  ].join("\n");
}
