import type { Clock } from "../model/clock.ts";

export interface Deadline {
  clock: Clock;
  timeoutMs: number;
  /** Cancels the task, whatever time it has left. */
  signal: AbortSignal;
  /** Asked when the time is up. It gives more time, or nothing. */
  extend?(): number | undefined;
}

/** Runs a task that stops when its signal aborts, and waits for it to have stopped. */
export async function within<T>(
  deadline: Deadline,
  task: (signal: AbortSignal) => Promise<T>,
): Promise<{ value: T; timedOut: boolean }> {
  const timer = new AbortController();
  const expire = (): void => {
    const more = deadline.signal.aborted ? undefined : deadline.extend?.();
    if (more === undefined) timer.abort();
    else disarm = deadline.clock.after(more, expire);
  };
  let disarm = deadline.clock.after(deadline.timeoutMs, expire);
  try {
    const value = await task(AbortSignal.any([deadline.signal, timer.signal]));
    return { value, timedOut: timer.signal.aborted };
  } finally {
    disarm();
  }
}
