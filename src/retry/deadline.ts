import type { Clock } from "../model/clock.ts";

export interface Deadline {
  clock: Clock;
  timeoutMs: number;
  /** Cancels the task, whatever time it has left. */
  signal: AbortSignal;
  /** Called when the time is up. Returns more milliseconds, or `undefined` to time out. */
  extend?(): number | undefined;
}

/** Runs a task that stops when its signal aborts, and waits for it to have stopped. */
export async function within<T>(
  deadline: Deadline,
  task: (signal: AbortSignal) => Promise<T>,
): Promise<{ value: T; timedOut: boolean }> {
  const timer = new AbortController();
  const expire = (): void => {
    const extraMs = deadline.signal.aborted ? undefined : deadline.extend?.();
    if (extraMs === undefined) timer.abort();
    else cancelTimer = deadline.clock.after(extraMs, expire);
  };
  let cancelTimer = deadline.clock.after(deadline.timeoutMs, expire);
  try {
    const value = await task(AbortSignal.any([deadline.signal, timer.signal]));
    return { value, timedOut: timer.signal.aborted };
  } finally {
    cancelTimer();
  }
}
