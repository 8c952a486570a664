import type { Clock } from "../model/clock.ts";

/** Node fires a timer that is longer than this immediately. */
const MAX_TIMER_MS = 2 ** 31 - 1;

function after(ms: number, fire: () => void): () => void {
  let timer: NodeJS.Timeout;
  const wait = (left: number) => {
    timer = left > MAX_TIMER_MS ? setTimeout(wait, MAX_TIMER_MS, left - MAX_TIMER_MS) : setTimeout(fire, left);
  };
  wait(Math.max(0, ms));
  return () => clearTimeout(timer);
}

function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  if (signal?.aborted) return Promise.resolve();
  return new Promise((resolve) => {
    const cancel = after(ms, wake);
    signal?.addEventListener("abort", wake);
    function wake() {
      cancel();
      signal?.removeEventListener("abort", wake);
      resolve();
    }
  });
}

export const systemClock: Clock = { now: () => Date.now(), sleep, after, random: () => Math.random() };
