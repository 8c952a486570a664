import { setImmediate as nextTurn } from "node:timers/promises";
import type { LimitFunction } from "p-limit";
import { gatherCalls } from "../../lib/batch.ts";

/** One request serves the calls of a turn of the event loop, and those that come while it waits for `limit`. */
export function batched<K, V>(run: (keys: K[]) => Promise<V>, limit?: LimitFunction): (keys: K[]) => Promise<V> {
  const add = gatherCalls(
    (calls: K[][]) => run([...new Set(calls.flat())]),
    (task) => nextTurn().then(() => (limit ? limit(task) : task())),
  );
  return (keys) => add(keys).result;
}
