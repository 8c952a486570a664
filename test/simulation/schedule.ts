import { runFinalChecks } from "./final-checks.ts";
import { Violation } from "./scheduler.ts";
import { World, type Options } from "./world.ts";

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
    world.previews.begin();
    await world.scheduler.drain();
    await runFinalChecks(world);
    return { seed, trace };
  } catch (error) {
    const { message, stack = message } = error as Error;
    const failure = error instanceof Violation ? { check: error.check, message } : { check: "crash", message: stack };
    return { seed, trace, failure };
  }
}
