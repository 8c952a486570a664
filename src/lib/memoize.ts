interface Cache<K, V> {
  get(key: K): V | undefined;
  set(key: K, value: V): unknown;
}

export function memoize<K, V>(store: Cache<K, V>, key: K, make: () => V): V {
  let value = store.get(key);
  if (value === undefined) store.set(key, (value = make()));
  return value;
}

/** A failure is forgotten, so that one bad read does not outlive its cause. */
export function memoizeAsync<K, V>(
  store: Cache<K, Promise<V>> & { delete(key: K): unknown },
  key: K,
  make: () => Promise<V>,
): Promise<V> {
  return memoize(store, key, () =>
    make().catch((error: unknown) => {
      store.delete(key);
      throw error;
    }),
  );
}
