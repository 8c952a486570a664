import type { Clock } from "../model/clock.ts";

export interface Polling {
  clock: Clock;
  signal?: AbortSignal;
  /** Without it, polling goes on until `signal` aborts. */
  forMs?: number;
  firstMs?: number;
  longestMs?: number;
}

/** Asks until `done` accepts the answer, less and less often. Gives the last answer, accepted or not. */
export async function poll<T>(polling: Polling, ask: () => Promise<T>, done: (answer: T) => boolean): Promise<T> {
  const { clock, signal, forMs = Infinity, firstMs = 100, longestMs = 5000 } = polling;
  const end = clock.now() + forMs;
  for (let wait = firstMs; ; wait = Math.min(wait * 1.5, longestMs)) {
    const answer = await ask();
    if (done(answer) || signal?.aborted || clock.now() >= end) return answer;
    await clock.sleep(Math.min(wait, end - clock.now()), signal);
    if (signal?.aborted) return answer;
  }
}
