import type { Clock } from "../model/clock.ts";

export interface Polling {
  clock: Clock;
  signal?: AbortSignal;
  /** Without it, polling goes on until `signal` aborts. */
  forMs?: number;
  firstMs?: number;
  longestMs?: number;
}

/** Calls `check` at growing intervals until `done` accepts its result. Returns the last result, accepted or not. */
export async function poll<T>(polling: Polling, check: () => Promise<T>, done: (result: T) => boolean): Promise<T> {
  const { clock, signal, forMs = Infinity, firstMs = 100, longestMs = 5000 } = polling;
  const end = clock.now() + forMs;
  for (let wait = firstMs; ; wait = Math.min(wait * 1.5, longestMs)) {
    const result = await check();
    if (done(result) || signal?.aborted || clock.now() >= end) return result;
    await clock.sleep(Math.min(wait, end - clock.now()), signal);
    if (signal?.aborted) return result;
  }
}
