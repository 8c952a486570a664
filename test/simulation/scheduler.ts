import type { Clock } from "../../src/model/clock.ts";
import type { Random } from "./random.ts";

export const SECOND = 1000;
export const START = Date.UTC(2030, 0, 1);
/** No schedule needs a tenth of this, so one that gets here would go on for ever. */
const MAX_STEPS = 50_000;

/** Whoever makes calls. Once it is dead, none of them takes effect or returns. */
export interface Process {
  name: string;
  dead?: boolean;
  /** Asked before each call takes effect. It may kill the process, or throw in the call's place. */
  beforeCall?(call: string): void;
}

interface Step {
  at: number;
  process: Process;
  label: string;
  take(): void;
}

/** A broken promise of Slipway's. `check` names which. */
export class Violation extends Error {
  constructor(
    readonly check: string,
    detail: string,
  ) {
    super(`${check}: ${detail}`);
  }
}

/** Virtual time. Each call waits a seeded while, so calls of different runs take effect in any order. */
export class Scheduler {
  now = START;
  steps = 0;
  readonly trace: string[] = [];
  private queue: Step[] = [];
  private arrived: Step[] = [];
  private failure?: Error;

  constructor(
    private readonly random: Random,
    private readonly verbose: boolean,
  ) {}

  log(who: string, text: string): void {
    this.trace.push(`${((this.now - START) / SECOND).toFixed(1).padStart(7)}s ${who.padEnd(9)} ${text}`);
  }

  /** Ends the schedule. It is not thrown, since Slipway would catch it as an engine's failure. */
  fail(error: Error): void {
    this.failure ??= error;
  }

  call<T>(process: Process, label: string, effect: () => T): Promise<T> {
    return new Promise((resolve, reject: (error: Error) => void) => {
      const take = () => {
        try {
          process.beforeCall?.(label);
          if (process.dead) return;
          if (this.verbose) this.log(process.name, `  ${label}`);
          resolve(effect());
        } catch (error) {
          reject(error as Error);
        }
      };
      this.arrived.push({ at: 0, process, label, take });
    });
  }

  after(process: Process, ms: number, take: () => void): () => void {
    const step = { at: this.now + ms, process, label: "timer", take };
    this.queue.push(step);
    return () => {
      const index = this.queue.indexOf(step);
      if (index >= 0) this.queue.splice(index, 1);
    };
  }

  clockOf(process: Process): Clock {
    return {
      now: () => this.now,
      random: () => (this.now % 997) / 997,
      after: (ms, fire) => this.after(process, ms, fire),
      sleep: (ms, signal) =>
        new Promise((resolve) => {
          if (signal?.aborted) return resolve();
          // Node keeps a combined signal alive while it has a listener, and with it the whole schedule.
          const wake = () => (cancel(), signal?.removeEventListener("abort", wake), resolve());
          const cancel = this.after(process, ms, wake);
          signal?.addEventListener("abort", wake);
        }),
    };
  }

  /** Takes steps until nobody has anything left to do. */
  async drain(): Promise<void> {
    await new Promise(setImmediate);
    for (;;) {
      if (this.failure) throw this.failure;
      const step = this.next();
      if (!step) return;
      if (++this.steps > MAX_STEPS) throw new Violation("comes to rest", `still busy after ${MAX_STEPS} steps`);
      this.now = Math.max(this.now + 1, step.at);
      step.take();
      // A tick that a promise asks for comes once no promise can go on, and costs less than a turn of the event loop.
      await new Promise((resolve) => process.nextTick(resolve));
    }
  }

  private next(): Step | undefined {
    // Caches that outlive a schedule change the order in which parallel calls arrive, which must not change a replay.
    if (this.arrived.length > 1) this.arrived.sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : +(keyOf(a) > keyOf(b))));
    for (const step of this.arrived) {
      step.at = this.now + this.random.between(10, this.random.chance(0.015) ? 40 * SECOND : 400);
      this.queue.push(step);
    }
    this.arrived = [];
    if (this.queue.some(isDead)) this.queue = this.queue.filter((step) => !isDead(step));
    let first = 0;
    for (let index = 1; index < this.queue.length; index++) {
      if (this.queue[index].at < this.queue[first].at) first = index;
    }
    return this.queue.splice(first, 1)[0];
  }
}

function isDead({ process }: Step): boolean {
  return process.dead === true;
}

function keyOf({ process, label }: Step): string {
  return `${process.name} ${label}`;
}
