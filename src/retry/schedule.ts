import type { RetryPolicy } from "../model/cluster.ts";

const MAX_BACKOFF_MS = 5 * 60_000;

/** The timeout for attempt `n` of a step. Attempts count from 1. */
export function timeoutOf({ timeoutMs, extend, maxTimeoutMs }: RetryPolicy, n: number): number {
  return Math.round(Math.min(timeoutMs * extend ** (n - 1), maxTimeoutMs));
}

/** The wait after attempt `n` failed: it doubles each time, and `random` in [0, 1) adds up to 25% jitter each way. */
export function backoffOf({ backoffMs }: RetryPolicy, n: number, random: number): number {
  const base = Math.min(backoffMs * 2 ** (n - 1), Math.max(backoffMs, MAX_BACKOFF_MS));
  return Math.round(base * (0.75 + random / 2));
}
