interface MemoStore<K, V> {
  get(key: K): V | undefined;
  set(key: K, value: V): unknown;
}

/** Returns the stored value for `key`, computing and storing it first if there is none. `undefined` counts as none. */
export function memoize<K, V>(store: MemoStore<K, V>, key: K, compute: () => V): V {
  let value = store.get(key);
  if (value === undefined) store.set(key, (value = compute()));
  return value;
}

/** A rejection is not cached, so that the next caller can retry after a transient error. */
export function memoizeAsync<K, V>(
  store: MemoStore<K, Promise<V>> & { delete(key: K): unknown },
  key: K,
  compute: () => Promise<V>,
): Promise<V> {
  return memoize(store, key, () =>
    compute().catch((error: unknown) => {
      store.delete(key);
      throw error;
    }),
  );
}

/** Wraps `load` so that it runs once for each key, with a store of its own. A rejection is not cached. */
export function memoizeAsyncFunction<V, K = void>(load: (key: K) => Promise<V>): (key: K) => Promise<V> {
  const store = new Map<K, Promise<V>>();
  return (key) => memoizeAsync(store, key, () => load(key));
}

const MAX_TEXTS = 200;

/** Wraps a pure function of a text that is asked about again and again. It forgets all once it knows `MAX_TEXTS`. */
export function memoizeByText<V>(compute: (text: string) => V): (text: string) => V {
  const store = new Map<string, V>();
  return (text) =>
    memoize(store, text, () => {
      if (store.size >= MAX_TEXTS) store.clear();
      return compute(text);
    });
}
