export interface Clock {
  /** Milliseconds since the epoch. */
  now(): number;
  /** Resolves after `ms`, or as soon as `signal` aborts. */
  sleep(ms: number, signal?: AbortSignal): Promise<void>;
  /** Calls `fire` after `ms`, unless the function that it returns is called first. */
  after(ms: number, fire: () => void): () => void;
  /** In [0, 1), for jitter. */
  random(): number;
}
