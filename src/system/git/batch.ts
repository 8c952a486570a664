import { setImmediate as nextTurn } from "node:timers/promises";

/**
 * Serves the calls of one turn of the event loop with one call of `run`, which begins after all of them. With a
 * `queue`, those that come while it waits there join too.
 */
export function batched<K, V>(
  run: (keys: K[]) => Promise<V>,
  queue: (task: () => Promise<V>) => Promise<V> = (task) => task(),
): (keys: K[]) => Promise<V> {
  let open: { keys: Set<K>; result: Promise<V> } | undefined;
  return (keys) => {
    if (!open) {
      const all = new Set<K>();
      const close = () => {
        open = undefined;
        return run([...all]);
      };
      open = { keys: all, result: nextTurn().then(() => queue(close)) };
    }
    for (const key of keys) open.keys.add(key);
    return open.result;
  };
}
