import type { RetryPolicy } from "../model/cluster.ts";

const LONGEST_BACKOFF_MS = 5 * 60_000;

/** The time that attempt `n` of a step gets. Attempts count from 1. */
export function timeoutOf({ timeoutMs, extend, maxTimeoutMs }: RetryPolicy, n: number): number {
  return Math.round(Math.min(timeoutMs * extend ** (n - 1), maxTimeoutMs));
}

/** The wait after attempt `n` failed: it doubles each time, and `random` in [0, 1) spreads it by a quarter each way. */
export function backoffOf({ backoffMs }: RetryPolicy, n: number, random: number): number {
  const base = Math.min(backoffMs * 2 ** (n - 1), Math.max(backoffMs, LONGEST_BACKOFF_MS));
  return Math.round(base * (0.75 + random / 2));
}
